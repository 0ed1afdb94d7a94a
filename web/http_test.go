package web_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
)

func wantError(t *testing.T, got answer, code api.Code, text string) {
	t.Helper()
	var failure api.Error
	err := json.Unmarshal([]byte(got.body), &failure)
	if err != nil || got.status != code.Status() || got.header.Get("Content-Type") != "application/json" ||
		failure.Code != code || !strings.Contains(failure.Message, text) {
		t.Errorf("got %d %.300s, want %s with %q", got.status, got.body, code, text)
	}
}

func TestOnlyHealthChecksNeedNoCredential(t *testing.T) {
	t.Parallel()
	m := newCluster(t, 1).members[0]
	for _, credential := range []string{"", "Bearer", "Bearer wrong", "Bearer " + token + "x", "Basic " + token} {
		for _, path := range []string{"/", "/metrics", "/api/v1/openapi.yaml", "/api/v1/jobs", "/api/v1/backup", "/api/v1/artifacts/x", "/healthz/../metrics"} {
			wantError(t, m.send("GET", path, "", "Authorization", credential), api.CodeUnauthorized, "")
		}
		for _, path := range []string{"/healthz", "/readyz"} {
			if got := m.send("GET", path, "", "Authorization", credential); got.status != http.StatusOK {
				t.Errorf("%s: %d %s", path, got.status, got.body)
			}
		}
	}
}

func TestMalformedRequests(t *testing.T) {
	t.Parallel()
	m := newCluster(t, 1).members[0]
	const job = "/api/v1/jobs/job_1_0001"
	for _, test := range []struct {
		method, path, body string
		code               api.Code
		text               string
	}{
		{"GET", "/nowhere", "", api.CodeNotFound, "/nowhere"},
		{"POST", "/api/v1//jobs", "{}", api.CodeNotFound, "openapi.yaml"},
		{"DELETE", "/api/v1/jobs", "", api.CodeMethodNotAllowed, "GET, HEAD, POST"},
		{"GET", job + "/kill", "", api.CodeMethodNotAllowed, "takes POST"},
		{"GET", job, "", api.CodeNotFound, "no job_1_0001"},
		{"GET", "/api/v1/jobs/seven", "", api.CodeNotFound, "not an ID"},
		{"POST", "/api/v1/jobs/task_1_0001_m_000000/kill", "", api.CodeNotFound, "did you mean job_1_0001"},
		{"GET", job + "?wait=soon", "", api.CodeInvalid, "duration"},
		{"GET", job + "?wiat=1s", "", api.CodeInvalid, `"wiat" is not a parameter`},
		{"GET", job + "/tasks?type=sort", "", api.CodeInvalid, "map or reduce"},
		{"GET", job + "/tasks?page=-1", "", api.CodeInvalid, "page"},
		{"GET", "/api/v1/jobs?limit=0", "", api.CodeInvalid, "from 1 to 1000"},
		{"GET", "/api/v1/jobs?page=x", "", api.CodeInvalid, "page"},
		{"POST", "/api/v1/jobs", "", api.CodeInvalid, "needs a JSON body"},
		{"POST", "/api/v1/jobs", "[]", api.CodeInvalid, "must be a JSON object"},
		{"POST", "/api/v1/jobs", `{"job":`, api.CodeInvalid, "unexpected EOF"},
		{"POST", "/api/v1/jobs", "{} {}", api.CodeInvalid, "goes on"},
		{"POST", "/api/v1/jobs", "{\"output\":\"\xff\"}", api.CodeInvalid, "not UTF-8"},
		{"POST", "/api/v1/jobs", `{"input":["/a"]}`, api.CodeInvalid, `unknown field "input"`},
		{"POST", "/api/v1/jobs", `{"inputs":"/a"}`, api.CodeInvalid, `"inputs" holds a JSON string where an array belongs`},
		{"POST", "/api/v1/jobs", `{"conf":{"a":1}}`, api.CodeInvalid, "where a string belongs"},
		{"POST", "/api/v1/jobs", `{"job":"count","inputs":["a"],"output":"/b"}`, api.CodeInvalid, "input a is relative"},
		{"POST", "/api/v1/jobs", `{"job":"twice","output":"/b","timeout":"90"}`, api.CodeInvalid, "duration"},
		{"POST", "/api/v1/jobs", `{"program":"` + strings.Repeat("0", 64) + `","output":"/b"}`, api.CodeUnknownArtifact, "the program"},
		{"POST", "/api/v1/jobs", `{"job":"twice","output":"/b","files":[{"name":"f","sha256":"x"}]}`, api.CodeInvalid, "the file f"},
		{"POST", "/api/v1/members", `{"address":"nowhere"}`, api.CodeInvalid, "HOST:PORT"},
		{"POST", "/api/v1/nodes/nobody/drain", "", api.CodeNotFound, "nobody"},
	} {
		t.Run(test.method+test.path, func(t *testing.T) {
			wantError(t, m.send(test.method, test.path, test.body), test.code, test.text)
		})
	}
	wantError(t, m.send("POST", "/api/v1/jobs", strings.Repeat(" ", 4<<20+1), "Expect", "100-continue"), api.CodeTooLarge, "limit")
	wantError(t, m.send("POST", "/api/v1/jobs", "{}", api.KeyHeader, strings.Repeat("k", 257)), api.CodeInvalid, "256 bytes")
}

func TestArtifacts(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	m, path := c.members[0], fmt.Sprintf("/api/v1/artifacts/%x", sha256.Sum256([]byte("<html>")))
	wantError(t, m.send("PUT", path, "other content"), api.CodeInvalid, "wrong SHA-256")
	wantError(t, m.send("GET", path, ""), api.CodeNotFound, "no artifact")
	wantError(t, m.send("GET", "/api/v1/artifacts/..", ""), api.CodeInvalid, "hexadecimal")
	for _, content := range []string{"", "<html>"} {
		var got bytes.Buffer
		check(t, c.Download(t.Context(), &got, must(c.Upload(t.Context(), c.write("file", content)))))
		if got.String() != content {
			t.Errorf("got %q, want %q", &got, content)
		}
	}
	if got := m.send("HEAD", path, ""); got.header.Get("Content-Length") != "6" || got.header.Get("Content-Type") != "application/octet-stream" {
		t.Errorf("HEAD gave %d %v", got.status, got.header)
	}
}

func TestDocumentAndMetrics(t *testing.T) {
	t.Parallel()
	m := newCluster(t, 1).members[0]
	if got := m.send("GET", "/api/v1/openapi.yaml", ""); got.body != api.OpenAPI {
		t.Errorf("got %d %.100s", got.status, got.body)
	}
	m.send("GET", "/api/v1/jobs/job_1_0001", "")
	m.send("GET", "/made/up", "")
	metrics := m.send("GET", "/metrics", "").body
	for _, want := range []string{
		`weft_http_requests_total{code="404",method="get",route="/api/v1/jobs/{id}"} 1`,
		`weft_http_requests_total{code="404",method="get",route="none"} 1`,
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("no %s in\n%s", want, metrics)
		}
	}
}

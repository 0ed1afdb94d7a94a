//go:build linux

package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/auth"
)

func TestAJobByPlainHTTP(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up()
	text := harness.Text(1, 10_000)
	cluster.Write("in", text)
	call := func(method, path, body string, wantStatus int) (answer map[string]any) {
		t.Helper()
		status, text := cluster.HTTP(http.DefaultClient, method, cluster.URLs[0]+"/api/v1"+path, cluster.Token, body)
		if err := json.Unmarshal([]byte(text), &answer); err != nil || status != wantStatus {
			t.Fatalf("%s %s answered %d, want %d: %s", method, path, status, wantStatus, text)
		}
		return answer
	}

	submission := fmt.Sprintf(`{"job": "wordcount", "inputs": [%q], "output": %q, "reducers": 2, "conf": {"a": "b"}}`,
		cluster.Path("in"), cluster.Path("out"))
	job := call(http.MethodPost, "/jobs", submission, http.StatusCreated)
	harness.Eventually(t, "the job to end", func() bool {
		job = call(http.MethodGet, fmt.Sprint("/jobs/", job["id"]), "", http.StatusOK)
		return job["state"] != "PENDING" && job["state"] != "RUNNING"
	})
	if job["state"] != "SUCCEEDED" || job["mapProgress"] != 1.0 || job["reduceProgress"] != 1.0 || job["diagnostics"] != "" || job["counters"] == nil {
		t.Errorf("the job ended as %v", job)
	}
	cluster.WantWordCounts("out", text)

	for _, refusal := range []map[string]any{
		call(http.MethodPost, "/jobs", submission, http.StatusConflict),
		call(http.MethodPost, "/jobs", `{"job": `, http.StatusBadRequest),
		call(http.MethodPost, "/jobs", strings.Replace(submission, "wordcount", "nonesuch", 1), http.StatusBadRequest),
		call(http.MethodGet, "/jobs/job_1_0001", "", http.StatusNotFound),
	} {
		if refusal["code"] == nil || refusal["message"] == nil {
			t.Errorf("a refusal is %v", refusal)
		}
	}

	for path, want := range map[string]string{"/metrics": "\nweft_", "/api/v1/openapi.yaml": "openapi:"} {
		if status, body := cluster.HTTP(http.DefaultClient, http.MethodGet, cluster.URLs[0]+path, cluster.Token, ""); status != http.StatusOK || !strings.Contains(body, want) {
			t.Errorf("%s answered %d: %s", path, status, body)
		}
	}
}

func TestEverythingButHealthNeedsACredential(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up()
	secret, err := auth.ReadSecret(cluster.RM(0).Flag("--secret-file"))
	must(t, err)
	authority, err := auth.NewAuthority(secret)
	must(t, err)
	// This client knows the cluster's public certificate, and has none of its own.
	anonymous, err := api.ClientTLS(authority.Certificate())
	must(t, err)

	https := &http.Client{Transport: &http.Transport{TLSClientConfig: anonymous}}
	manager, node := cluster.URLs[0], "https://"+cluster.Node(0).Flag("--listen")
	for _, token := range []string{"", "wrong"} {
		for request, want := range map[string]int{
			"GET " + manager + "/healthz":       http.StatusOK,
			"GET " + manager + "/readyz":        http.StatusOK,
			"GET " + manager + "/metrics":       http.StatusUnauthorized,
			"GET " + manager + "/api/v1/jobs":   http.StatusUnauthorized,
			"POST " + manager + "/api/v1/jobs":  http.StatusUnauthorized,
			"GET " + manager + "/api/v1/backup": http.StatusUnauthorized,
			"GET " + node + "/healthz":          http.StatusOK,
			"GET " + node + "/shuffle":          http.StatusUnauthorized,
			"GET " + node + "/logs":             http.StatusUnauthorized,
			"GET " + node + "/metrics":          http.StatusUnauthorized,
		} {
			method, url, _ := strings.Cut(request, " ")
			if got, body := cluster.HTTP(https, method, url, token, ""); got != want {
				t.Errorf("%s with the token %q answered %d, want %d: %s", request, token, got, want, body)
			}
		}
	}
	wantRPCsRefused(t, cluster.RM(0).Flag("--rpc-listen"), anonymous)
	cluster.With("WEFT_TOKEN=wrong").Run("job", "list").Want(2, "token")
}

func wantRPCsRefused(t *testing.T, address string, anonymous *tls.Config) {
	t.Helper()
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(credentials.NewTLS(anonymous)))
	must(t, err)
	defer connection.Close()
	_, asMaster := platformpb.NewMasterServiceClient(connection).ListFiles(t.Context(), &platformpb.FileName{})
	stream, asNode := platformpb.NewNodeServiceClient(connection).Connect(t.Context())
	if asNode == nil {
		_, asNode = stream.Recv()
	}
	for _, err := range []error{asMaster, asNode} {
		if status.Code(err) != codes.Unauthenticated {
			t.Errorf("an RPC without credentials gave %v", err)
		}
	}
}

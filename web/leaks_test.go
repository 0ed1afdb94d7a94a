package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/settings"
)

func TestAViewerSeesThatAJobFailedButNoneOfItsLog(t *testing.T) {
	t.Parallel()
	c := newTenants(t, 1)
	c.addNode()
	request := c.counting("panicked", "panic")
	request.Queue = "etl"
	job, _ := c.as("owner").Run(t.Context(), request)
	app, attempt := must(api.ParseAppID(job.ID)).String(), strings.Replace(job.ID, "job", "attempt", 1)+"_m_000000_0"
	const headline, stack = "as ordered", "harness_test.go"
	for _, path := range []string{
		"/api/v1/jobs", "/api/v1/jobs/" + job.ID, "/api/v1/jobs/" + job.ID + "/tasks", "/api/v1/jobs/" + job.ID + "/diagnosis",
		"/api/v1/applications", "/api/v1/applications/" + app, "/ws/v1/cluster/apps", "/ws/v1/history/mapreduce/jobs/" + job.ID,
		"/jobs/" + job.ID, "/jobs/" + job.ID + "/attempts/" + attempt,
	} {
		for role, seesLog := range map[string]bool{"owner": true, "viewer": false} {
			got := c.members[0].send("GET", path, "", "Authorization", "Bearer "+c.tokens[role]).body
			if !strings.Contains(got, headline) || strings.Contains(got, stack) != seesLog {
				t.Errorf("at %s, the %s gets\n%s", path, role, got)
			}
		}
	}
}

func TestAQueueNamedByASettingLendsItsOwnKey(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	manager, ctx := c.members[0].rm, t.Context()
	check(t, manager.PutQueue(ctx, &platformpb.Queue{Name: "etl"}))
	for _, queue := range []string{"default", "etl"} {
		check(t, manager.PutQueueSecret(ctx, queue, storage.AccessKeyVariable, "key-of-"+queue))
		check(t, manager.PutQueueSecret(ctx, queue, storage.SecretKeyVariable, "secret"))
	}
	signatures := make(chan string, 100)
	s3 := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signatures <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer s3.Close()
	c.members[0].send("POST", "/api/v1/jobs", `{"job": "count", "inputs": ["s3://bucket/in"], "output": "weft:///out", "conf": {
		"`+settings.Queue.Key+`": "etl", "fs.s3a.endpoint": "`+s3.URL+`", "fs.s3a.endpoint.region": "us-east-1"}}`)
	if len(signatures) == 0 {
		t.Fatal("the input was not looked for")
	}
	if got := <-signatures; !strings.Contains(got, "key-of-etl") {
		t.Errorf("the input was looked for with %s", got)
	}
}

func TestSigningInLeadsToNoOtherSite(t *testing.T) {
	t.Parallel()
	m := newCluster(t, 1).members[0]
	for next, want := range map[string]string{
		"/jobs?q=a": "/jobs?q=a", "https://other.invalid": "/", "//other.invalid": "/",
		`/\other.invalid`: "/", "/\t/other.invalid": "/", `/a#/../\other.invalid`: "/",
	} {
		if got := m.browse("POST", "/signin", "", "token="+token+"&next="+url.QueryEscape(next)).header.Get("Location"); got != session+want {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

package web_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/sandbox"
)

func TestLinksSwappedInAfterSubmissionLeadNowhere(t *testing.T) {
	t.Parallel()
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	c, ctx := newCluster(t, 1), t.Context()
	alice := must(client.New(c.members[0].url, must(c.CreateToken(ctx, api.TokenRequest{User: "alice"})).Token))
	c.write("private/key", "hidden")
	swap := func(name, target string) {
		check(t, os.RemoveAll(c.path(name)))
		c.link(name, target)
	}

	// The finalizer would delete the job's staging, wherever that leads.
	for i, swapped := range []string{"", "/_temporary"} {
		name := fmt.Sprint("killed", i)
		job := must(alice.Submit(ctx, c.counting(name, "a")))
		bystander := c.write("private/_temporary/"+job.ID+"/file", "")
		swap(name+swapped, "private"+swapped)
		must(alice.Kill(ctx, job.ID))
		if _, err := alice.Wait(ctx, job.ID); err == nil {
			t.Fatal("the job was not killed")
		}
		must(os.Stat(bystander))
	}

	reader := must(alice.Submit(ctx, c.counting("read", "a")))
	swap("read.txt", "private/key")
	c.addNode()
	if _, err := alice.Wait(ctx, reader.ID); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("reading through the link: %v", err)
	}

	finished := must(alice.Run(ctx, c.counting("out", "a")))
	preview := func() answer { return c.members[0].send("GET", "/api/v1/jobs/"+finished.ID+"/output", "") }
	swap("out/part-r-00000", "private/key")
	if got := preview(); got.status != http.StatusOK || strings.Contains(got.body, "hidden") {
		t.Errorf("the preview is %d %s", got.status, got.body)
	}
	swap("out", "private")
	wantError(t, preview(), api.CodeForbiddenPath, "replaced by a link")
}

func TestUploadsPastTheLimitAreRefusedUnread(t *testing.T) {
	t.Parallel()
	m := newCluster(t, 1).members[0]
	for path, limit := range map[string]int64{"/api/v1/artifacts/" + strings.Repeat("0", 64): 4 << 30, "/api/v1/files/content?path=weft:///big": 1 << 40} {
		// The client holds its body back until it is asked for, and this one has none to give.
		request := must(http.NewRequest(http.MethodPut, m.url+path, strings.NewReader("x")))
		request.ContentLength = limit + 1
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Expect": {"100-continue"}}
		transport := &http.Transport{ExpectContinueTimeout: time.Hour}
		response, err := transport.RoundTrip(request)
		check(t, err)
		wantError(t, answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}, api.CodeTooLarge, fmt.Sprint(limit))
		response.Body.Close()
	}
}

func TestSubmissionsPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	many := map[string]string{}
	for i := range 65 {
		many[fmt.Sprint("KEY", i)] = "value"
	}
	for limit, change := range map[string]func(*client.Request){
		"100000":      func(r *client.Request) { r.Conf = map[string]string{"mapreduce.job.reduces": "100001"} },
		"limit is 64": func(r *client.Request) { r.Secrets = many },
		"32768 bytes": func(r *client.Request) { r.Secrets = map[string]string{"KEY": strings.Repeat("x", 32<<10+1)} },
	} {
		request := c.counting("out", "a")
		change(&request)
		_, err := c.Submit(t.Context(), request)
		wantRefusal(t, err, api.CodeInvalid, limit)
	}
}

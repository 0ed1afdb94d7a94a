package shuffle

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
)

func ask(n *testNode, query string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	Serve(answer, httptest.NewRequest(http.MethodGet, Route+"?"+query, nil), n.dir)
	return answer
}

func TestServeRefusesBadRequests(t *testing.T) {
	n := newNode(t, nil)
	for _, c := range []struct{ query, want string }{
		{"version=2&partition=0&attempts=a", `version "2", but this node serves version "1"`},
		{"version=1&partition=-1&attempts=a", "not a partition"},
		{"version=1&attempts=a", "not a partition"},
		{"version=1&partition=0", "not an attempt"},
		{"version=1&partition=0&attempts=a,../b", `"../b" is not an attempt`},
		{"version=1&partition=0&attempts=a" + strings.Repeat(",a", maxMapsPerRequest), "names 257"},
	} {
		if answer := ask(n, c.query); answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), c.want) {
			t.Errorf("%.50s: got %d %s, want %q", c.query, answer.Code, answer.Body, c.want)
		}
	}
}

func TestServeGivesOnlyTheJobsOwnOutput(t *testing.T) {
	n := newNode(t, nil)
	own, other := n.runMap(0, 1, 5), newNode(t, nil).runMap(0, 1, 5)
	check(t, os.Symlink(other.path(), OutputPath(n.dir, "link")))
	check(t, syscall.Mkfifo(OutputPath(n.dir, "pipe"), 0o600))
	for _, query := range []string{"partition=1&attempts=link", "partition=1&attempts=pipe", "partition=3&attempts=" + own.AttemptId} {
		body := ask(n, "version=1&"+query).Body.String()
		if !strings.HasPrefix(body, `{"error":`) || !strings.HasSuffix(body, "}\n") {
			t.Errorf("%s: got %q, want only an error", query, body)
		}
	}
}

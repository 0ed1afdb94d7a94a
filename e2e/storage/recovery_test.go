//go:build storage

package storage

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/e2e/servers"
	"github.com/weftmr/weft/internal/storage"
)

// killWhileReplacing kills a local run at a request, and returns its arguments without --overwrite.
func (s site) killWhileReplacing(text string, fatal func(*http.Request) bool) []string {
	s.put(s.url("out/part-r-00000"), "earlier\t1\n")
	s.put(s.url("out/_SUCCESS"), "")
	s.Write("in", text)
	running := make(chan *harness.Command, 1)
	endpoint := proxyS3(s.t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if fatal(r) {
			if run, first := <-running; first {
				run.Signal(syscall.SIGKILL)
			}
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	args := []string{"run", "wordcount", "--local", "-i", "in", "-o", s.url("out"), "-r", "2"}
	run := s.With(storage.EndpointVariable+"="+endpoint, "TMPDIR="+s.Dir).Start(append(args, "--overwrite")...)
	running <- run
	close(running)
	run.Wait()
	return args
}

func TestTheNextRunFinishesAKilledRunsCommitOnS3(t *testing.T) {
	t.Parallel()
	s, text := newSite(t, s3.Root), harness.Text(1, 5_000)
	args := s.killWhileReplacing(text, func(r *http.Request) bool {
		return r.Method == http.MethodPost && r.URL.Query().Has("uploadId") && strings.HasSuffix(r.URL.Path, "/part-r-00001")
	})
	s.Run("fs", "ls", s.url("out/_SUCCESS")).Want(2, "does not exist")

	s.Run(args...).Want(2, "finished publishing", "already exists")
	s.WantWordCounts(s.fetch(s.url("out")), text)
	wantNoUploads(t, s.dir)
}

func TestAKilledRunReplacesAWholeOutputOnlyWhileItsUploadsLast(t *testing.T) {
	t.Parallel()
	for expired, want := range map[string]string{"nothing": "later\n", "part-r-00000": "earlier\n", "part-r-00001": "earlier\n"} {
		t.Run(expired, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, s3.Root)
			args := s.killWhileReplacing("later\n", func(r *http.Request) bool {
				return r.Method == http.MethodHead && strings.HasSuffix(r.URL.Path, "/warrant")
			})
			// As the bucket's lifecycle rule would.
			check(t, s3.Client.RemoveIncompleteUpload(t.Context(), servers.Bucket, strings.TrimPrefix(s.url("out/"+expired), s3.Root+"/")))

			s.Run(args...).Want(2, "add --overwrite")
			s.WantWordCounts(s.fetch(s.url("out")), want)
			wantNoUploads(t, s.dir)
		})
	}
}

func TestAStoreThatJobsShareAKeyToHasNoPrivateAreas(t *testing.T) {
	t.Parallel()
	user, _ := newSite(t, s3.Root).up()
	user.Write("in", "a\n")
	user.Run("fs", "put", "in", "weft:///~/in").Want(2, "no private areas")
	user.Run("run", "wordcount", "-i", "in", "-o", "weft:///~/out").Want(2, "no private areas")
}

//go:build storage

package storage

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
)

func TestTheNextRunFinishesAKilledRunsCommitOnS3(t *testing.T) {
	t.Parallel()
	s, text := newSite(t, s3.Root), harness.Text(1, 5_000)
	s.put(s.url("out/part-r-00000"), "earlier\n")
	s.put(s.url("out/_SUCCESS"), "")
	s.Write("in", text)
	running := make(chan *harness.Command, 1)
	endpoint := proxyS3(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") && strings.HasSuffix(r.URL.Path, "/part-r-00001") {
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
	s.Run("fs", "ls", s.url("out/_SUCCESS")).Want(2, "does not exist")

	s.Run(args...).Want(2, "finished publishing", "already exists")
	s.WantWordCounts(s.fetch(s.url("out")), text)
	wantNoUploads(t, s.dir)
}

func TestAStoreThatJobsShareAKeyToHasNoPrivateAreas(t *testing.T) {
	t.Parallel()
	user, _ := newSite(t, s3.Root).up()
	user.Write("in", "a\n")
	user.Run("fs", "put", "in", "weft:///~/in").Want(2, "no private areas")
	user.Run("run", "wordcount", "-i", "in", "-o", "weft:///~/out").Want(2, "no private areas")
}

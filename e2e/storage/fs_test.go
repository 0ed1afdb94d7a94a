//go:build storage

package storage

import (
	"net/http"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
)

func TestFSDirectly(t *testing.T) {
	onBoth(t, func(t *testing.T, s site) { useFS(t, s.Sandbox, s.dir) })
}

func TestFSThroughTheRESTPortAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, s site) {
		user, _ := s.up()
		outsider := user.With(storage.AccessKeyVariable+"=", storage.SecretKeyVariable+"=", "HOME="+s.Dir, "AWS_PROFILE=", "HADOOP_CONF_DIR="+s.Dir)
		outsider.Run("fs", "ls").Want(0)
		useFS(t, outsider, "weft:///files")
		for _, path := range []string{"weft:///../system", s.store + "/system", s.dir} {
			outsider.Run("fs", "ls", "--via-cluster", path).Want(2, "is outside the store's data area")
		}
	})
}

func useFS(t *testing.T, box *harness.Sandbox, dir string) {
	files := map[string]string{"big": records(pastOnePart), "empty": "", "sub dir/é+1.txt": "one\n", "sub dir/é+2.txt": "two\n"}
	for name, content := range files {
		box.Write("tree/"+name, content)
	}
	box.Run("fs", "put", "tree", dir).WantStdout("Copied 4 files")
	box.Run("fs", "put", "tree/empty", dir+"/big").Want(2, "--overwrite")
	box.Run("fs", "cat", dir+"/*/*.txt").WantStdout("one\ntwo\n")
	box.Run("fs", "du", dir).WantStdout("10 MiB", "4 files")
	box.Run("fs", "get", dir, "back").Want(0)
	for name, content := range files {
		if box.Read("back/"+name) != content {
			t.Errorf("%s came back changed", name)
		}
	}
	box.StartProgram("sh", "-c", `printf piped | "$0" fs put --overwrite - "$1"`, harness.Weft(t), dir+"/big").Want(0)
	box.Run("fs", "rm", dir+"/sub dir").Want(2, "-r removes it")
	box.Run("fs", "rm", "-r", dir+"/sub dir", dir+"/empty").Want(0)
	if left := harness.JSON[[]api.FileInfo](box.Run("fs", "ls", "-r", dir, "--json")); len(left) != 1 || left[0].Path != dir+"/big" || left[0].Size != 5 {
		t.Errorf("left are %+v", left)
	}
	box.Run("fs", "cat", dir+"/empty").Want(2, dir+"/empty", "does not exist")
}

func TestACopyShowsItsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSite(t, s3.Root)
	seen := make(chan struct{})
	endpoint := proxyS3(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut {
			select {
			case <-seen:
			case <-t.Context().Done():
			}
		}
		server.ServeHTTP(w, r)
	})
	s.Write("file", records(2*pastOnePart))
	put := s.With(storage.EndpointVariable+"="+endpoint, "TERM=xterm").
		StartProgram("script", "-qec", "stty cols 100 && "+harness.Weft(t)+" fs put file "+s.dir, "/dev/null")
	put.Until("a bar that has reached the first part's end", func() bool { return strings.Contains(put.Stdout(), " 8.0 MiB of 20 MiB") })
	close(seen)
	put.WantStdout("Copied 1 file, 20 MiB")
}

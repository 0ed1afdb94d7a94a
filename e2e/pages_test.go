//go:build linux

package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

func TestALoggedSignInLinkHoldsNoToken(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up()
	cluster.Up.Until("the link", func() bool { return strings.Contains(cluster.Up.Stderr(), "/cluster/signin.html") })
	if strings.Contains(cluster.Up.Stderr(), cluster.Token) {
		t.Error("the log holds the token")
	}
	file := cluster.Path("cluster/signin.html")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(readFile(t, file), cluster.URLs[0]+"/signin#token="+cluster.Token) {
		t.Errorf("the file is not a private link: %v, %v", info, err)
	}
	if _, body := cluster.HTTP(http.DefaultClient, http.MethodGet, cluster.URLs[0]+"/api/v1/files/content?path="+file, cluster.Token, ""); !strings.Contains(body, "forbidden_path") {
		t.Errorf("REST answers %s", body)
	}
}

func TestASpinningAttemptShowsItsUsage(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up()
	cluster.Write("in", "a\n")
	id := cluster.Run("run", "streaming", "-i", "in", "-o", "out", "--mapper", "while :; do :; done", "--detach", noUber).Want(0).JobID()
	harness.Eventually(t, "a running attempt to show its usage", func() bool {
		for _, task := range cluster.Tasks(id) {
			for _, attempt := range task.Attempts {
				used := attempt.Counters[counters.TaskGroup]
				if attempt.Finished.IsZero() && used[counters.CPUMilliseconds.Name] > 200 && used[counters.PhysicalMemoryBytes.Name] > 1<<20 {
					return true
				}
			}
		}
		return false
	})
	cluster.Run("job", "kill", id).Want(0)
}

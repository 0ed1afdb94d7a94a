//go:build linux

package faults

import (
	"path/filepath"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/nm"
)

func TestHistoryOutlivesTheNodesAndARestart(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	cluster := box.Up("--nodes", "2")
	j := start(t, cluster, []string{"say for the record", "flake @tried"})
	j.succeed()
	harness.Eventually(t, "the logs to leave the nodes", func() bool {
		left, _ := filepath.Glob(box.Path("cluster/nm-*/containers/*"))
		return len(left) == 0
	})
	before := map[string]string{}
	for _, view := range []string{"status", "counters", "tasks", "conf", "logs"} {
		before[view] = cluster.Run("job", view, j.JobID()).Want(0).Stdout()
	}
	cluster.Stop()
	must(t, nm.Remove(cluster.Node(0).Dir))
	must(t, nm.Remove(cluster.Node(1).Dir))

	cluster = box.Up()
	for view, want := range before {
		if got := cluster.Run("job", view, j.JobID()).Want(0).Stdout(); got != want {
			t.Errorf("job %s was\n%s\nand is\n%s", view, want, got)
		}
	}
	cluster.Run("job", "logs", j.JobID()).WantStdout("for the record")
}

func TestRetentionRemovesAllButTheOutput(t *testing.T) {
	cluster := up(t, "--", "--retention", "4s")
	j := start(t, cluster, []string{"say for the record"}, "--key", "once")
	j.Want(0)
	cluster.Write("out/_temporary/"+j.JobID()+"/late/part", "staged by an attempt on a cut-off node")

	harness.Eventually(t, "the store to be emptied", func() bool {
		for _, dir := range []string{"history", "keys", "applications", "logs", "artifacts"} {
			if left, _ := filepath.Glob(cluster.Path("cluster/store/" + dir + "/*")); len(left) > 0 {
				return false
			}
		}
		return true
	})
	cluster.Run("job", "status", j.JobID()).Want(2, "not found")
	cluster.WantWordCounts("out", j.input...)
}

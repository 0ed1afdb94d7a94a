//go:build linux

package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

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

const systemArea = "cluster/store/system/v1/"

func TestRetentionRemovesAllButTheOutput(t *testing.T) {
	cluster := up(t, "--", "--retention", "5s")
	j := start(t, cluster, []string{"hold @held"}, "--key", "once")
	j.awaitFile("held")
	if !cluster.Exists(systemArea + "artifacts") {
		t.Fatal("the store is elsewhere")
	}
	j.release("held")
	j.Want(0)
	cluster.Write("out/_temporary/"+j.JobID()+"/late/part", "staged by an attempt on a cut-off node")

	harness.Eventually(t, "the store to be emptied", func() bool {
		for _, dir := range []string{"history", "keys", "applications", "logs", "artifacts"} {
			if left, _ := filepath.Glob(cluster.Path(systemArea + dir + "/*")); len(left) > 0 {
				return false
			}
		}
		return true
	})
	cluster.Run("job", "status", j.JobID()).Want(2, "there is no job")
	cluster.WantWordCounts("out", j.input...)
}

func TestAJobSaysThatItWaitsForAnUnwritableStore(t *testing.T) {
	cluster := up(t)
	j := start(t, cluster, []string{"hold @held"})
	j.awaitFile("held")
	// A file in a directory's place stops root too.
	swap := func() error {
		return unix.Renameat2(unix.AT_FDCWD, cluster.Path(systemArea+"applications"), unix.AT_FDCWD, cluster.Path("aside"), unix.RENAME_EXCHANGE)
	}
	cluster.Write("aside", "")
	j.Until("the journal to begin", func() bool { return swap() == nil })
	cluster.Write(systemArea+"history", "")
	j.release("held")
	j.awaitWaiting("the cluster store, which cannot be written")

	must(t, swap())
	j.awaitWaiting(systemArea + "history")
	must(t, os.Remove(cluster.Path(systemArea+"history")))
	j.succeedUndisturbed()
}

func (j *job) awaitWaiting(reason string) {
	j.t.Helper()
	j.Until("it to say "+reason, func() bool { return strings.Contains(j.Stderr(), reason) })
}

func TestAnEmbeddedRunSparesTheOldArtifactsOfAnother(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("in", "hold "+box.Path("held")+"\n")
	run := box.Start("run", harness.Build(t, "e2e/testdata/puppet"), "-i", "in", "-o", "out")
	run.Until("the map to hold", func() bool { return box.Exists("held") })
	system := filepath.Join(box.Home, "store/system/v1")
	artifacts, _ := filepath.Glob(system + "/artifacts/*")
	for _, path := range artifacts {
		must(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(-1, 0, 0)))
	}
	must(t, os.RemoveAll(system+"/swept"))
	box.Write("next", "a\n")
	box.Run("run", "wordcount", "-i", "next", "-o", "other").Want(0)
	if left, _ := filepath.Glob(system + "/artifacts/*"); len(artifacts) == 0 || len(left) <= len(artifacts) {
		t.Errorf("%v became %v", artifacts, left)
	}
	must(t, os.Remove(box.Path("held")))
	run.Want(0)
}

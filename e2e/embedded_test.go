//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

func TestTheReadmesCommandAndItsHistory(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	readme := readFile(t, filepath.Join(harness.Checkout(t), "README.md"))
	box.Write("README.md", readme)

	run := box.Run("run", "wordcount", "-i", "README.md", "-o", "out")
	run.Want(0, "Cluster: embedded", "map 100%", "reduce 100%", "Succeeded")
	run.WantStdout(box.Path("out"), harness.WordCounts(readme)[0])
	box.WantWordCounts("out", readme)
	if left := box.Processes(); len(left) > 0 {
		t.Errorf("processes outlive the command: %v", left)
	}
	wantNoRuns(t, box)
	if info, err := os.Stat(filepath.Join(box.Home, "token")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token is not private: %v, %v", info, err)
	}

	id := run.JobID()
	box.Run("job", "list").WantStdout(id, "wordcount", "SUCCEEDED")
	box.Run("job", "status", id).WantStdout("SUCCEEDED", box.Path("out"))
	if url := harness.JSON[api.Job](box.Run("job", "status", id, "--json")).TrackingURL; url != "" {
		t.Errorf("the status offers %s, where nothing answers", url)
	}
	box.Run("job", "counters", id).WantStdout("MAP_INPUT_RECORDS")
	box.Run("job", "tasks", id).WantStdout("_m_000000_0", "_r_000000_0")
	box.Run("job", "conf", id).WantStdout("mapreduce.map.maxattempts=4")
	box.Run("job", "wait", id).WantStdout(box.Path("out"))
	box.Run("job", "kill", id).WantStdout("had already succeeded")
	box.Run("job", "status", "job_1_0001").Want(2, "job_1_0001")
}

func wantNoRuns(t *testing.T, box *harness.Sandbox) {
	t.Helper()
	if left, _ := os.ReadDir(filepath.Join(box.Home, "runs")); len(left) > 0 {
		t.Errorf("runs have left %v", left)
	}
}

func TestConcurrentRunsShareOneHistory(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("in", "to be or not to be\n")
	var runs []*harness.Command
	for i := range 4 {
		runs = append(runs, box.Start("run", "wordcount", "-i", "in", "-o", fmt.Sprint("out", i)))
	}
	ids := map[string]bool{}
	for i, run := range runs {
		ids[run.Want(0).JobID()] = true
		box.WantWordCounts(fmt.Sprint("out", i), box.Read("in"))
	}
	listed := harness.JSON[[]api.Job](box.Run("job", "list", "--json"))
	if len(ids) != len(runs) || len(listed) != len(runs) {
		t.Errorf("%d runs had the IDs %v, and %d jobs are listed", len(runs), ids, len(listed))
	}
}

func TestALiveEmbeddedRunIsReachedFromAnotherShell(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	run := startHeld(t, box)
	id := run.JobID()
	box.Run("job", "list").WantStdout(id, "RUNNING")
	box.Run("run", "wordcount", "-i", "in", "-o", "out/inside").Want(2, "claimed", id)
	waiter := box.Start("job", "wait", id)
	run.finish(t)
	waiter.Want(0, "Succeeded")
	box.Run("job", "logs", id).WantStdout("holding on")
}

func TestSIGKILLOfAnEmbeddedRunLeavesNothingInTheWay(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	// Without reducers, the map has staged its output by the time it holds.
	run := startHeld(t, box, noUber, "-r", "0")
	run.Signal(syscall.SIGKILL)
	run.Wait()
	box.WantNoProcesses()

	box.Run("run", "wordcount", "-i", "in", "-o", "out").Want(0)
	box.WantWordCounts("out", run.input)
	wantNoRuns(t, box)
}

func TestAKeyOutlivesItsEmbeddedCluster(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("in", "a\n")
	args := []string{"run", "wordcount", "-i", "in", "-o", "out", "--key", "once"}
	id := box.Run(args...).Want(0).JobID()
	box.Run(args...).Want(0, id, "same key")
}

//go:build linux

package faults

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/e2e/harness"
)

func TestAnAttemptWithoutProgressTimesOut(t *testing.T) {
	j := start(t, up(t), []string{"hang @hung"}, "-Dmapreduce.task.timeout=3000")
	j.succeed()
	j.wantEnded(api.MapTask, api.Failed, "no progress for 3s")
}

func TestASecondAttemptOvertakesAStraggler(t *testing.T) {
	j := start(t, up(t, "--nodes", "2"), []string{"hang @hung", "", ""}, "-Dmapreduce.map.speculative=true")
	j.succeed()
	j.wantEnded(api.MapTask, api.Killed, "finished first")
}

func TestAFrozenAttemptIsReplacedWithNoSlotToSpare(t *testing.T) {
	cluster := up(t)
	j := start(t, cluster, []string{"hang @hung"}, oneMapAttempt)
	j.awaitFile("hung")
	for _, process := range cluster.Processes() {
		if filepath.Base(process.Args[0]) == jobspec.ProgramFile {
			process.Signal(syscall.SIGSTOP)
		}
	}
	j.succeed()
	j.wantEnded(api.MapTask, api.Killed, "stopped by a signal")
}

// mapOutputs lists the files that maps have left on the nodes.
func mapOutputs(t *testing.T, cluster *harness.Cluster) []string {
	t.Helper()
	paths, err := filepath.Glob(cluster.Path("cluster/nm-*/applications/*/shuffle/*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there is no map output: %v", err)
	}
	return paths
}

func TestMapsWithCorruptOutputRunAgain(t *testing.T) {
	cluster := up(t, "--nodes", "2")
	j := startOnBothNodes(t, cluster, oneMapAttempt)
	for _, path := range mapOutputs(t, cluster) {
		content, err := os.ReadFile(path)
		must(t, err)
		content[100] ^= 1
		must(t, os.WriteFile(path, content, 0o600))
	}
	j.releaseAll()
	j.succeed()
	j.wantEnded(api.MapTask, api.Killed, "corrupt")
}

func TestAWaitingReducerGivesWayToAMapThatMustRunAgain(t *testing.T) {
	cluster := up(t)
	j := startHeld(t, cluster)
	must(t, os.Remove(mapOutputs(t, cluster)[0]))
	j.release("held")
	j.succeed()
	j.wantEnded(api.ReduceTask, api.Killed, "gave way to a map")
}

func TestAllReducersReadTheSameRunOfAMapThatIsNotDeterministic(t *testing.T) {
	cluster := up(t)
	j := start(t, cluster, []string{"roll 1000"}, "-Dreducer-hold="+cluster.Path("held"))
	j.awaitFile("held")
	must(t, os.Remove(mapOutputs(t, cluster)[0]))
	j.release("held")
	j.Want(0, "gave different output when it ran again")

	winner := j.attempts(api.MapTask, api.Succeeded)[0].ID
	rolled := slices.DeleteFunc(harness.Lines(cluster.Parts("out")...), func(line string) bool { return !strings.HasPrefix(line, "attempt_") })
	if len(rolled) != 1000 || slices.ContainsFunc(rolled, func(line string) bool { return !strings.HasPrefix(line, winner+"/") }) {
		t.Errorf("the output is not that of %s alone: %q", winner, rolled)
	}
}

func TestAnAttemptKilledForMemoryIsRetriedLarger(t *testing.T) {
	j := start(t, up(t), []string{"eat 150"}, "-Dmapreduce.map.memory.mb=128", oneMapAttempt)
	j.succeed()
	j.Want(0, "ran out of memory with 128 MB and was retried with 256 MB")
}

func TestMemoryGrowsOnlyUpToItsLimit(t *testing.T) {
	cluster := up(t)
	j := start(t, cluster, []string{"eat 300"}, "-Dmapreduce.map.memory.mb=128", "-Dweft.task.memory.max-growth=2", oneMapAttempt)
	j.Want(1, "ran out of memory with 256 MB", "raise mapreduce.map.memory.mb")
	cluster.WantAbsent("out")
}

func TestADaemonEndsWithItsAttempt(t *testing.T) {
	cluster := up(t)
	daemons := func() []harness.Process { return cluster.InRole("3600") }
	j := start(t, cluster, []string{"detach\nhold @first", "hold @second"})
	j.awaitFile("first")
	if len(daemons()) != 1 {
		t.Fatalf("the processes are %v", cluster.Processes())
	}
	j.release("first")
	j.awaitFile("second")
	if left := daemons(); len(left) > 0 {
		t.Errorf("%v runs on beside the next attempt", left)
	}
	j.release("second")
	j.succeedUndisturbed()
}

func TestTheFailureIsThatOfTheAttemptInTheDiagnostics(t *testing.T) {
	j := start(t, up(t), []string{"panic"}, "-Dmapreduce.map.maxattempts=7")
	status := harness.JSON[api.Job](j.Want(1))
	if first := j.attempts(api.MapTask, "")[0].ID; status.Failure.Attempt != first || !strings.Contains(status.Diagnostics, first) {
		t.Errorf("the failure is %+v, and the diagnostics are %s", status.Failure, status.Diagnostics)
	}
}

func TestAJobThatComesBeforeAnyNodeIsSizedForTheOneThatJoins(t *testing.T) {
	cluster := up(t, "--", "--node-timeout", "3s")
	cluster.Node(0).Signal(syscall.SIGTERM)
	harness.Eventually(t, "the node to leave", func() bool { return len(harness.JSON[[]api.Node](cluster.Run("node", "list", "--json"))) == 0 })
	j := start(t, cluster, []string{""})
	j.JobID()
	cluster.Node(0).Start()
	j.succeed()
	if attempts := j.attempts("", ""); slices.ContainsFunc(attempts, func(a api.Attempt) bool { return a.MemoryMB != 2048 }) {
		t.Errorf("a node of 4 GB and one core gave %+v", attempts)
	}
}

//go:build linux

package faults

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

// startOnBothNodes returns once each of two nodes has finished a map, and holds in another.
func startOnBothNodes(t *testing.T, cluster *harness.Cluster, flags ...string) *job {
	t.Helper()
	j := start(t, cluster, []string{"hold @a", "hold @b", "hold @c", "hold @d"}, append(flags, lateReducers)...)
	j.awaitFile("a")
	j.awaitFile("b")
	j.release("a")
	j.awaitFile("c")
	j.release("b")
	j.awaitFile("d")
	j.awaitWins(api.MapTask, 2)
	return j
}

// releaseAll lets go of every hold, also those of maps that run again.
func (j *job) releaseAll() {
	j.t.Helper()
	j.Until("the job to end", func() bool {
		for _, name := range []string{"a", "b", "c", "d"} {
			_ = os.Remove(j.cluster.Path(name)) // most of the time it is not there
		}
		return j.Ended()
	})
}

// workerNode is the one of two nodes that does not have the AppMaster.
func workerNode(cluster *harness.Cluster) harness.Daemon {
	if cluster.Node(0).ID() == cluster.InRole("appmaster")[0].NodeID {
		return cluster.Node(1)
	}
	return cluster.Node(0)
}

func TestADeadNodesWorkIsRedoneAtNoCostToItsTasks(t *testing.T) {
	cluster := up(t, "--nodes", "2", "--", "--node-timeout", "4s")
	j := startOnBothNodes(t, cluster, oneMapAttempt)
	node := workerNode(cluster)
	node.Kill()
	// All are stopped first, so that none sees another die.
	tenants := cluster.Under(node.Dir)
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, process := range tenants {
			process.Signal(signal)
		}
	}
	j.Until("the loss to be noticed", func() bool { return strings.Contains(cluster.Run("node", "list").Stdout(), "LOST") })
	j.releaseAll()
	j.succeed()
	j.wantEnded(api.MapTask, api.Killed, "its output was lost with its node")
	if attempts := j.attempts(api.MapTask, ""); len(attempts) != 6 {
		t.Errorf("exactly two maps should have run again: %+v", attempts)
	}
}

func TestRestartedNodeManagersKeepTheirContainersAndMapOutput(t *testing.T) {
	cluster := up(t, "--nodes", "2")
	j := startOnBothNodes(t, cluster)
	for k := range 2 {
		cluster.Node(k).Kill()
		cluster.Node(k).Start()
	}
	j.releaseAll()
	key := counters.ShuffleNetworkBytes
	if status := j.succeedUndisturbed(); status.Counters[key.Group][key.Name] == 0 {
		t.Error("no map output was served")
	}
}

func TestADrainedNodeFinishesItsWorkAndServesItBeforeLeaving(t *testing.T) {
	cluster := up(t, "--nodes", "2")
	j := startOnBothNodes(t, cluster)
	node := workerNode(cluster)
	id := node.ID()
	cluster.Run("node", "drain", id).WantStdout("DRAINING")
	j.releaseAll()
	j.succeedUndisturbed()
	if reducers := j.attempts(api.ReduceTask, ""); slices.ContainsFunc(reducers, func(a api.Attempt) bool { return a.Node == id }) {
		t.Errorf("the draining node %s got new work: %+v", id, reducers)
	}
	node.AwaitExit()
}

func TestANodeWithAFullDiskSaysSoAndGetsNoWork(t *testing.T) {
	cluster := up(t, "--nodes", "2")
	full := cluster.Node(1)
	id := full.ID()
	full.Kill()
	cluster.Start("nodemanager", "--dir", full.Dir, "--min-free-disk", "64t", "--listen", full.Flag("--listen"),
		"--resourcemanagers", full.Flag("--resourcemanagers"), "--secret-file", full.Flag("--secret-file")).
		Until("it to report", func() bool { return strings.Contains(cluster.Run("node", "list").Stdout(), "UNHEALTHY") })
	cluster.Run("node", "list").WantStdout(full.Dir + " is full")
	j := start(t, cluster, []string{"", "", "", ""})
	j.succeedUndisturbed()
	if attempts := j.attempts("", ""); slices.ContainsFunc(attempts, func(a api.Attempt) bool { return a.Node == id }) {
		t.Errorf("the full node %s got work: %+v", id, attempts)
	}
}

func TestAJobAvoidsANodeWhereItsTasksFail(t *testing.T) {
	cluster := up(t, "--nodes", "2")
	orders := slices.Repeat([]string{"shun " + cluster.Node(1).Dir}, 30)
	j := start(t, cluster, orders, "-Dmapreduce.job.maxtaskfailures.per.tracker=2")
	j.succeed()
	if failed := j.attempts("", api.Failed); len(failed) != 2 {
		t.Errorf("the node should have had two chances: %+v", failed)
	}
	// The verdict is that job's alone.
	must(t, os.RemoveAll(cluster.Path("in")))
	must(t, os.RemoveAll(cluster.Path("out")))
	next := startOnBothNodes(t, cluster)
	next.releaseAll()
	next.succeedUndisturbed()
}

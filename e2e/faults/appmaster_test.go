//go:build linux

package faults

import (
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

func TestANewAppMasterRedoesNoFinishedTask(t *testing.T) {
	cluster := up(t, "--nodes", "2")
	j := start(t, cluster, []string{"", "", "", ""}, "-Dreducer-hold="+cluster.Path("held"))
	j.awaitFile("held")
	j.awaitWins("", 6)
	cluster.InRole("appmaster")[0].Signal(syscall.SIGKILL)
	if status, attempts := j.succeed(), j.attempts("", ""); len(status.AppMasters) != 2 || len(attempts) != 8 {
		t.Errorf("more than the held reducer ran again: %+v, %+v", status.AppMasters, attempts)
	}
}

// commitMoments each take a job, held in its last reducer, to a step of its commit.
var commitMoments = map[string]func(j *job) (resume func()){
	// Both moments are short, and on a busy machine the fault may come just after.
	// Without its ResourceManager, the AppMaster cannot decide what it has prepared.
	"before the decision": func(j *job) func() {
		j.release("held")
		for staged := []string(nil); len(staged) == 0 && !j.cluster.Exists("out/_SUCCESS") && !j.Ended(); {
			staged, _ = filepath.Glob(j.cluster.Path("out/_temporary/*/commit_*"))
		}
		j.cluster.RM(0).Signal(syscall.SIGSTOP)
		return func() { j.cluster.RM(0).Signal(syscall.SIGCONT) }
	},
	"while publishing": func(j *job) func() {
		j.release("held")
		for !j.cluster.Exists("out/part-r-00000") && !j.Ended() {
			runtime.Gosched()
		}
		return func() {}
	},
}

func startLastReducer(t *testing.T, cluster *harness.Cluster) (*job, harness.Process) {
	j := start(t, cluster, []string{"", ""}, "-r", "2", "-Dreducer-hold="+cluster.Path("held"))
	j.awaitFile("held")
	j.awaitWins("", 3)
	return j, cluster.InRole("appmaster")[0]
}

func TestAnAppMasterDiesInItsCommit(t *testing.T) {
	t.Parallel()
	for name, reach := range commitMoments {
		t.Run(name, func(t *testing.T) {
			j, master := startLastReducer(t, up(t))
			resume := reach(j)
			master.Signal(syscall.SIGKILL)
			resume()
			j.succeed()
		})
	}
}

func TestAPausedAppMasterReturnsAndDoesNoHarm(t *testing.T) {
	t.Parallel()
	for name, reach := range commitMoments {
		t.Run(name, func(t *testing.T) {
			cluster := up(t, "--nodes", "2", "--", "--node-timeout", "4s")
			j, zombie := startLastReducer(t, cluster)
			node := nodeWith(cluster, zombie.NodeID)
			// With nobody left on its node to stop it, it is free to act when it wakes.
			node.Signal(syscall.SIGSTOP)
			for _, process := range cluster.Under(filepath.Dir(zombie.Dir)) {
				if process.Role() == "shim" {
					process.Signal(syscall.SIGSTOP)
				}
			}
			resume := reach(j)
			zombie.Signal(syscall.SIGSTOP)
			resume()
			j.succeed()

			// The output is its user's again, who replaces it.
			cluster.Write("next", "another job\n")
			cluster.Run("run", "wordcount", "-i", "next", "-o", "out", "--overwrite").Want(0)
			zombie.Signal(syscall.SIGCONT)
			harness.Eventually(t, "it to give up", func() bool { return len(cluster.InRole("appmaster")) == 0 })
			cluster.WantWordCounts("out", "another job\n")
			node.Signal(syscall.SIGCONT)
		})
	}
}

func TestAnUberJobThatOutgrowsItsOnlyNodesSlotGetsMoreMemory(t *testing.T) {
	cluster := up(t)
	j := start(t, cluster, []string{"eat 300"}, "-r", "1", "-Dmapreduce.job.ubertask.enable=true",
		"-Dmapreduce.map.memory.mb=256", "-Dmapreduce.reduce.memory.mb=256")
	status := harness.JSON[api.Job](j.Want(0, "ran out of memory with 256 MB"))
	cluster.WantWordCounts("out", j.input...)
	if len(status.AppMasters) != 2 {
		t.Errorf("the AppMasters were %+v", status.AppMasters)
	}
}

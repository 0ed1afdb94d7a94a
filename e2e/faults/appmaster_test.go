//go:build linux

package faults

import (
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

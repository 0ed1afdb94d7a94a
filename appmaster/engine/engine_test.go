package engine

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/mrruntime/settings"
)

func TestWorkersAreReusedMapsFirst(t *testing.T) {
	h := start(t, 3, 2, nil)
	h.wantAsks("3x1024")
	h.grant("a", "b")
	h.succeed("m0_0")
	h.wantRunning("m1_0", "m2_0")
	h.wantAsks("4x1024")
	h.succeed("m1_0", "m2_0")
	h.wantRunning("r0_0", "r1_0")
	if outputs := h.engine.MapOutputs(h.id("r0_0")); len(outputs) != 3 || len(h.engine.MapOutputs(h.id("r0_0"))) != 0 {
		t.Errorf("the reducer was given %v, want each map's output once", outputs)
	}
	h.succeed("r0_0", "r1_0")
	h.wantFinished()
	if !slices.Equal(h.released, []string{"c2", "c1"}) {
		t.Errorf("released %v, want both containers", h.released)
	}
}

func TestSlowStart(t *testing.T) {
	h := start(t, 2, 3, settings.Conf{settings.SlowStart.Key: "1"})
	h.grant("a", "a")
	h.succeed("m0_0")
	h.wantAsks("1x1024")
	h.succeed("m1_0")
	h.wantAsks("3x1024")
}

func TestStepsWithoutMaps(t *testing.T) {
	start(t, 0, 0, nil).wantFinished()
	h := start(t, 0, 1, nil)
	h.grant("a")
	h.succeed("r0_0")
	h.wantFinished()
}

func TestWorkerGoesBackWhenItsAttemptEnds(t *testing.T) {
	h := start(t, 3, 0, nil)
	h.grant("a")
	h.send(GiveBack{[]string{"c1"}})
	h.wantRunning("m0_0")
	h.succeed("m0_0")
	h.wantRunning()
	h.wantAsks("2x1024")
}

func TestUberAsksOnlyForWhatItCannotDo(t *testing.T) {
	uber := func(maps int, conf settings.Conf) *harness {
		h := newHarness(t, &mrpb.JobSpec{Uber: true})
		own := &platformpb.Container{Id: "own", NodeId: "a", Resources: &platformpb.Resources{MemoryMb: 1024, Millicores: 900}}
		h.send(Granted{Container: own, Resident: true})
		h.send(StartStep{Plan: newPlan(maps, 1, conf)})
		h.wantRunning("m0_0")
		return h
	}
	uber(20, nil).wantAsks("19x1024")

	h := uber(2, settings.Conf{settings.ReduceMemoryMB.Key: "2048"})
	h.wantAsks()
	h.succeed("m0_0", "m1_0")
	h.wantAsks("1x2048")

	stuck := uber(1, nil)
	stuck.wait(6 * time.Second)
	if h.demand.Asks[0].Optional || !stuck.demand.Asks[0].Optional {
		t.Errorf("only what the AppMaster could run itself is optional, but the asks are %v and %v", h.demand, stuck.demand)
	}
	stuck.grant("b")
	stuck.wantRunning("m0_0", "m0_1")
}

func TestImpossiblePlansAreRefused(t *testing.T) {
	start(t, 1, 1, settings.Conf{settings.ReduceMemoryMB.Key: "9000"}).wantFailure("9000 MB", "8192 MB", "mapreduce.reduce.memory.mb")
	start(t, MaxMaps+1, 0, nil).wantFailure(fmt.Sprint("the limit is ", MaxMaps))
}

func TestHundredThousandTasks(t *testing.T) {
	const maps, reducers, workers = 100_000, 1000, 200
	h := start(t, maps, reducers, nil)
	for i := range workers {
		h.grant(fmt.Sprint("node", i%50))
	}
	for i := range maps {
		h.succeed(fmt.Sprintf("m%d_0", i))
	}
	if outputs := h.engine.MapOutputs(h.id("r0_0")); len(outputs) != maxOutputsPerRead {
		t.Errorf("one read gave %d outputs, want %d", len(outputs), maxOutputsPerRead)
	}
	result := &mrpb.Result{Digest: h.engine.step.inputDigest()}
	for i := range reducers {
		h.finish(fmt.Sprintf("r%d_0", i), result)
	}
	h.wantFinished()
}

func TestSuccessorKeepsWinnersAndFailures(t *testing.T) {
	h := start(t, 2, 1, settings.Conf{settings.MapMaxAttempts.Key: "2"})
	h.grant("a", "b")
	h.fail("m1_0", "the first cause")
	h.succeed("m0_0")
	h.restart()
	h.grant("a", "b")
	h.wantRunning("m1_1000", "r0_1000")
	if outputs := h.engine.MapOutputs(h.id("r0_1000")); len(outputs) != 1 || outputs[0].NodeId != "a" {
		t.Errorf("the reducer was given %v, want the output on a", outputs)
	}
	h.fail("m1_1000", "another cause")
	h.wantFailure("failed 2 times", "the first cause")
}

package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/mrruntime/program"
)

// shuffling has run its one map on node a, and runs its reducers on node b.
func shuffling(t *testing.T, reducers int) (h *harness, mapOutput string) {
	h = start(t, 1, reducers, nil)
	h.grant("a")
	mapOutput = h.id("m0_0")
	h.send(GiveBack{[]string{"c1"}})
	h.succeed("m0_0")
	for range reducers {
		h.grant("b")
	}
	return h, mapOutput
}

func (h *harness) failFetch(reducer string, outputs ...string) {
	h.send(FetchFailed{h.id(reducer), &mrpb.FetchFailure{MapAttemptIds: outputs, Cause: "bad checksum"}})
}

func TestLostOutputIsRerunOnlyIfNeeded(t *testing.T) {
	h, _ := shuffling(t, 1)
	h.report("r0_0", "reduce", 0.7)
	h.send(NodeLost{"a"})
	h.wantAsks("1x1024")
	h.fail("r0_0", "now it is needed")
	h.wantRunning("m0_1")
}

func TestStepEndsWithoutAnUnneededRerun(t *testing.T) {
	h, _ := shuffling(t, 1)
	h.send(NodeLost{"a"})
	h.grant("b")
	h.wantRunning("m0_1", "r0_0")
	h.succeed("r0_0")
	h.wantFinished()
	if maps := h.history.Status().Maps; maps.Succeeded != 1 {
		t.Errorf("the maps are %v, want the first attempt to count", maps)
	}
}

func TestReducersYieldToAMap(t *testing.T) {
	h, output := shuffling(t, 2)
	h.failFetch("r0_0", output)
	h.failFetch("r1_0", output)
	h.wantAsks("3x1024")
	h.wait(time.Second)
	h.wantRunning("r0_0")
	h.wantAsks("2x1024")
	h.grant("b")
	h.succeed("m0_1")
	h.succeed("r0_0", "r1_1")
	h.wantFinished()
}

func TestCorruptOutputCostsTheReducerNothing(t *testing.T) {
	h, output := shuffling(t, 1)
	h.finish("r0_0", &mrpb.Result{Failure: &mrpb.Failure{Fetch: &mrpb.FetchFailure{MapAttemptIds: []string{output}}}})
	h.wantRunning("m0_1")
	if reduces := h.history.Status().Reduces; reduces.FailedAttempts != 0 {
		t.Errorf("the reducers are %v, want no failure", reduces)
	}
}

func TestReducerThatReachesNoNodeIsMoved(t *testing.T) {
	h := start(t, 3, 1, nil)
	h.grant("a", "b", "c")
	outputs := []string{h.id("m0_0"), h.id("m1_0"), h.id("m2_0")}
	h.succeed("m0_0", "m1_0", "m2_0")
	h.failFetch("r0_0", outputs...)
	h.wantRunning()
	h.wantAsks("3x1024")
}

func TestChangedOutputUndoesReducers(t *testing.T) {
	for _, restart := range []bool{false, true} {
		h, output := shuffling(t, 2)
		h.succeed("r0_0")
		h.failFetch("r1_0", output)
		rerun, again := "m0_1", []string{"r0_1", "r1_1"}
		if restart {
			h.restart()
			rerun, again = "m0_1000", []string{"r0_1000", "r1_1000"}
		}
		h.grant("b")
		h.finish(rerun, &mrpb.Result{Digest: 7})
		h.grant("b")
		h.wantRunning(again...)
		for _, reducer := range again {
			h.finish(reducer, &mrpb.Result{Digest: program.InputDigest([]uint64{7})})
		}
		h.wantFinished()
	}
}

func TestReducerWithTheWrongInputDoesNotWin(t *testing.T) {
	h, _ := shuffling(t, 1)
	h.finish("r0_0", &mrpb.Result{Digest: 1})
	h.wantRunning("r0_1")
}

func TestChangesAreBounded(t *testing.T) {
	h, output := shuffling(t, 1)
	h.cluster(1, 8192)
	for i := range maxChanges + 1 {
		h.failFetch(fmt.Sprint("r0_", i), output)
		h.grant("a")
		rerun := fmt.Sprint("m0_", i+1)
		output = h.id(rerun)
		h.finish(rerun, &mrpb.Result{Digest: uint64(i + 1)})
	}
	h.wantFailure("make the map deterministic")
}

func TestLateEventsAreIgnored(t *testing.T) {
	h := start(t, 1, 0, nil)
	h.grant("a")
	first := h.launch("m0_0")
	h.send(NodeLost{"a"})
	h.send(Finished{Attempt: first.Attempt.Id, Result: new(mrpb.Result)})
	h.send(Exited{&platformpb.ContainerExit{ContainerId: first.Worker}})
	h.send(Granted{Container: &platformpb.Container{Id: first.Worker}})
	h.grant("b")
	h.wantRunning("m0_1")
}

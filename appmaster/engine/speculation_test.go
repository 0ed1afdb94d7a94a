package engine

import (
	"testing"
	"time"

	"github.com/weftmr/weft/mrruntime/settings"
)

func TestStragglerIsRescued(t *testing.T) {
	h := start(t, 2, 0, nil)
	h.grant("a", "b")
	h.wait(time.Second)
	h.succeed("m0_0")
	h.wait(3*time.Second, func() { h.report("m1_0", "map", 0.1) })
	h.grant("a")
	straggler := h.launch("m1_0")
	h.succeed("m1_1")
	h.wantFinished()
	if report := h.history.Attempt(straggler.Attempt.Id); report.State.String() != "KILLED" {
		t.Errorf("the straggler is %v", report)
	}
}

func TestFrozenOnlyReducerIsRescued(t *testing.T) {
	h, _ := shuffling(t, 1)
	h.report("r0_0", "reduce", 0.99)
	h.wait(6 * time.Second)
	h.grant("a")
	h.wantRunning("r0_0", "r0_1")
}

func TestReducersMakeRoomForARescue(t *testing.T) {
	h := start(t, 2, 2, nil)
	h.grant("a", "b")
	h.report("m1_0", "map", 0.5)
	h.succeed("m0_0")
	h.wait(5 * time.Second)
	h.wantRunning("m1_0")
	h.grant("a")
	h.wantRunning("m1_0", "m1_1")
}

func TestOriginalWinsWhileItsTwinIsQueued(t *testing.T) {
	h := start(t, 1, 0, nil)
	h.grant("a")
	h.report("m0_0", "map", 0.5)
	h.wait(6 * time.Second)
	h.wantAsks("2x1024")
	h.succeed("m0_0")
	h.wantFinished()
}

func TestHealthyAttemptsAreLeftAlone(t *testing.T) {
	steady := func(h *harness, name string, total time.Duration) {
		began := h.now
		h.wait(total, func() { h.report(name, "map", h.now.Sub(began).Seconds()/total.Seconds()) })
	}
	t.Run("short", func(t *testing.T) {
		h := start(t, 2, 0, nil)
		h.grant("a", "b")
		h.report("m1_0", "map", 0)
		h.succeed("m0_0")
		h.wait(2500 * time.Millisecond)
		h.wantAsks("1x1024")
	})
	t.Run("alone", func(t *testing.T) {
		h := start(t, 1, 0, nil)
		h.grant("a")
		steady(h, "m0_0", time.Minute)
		h.wantAsks("1x1024")
	})
	t.Run("a larger split", func(t *testing.T) {
		plan := newPlan(2, 0, nil)
		plan.Splits[1].Ranges[0].Length *= 60
		h := start(t, 0, 0, nil)
		h.send(StartStep{Plan: plan})
		h.grant("a", "b")
		steady(h, "m0_0", time.Second)
		h.succeed("m0_0")
		steady(h, "m1_0", time.Minute)
		h.wantAsks("1x1024")
	})
	t.Run("turned off", func(t *testing.T) {
		h := start(t, 1, 0, settings.Conf{settings.MapSpeculative.Key: "false"})
		h.grant("a")
		h.wait(time.Minute)
		h.wantAsks("1x1024")
	})
}

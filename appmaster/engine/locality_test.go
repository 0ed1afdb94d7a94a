package engine

import (
	"fmt"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
)

func TestMapsRunWhereTheirDataIs(t *testing.T) {
	h, plan := newHarness(t, new(mrpb.JobSpec)), newPlan(4, 0, nil)
	for i, hosts := range [][]string{{"a"}, {"a"}, {"b"}, {"a", "b"}} {
		plan.Splits[i].Hosts = hosts
	}
	h.send(StartStep{Plan: plan})
	wantPreferences := func(want string) {
		t.Helper()
		got := ""
		for _, p := range h.demand.Asks[0].Preferences {
			got += fmt.Sprint(p.Host, p.Containers)
		}
		if got != want {
			t.Errorf("preferring %q, want %q", got, want)
		}
	}
	wantPreferences("a3b2")
	h.grant("b", "elsewhere")
	h.wantRunning("m0_0", "m2_0")
	h.succeed("m2_0")
	h.wantRunning("m0_0", "m3_0")
	wantPreferences("a1")
	// With nothing near it left, a worker does not wait.
	h.succeed("m3_0")
	h.wantRunning("m0_0", "m1_0")

	var totals counters.Set
	totals.AddAll(h.history.Status().Counters)
	if got := totals.Get(counters.DataLocalMaps).Value(); got != 2 {
		t.Errorf("%d maps counted as data-local", got)
	}
}

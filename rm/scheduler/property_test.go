package scheduler

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/weftmr/weft/api"
)

var seeds = flag.Uint64("seeds", 100, "how many random clusters each property is tried on")

func forSeeds(t *testing.T, test func(t *testing.T, seed uint64)) {
	for seed := range *seeds {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed) }) {
			return
		}
	}
}

func TestEveryApplicationEndsTheSameWayEachTime(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		if first, second := runToTheEnd(t, seed), runToTheEnd(t, seed); !slices.Equal(first, second) {
			t.Fatal("the same events gave different grants")
		}
	})
}

// runToTheEnd starts with a spell of submissions, lost nodes and changes to the queues.
func runToTheEnd(t *testing.T, seed uint64) []string {
	const turmoil = 60
	w := newWorld(t, seed, false)
	submitted := 0
	for step := 0; step < turmoil || len(w.jobs) > 0; step++ {
		switch event := w.IntN(30); {
		case step > 5000:
			w.fail("%d applications never end", len(w.jobs))
		case step < turmoil && event < 10:
			submitted++
			w.submit(submitted)
		case step < turmoil && event == 10:
			id := w.IntN(w.nodes)
			w.s.NodeLost(fmt.Sprint("n", id))
			w.join(id)
		case step < turmoil && event == 11:
			w.defineQueues()
		case step < turmoil && event == 12:
			w.s.PlaceApplication(api.AppID{Cluster: 1, Sequence: w.IntN(submitted + 1)}.String(), w.someLeaf(), w.Int32N(3))
		case event%3 == 0 && len(w.running) > 0:
			w.endOne(&w.running)
		case event%3 == 1 && len(w.stopping) > 0:
			w.endOne(&w.stopping)
		default:
			w.tick()
		}
		w.settle()
	}
	if s := w.s; len(s.containers)+len(s.apps)+len(s.admitted)+len(s.largest)+len(s.wanted) > 0 || s.root.tally != (tally{}) {
		t.Fatalf("something is left over: %+v", s)
	}
	return w.log
}

// comeToRest submits applications whose tasks never end, and waits until
// nothing has been granted or stopped for several grace periods.
func (w *world) comeToRest() {
	for i := range 1 + w.IntN(12) {
		w.submit(i + 1)
		w.settle()
	}
	for ticks, quiet := 0, 0; quiet < 12; ticks++ {
		before := len(w.log)
		w.tick()
		for w.settle(); len(w.stopping) > 0; w.settle() {
			w.endOne(&w.stopping)
		}
		if quiet++; len(w.log) > before {
			quiet = 0
		}
		if ticks > 300 {
			w.fail("preemption goes on for ever")
		}
	}
}

func TestPreemptionEndsAndLimitsHold(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		w := newWorld(t, seed, false)
		w.comeToRest()
		for _, q := range w.s.queues {
			for _, c := range slices.AppendSeq([]*account{&q.account}, maps.Values(q.users)) {
				// GPUs are left out, since the first task may have taken too many and still run.
				if !c.used.ofKinds(Resources{}).Fits(c.limit) && c.working > 1 {
					w.fail("%s holds %v, which is over %v", c.owner, c.used, c.limit)
				}
			}
		}
		for _, a := range w.s.apps {
			if why := w.s.Explain(a.id); a.wants() != (why != "") {
				w.fail("%s gives the reason %q", a.id, why)
			}
		}
	})
}

func TestNoQueueLacksItsGuaranteeWhileAnotherBorrows(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		w := newWorld(t, seed, true)
		w.comeToRest()
		for _, a := range w.s.apps {
			if q := a.queue; a.wantsMaster || !a.wants() || !q.used.Plus(a.least).Fits(q.guaranteed) {
				continue
			}
			for _, other := range w.s.queues[1:] {
				if other.working > 0 && !other.used.Fits(other.guaranteed) {
					w.fail("%s waits, and %s borrows", a.id, other.owner)
				}
			}
		}
	})
}

// Package simulation runs the real scheduler, engine and journal in a made-up
// cluster on a made-up clock. One seed fixes the cluster, the jobs, every delay
// and every fault, so any run can be replayed:
//
//	go test ./e2e/simulation -v -run Seeds -seed 1234
package simulation

import (
	"flag"
	"maps"
	"slices"
	"testing"
)

var (
	seed  = flag.Uint64("seed", 0, "replay this seed only, with a trace")
	seeds = flag.Uint64("seeds", 2000, "how many seeds to run")
)

func TestSeeds(t *testing.T) {
	if *seed != 0 {
		newWorld(t, *seed, t.Logf).run()
		return
	}
	seen := map[string]int{}
	for seed := range *seeds {
		w := newWorld(t, seed+1, nil)
		w.run()
		for what := range w.seen {
			seen[what]++
		}
	}
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%5d seeds had: %s", seen[what], what)
	}
	// The invariants mean little unless the hard cases come up.
	for _, what := range []string{
		"job succeeded", "job failed", "recovery", "late segment", "speculation", "yield", "timeout",
		"MAP revoked", "REDUCE revoked", "OUT_OF_MEMORY", "LOST", "blacklist", "give back",
	} {
		if seen[what] == 0 && *seeds >= 500 {
			t.Errorf("no seed had: %s", what)
		}
	}
}

func TestSeedFixesTheRun(t *testing.T) {
	for seed := range uint64(50) {
		first, second := newWorld(t, seed+1, nil), newWorld(t, seed+1, nil)
		first.run()
		second.run()
		if first.now != second.now || first.serial != second.serial || first.rand.Uint64() != second.rand.Uint64() {
			t.Errorf("seed %d ran differently the second time", seed+1)
		}
	}
}

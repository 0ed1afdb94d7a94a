//go:build linux

package chaos

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/weftmr/weft/internal/storage"
)

var (
	first  = flag.Uint64("first", 1, "the first seed")
	runs   = flag.Uint64("runs", 4, "how many seeds to run")
	store  = flag.String("store", "", "an empty directory, on any storage, for the runs' stores")
	output = flag.String("output", "", "an empty directory, on any storage, for the runs' outputs")
)

// concurrentRuns suits two cores, since a run mostly waits for timeouts.
const concurrentRuns = 8

func TestChaos(t *testing.T) {
	var mu sync.Mutex
	var landed []string
	t.Run("seed", func(t *testing.T) {
		for seed := *first; seed < *first+*runs; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				struck := Run(t, Options{Seed: seed, Network: newNetwork(t), Store: under(*store, seed), Output: under(*output, seed)})
				mu.Lock()
				defer mu.Unlock()
				landed = append(landed, struck...)
			})
		}
	})
	counts := map[string]int{}
	for _, name := range landed {
		counts[name]++
	}
	slices.Sort(landed)
	planned := int(*runs) * faultsPerRun
	t.Logf("%d of %d faults landed", len(landed), planned)
	if len(landed) < planned/2 {
		t.Error("too few faults landed for the runs to prove much")
	}
	for _, name := range slices.Compact(landed) {
		t.Logf("%4d %s", counts[name], name)
	}
}

func under(dir string, seed uint64) string {
	if dir == "" {
		return ""
	}
	return storage.Join(dir, fmt.Sprint("seed-", seed))
}

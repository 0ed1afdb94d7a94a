//go:build linux

package chaos

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/counters"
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
	var results []Result
	t.Run("seed", func(t *testing.T) {
		for seed := *first; seed < *first+*runs; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				result := Run(t, Options{Seed: seed, Network: newNetwork(t), Store: under(*store, seed), Output: under(*output, seed)})
				mu.Lock()
				defer mu.Unlock()
				results = append(results, result)
			})
		}
	})
	summarize(t, results)
}

// summarize also checks that the runs were hard enough to prove something.
func summarize(t *testing.T, results []Result) {
	byKind := map[string]int{}
	var landed, masters int
	var attempts, networkBytes int64
	for _, result := range results {
		for _, name := range result.Landed {
			byKind[name]++
		}
		count := func(key counters.Key) int64 { return result.Job.Counters[key.Group][key.Name] }
		landed += len(result.Landed)
		masters += len(result.Job.AppMasters) - 1
		attempts += count(counters.LaunchedMaps) + count(counters.LaunchedReduces) - mapCount - reducers
		networkBytes += count(counters.ShuffleNetworkBytes)
	}
	planned := len(results) * faultsPerRun
	t.Logf("%d of %d runs ended; %d of their %d faults landed, and cost %d AppMasters and %d task attempts",
		len(results), *runs, landed, planned, masters, attempts)
	for _, name := range slices.Sorted(maps.Keys(byKind)) {
		t.Logf("%4d %s", byKind[name], name)
	}
	if landed < planned/2 || networkBytes == 0 {
		t.Errorf("too few faults landed, or too little was shuffled between nodes: %d bytes", networkBytes)
	}
}

func under(dir string, seed uint64) string {
	if dir == "" {
		return ""
	}
	return storage.Join(dir, fmt.Sprint("seed-", seed))
}

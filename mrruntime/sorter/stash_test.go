package sorter

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func copyRun(t testing.TB, stash *Stash, run Run) (Run, error) {
	file, err := os.Open(run.Path)
	check(t, err)
	defer file.Close()
	return stash.Copy(io.NewSectionReader(file, run.Offset, run.Length), run.Extent)
}

// mapOutputs shares records out among maps, in order.
func mapOutputs(t testing.TB, options Options, records []record, maps int) (runs []Run) {
	options.Memory, options.Combine = 8<<20, nil
	for i := range maps {
		path, _ := mustCollect(t, options, records[i*len(records)/maps:(i+1)*len(records)/maps])
		runs = append(runs, locate(t, path, 0))
	}
	return runs
}

func TestMergeIsTheSameWhereverRunsLie(t *testing.T) {
	for seed := range uint64(44) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 2))
			size := pick(r, 500, 20<<10, 500<<10)
			options := randomOptions(t, r, size)
			records := numbered(r, shapes[int(seed)%len(shapes)].keys(r, size), 1)
			outputs := mapOutputs(t, options, records, pick(r, 1, 2, 7, 30))
			merge := func(copies int) []record {
				stash := NewStash(options)
				defer stash.Close()
				runs := append([]Run(nil), outputs...)
				for _, i := range r.Perm(len(runs))[:copies] {
					var err error
					runs[i], err = copyRun(t, stash, runs[i])
					check(t, err)
				}
				got, err := drain(t.Context(), stash, runs, 0)
				check(t, err)
				return got
			}

			got, want := merge(0), stableSort(records, options.Order != nil)
			expectRecords(t, merge(len(outputs)/2), got)
			expectRecords(t, merge(len(outputs)), got)
			if options.Combine != nil {
				got, want = concatenated(got), concatenated(want)
			}
			expectRecords(t, got, want)
			expectEmpty(t, options.Dir)
		})
	}
}

func TestReduceSideSpillsAreCombined(t *testing.T) {
	options := smallOptions(t)
	options.MergeFactor, options.Combine = 3, concatenate
	runs := mapOutputs(t, options, []record{{0, "k", "a"}, {0, "k", "b"}, {0, "k", "c"}, {0, "k", "d"}, {0, "k", "e"}, {0, "k", "f"}}, 6)
	stash := NewStash(options)
	defer stash.Close()
	got, err := drain(t.Context(), stash, runs, 0)
	check(t, err)
	expectRecords(t, got, []record{{0, "k", "abc"}, {0, "k", "de"}, {0, "k", "f"}})
}

func TestMergesKeepToTheirLimits(t *testing.T) {
	records := someRecords(200<<10, 1)
	outputs := mapOutputs(t, smallOptions(t), records, 50)
	for _, limits := range []struct{ factor, memory, wantOpen int }{
		{factor: 4, memory: 1 << 20, wantOpen: 4 + 1},
		{factor: 100, memory: 1 << 10, wantOpen: 2 + 1},
	} {
		options, files := smallOptions(t), new(faultyDisk)
		options.MergeFactor, options.Memory, options.files = limits.factor, limits.memory, files
		stash := NewStash(options)
		got, err := drain(t.Context(), stash, outputs, 0)
		stash.Close()
		check(t, err)
		expectRecords(t, got, stableSort(records, false))
		if files.mostOpen != limits.wantOpen {
			t.Errorf("with %+v, %d files were open at once", limits, files.mostOpen)
		}
	}
}

package sorter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/counters"
)

type record struct {
	partition  int
	key, value string
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// numbered gives each key a value that shows where it stood.
func numbered(r *rand.Rand, keys [][]byte, partitions int) []record {
	records := make([]record, len(keys))
	for i, key := range keys {
		records[i] = record{r.IntN(partitions), string(key), fmt.Sprint(i, ",")}
	}
	return records
}

func someRecords(size, partitions int) []record {
	r := rand.New(rand.NewPCG(1, 1))
	return numbered(r, shapes[2].keys(r, size), partitions)
}

func smallOptions(t testing.TB) Options {
	return Options{Partitions: 1, Memory: 16 << 10, SpillPercent: 0.8, CombineMinSpills: 3, Dir: t.TempDir(), Counters: new(counters.Set)}
}

func collect(ctx context.Context, options Options, records []record, path string) (uint64, error) {
	collector := NewCollector(ctx, options)
	defer collector.Close()
	for _, r := range records {
		// Finish must repeat any error.
		_ = collector.Add(r.partition, []byte(r.key), []byte(r.value))
	}
	return collector.Finish(path)
}

func mustCollect(t testing.TB, options Options, records []record) (path string, digest uint64) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "shuffle", "output")
	digest, err := collect(t.Context(), options, records, path)
	check(t, err)
	return path, digest
}

func locate(t testing.TB, path string, partition int) Run {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	extent, _, err := Locate(file, partition)
	check(t, err)
	return Run{Extent: extent, Path: path}
}

func drain(ctx context.Context, stash *Stash, runs []Run, partition int) (records []record, err error) {
	merger, err := stash.Merge(ctx, runs)
	if err != nil {
		return nil, err
	}
	for merger.Next() {
		records = append(records, record{partition, string(merger.Key()), string(merger.Value())})
	}
	if merger.Err() == nil && (merger.Next() || len(records) > 0 && merger.Fraction() != 1) {
		return nil, errors.New("the merge ended before its end")
	}
	return records, merger.Err()
}

func readOutput(t testing.TB, path string, partitions int) (records []record) {
	t.Helper()
	for partition := range partitions {
		stash := NewStash(Options{})
		part, err := drain(t.Context(), stash, []Run{locate(t, path, partition)}, partition)
		stash.Close()
		check(t, err)
		records = append(records, part...)
	}
	return records
}

func stableSort(records []record, descending bool) []record {
	records = slices.Clone(records)
	slices.SortStableFunc(records, func(a, b record) int {
		if descending {
			a.key, b.key = b.key, a.key
		}
		return cmp.Or(a.partition-b.partition, strings.Compare(a.key, b.key))
	})
	return records
}

func descending(a, b []byte) int { return bytes.Compare(b, a) }

// concatenate is a combiner that is associative but not commutative.
func concatenate(_ int, in *Merger, emit func(key, value []byte)) error {
	for more := in.Next(); more; {
		key := bytes.Clone(in.Key())
		var joined []byte
		for ; more && bytes.Equal(in.Key(), key); more = in.Next() {
			joined = append(joined, in.Value()...)
		}
		emit(key, joined)
	}
	return nil
}

func concatenated(records []record) (groups []record) {
	for len(records) > 0 {
		group, joined := records[0], new(strings.Builder)
		for ; len(records) > 0 && records[0].partition == group.partition && records[0].key == group.key; records = records[1:] {
			joined.WriteString(records[0].value)
		}
		groups = append(groups, record{group.partition, group.key, joined.String()})
	}
	return groups
}

func expectRecords(t testing.TB, got, want []record) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("record %d is %.80q, want %.80q", i, fmt.Sprint(got[i]), fmt.Sprint(want[i]))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
}

func expectEmpty(t testing.TB, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("left behind: %v, %v", left, err)
	}
}

func randomOptions(t testing.TB, r *rand.Rand, size int) Options {
	options := smallOptions(t)
	options.Memory = size / pick(r, 1, 3, 10) * 2
	options.SpillPercent = pick(r, 0.3, 0.8, 1)
	options.MergeFactor = pick(r, 0, 2, 3, 5)
	options.Compress = r.IntN(3) == 0
	options.Order = pick(r, nil, nil, OrderOfBytes(descending))
	options.Combine = pick(r, nil, nil, concatenate)
	return options
}

func TestCollectorMatchesStableSort(t *testing.T) {
	for _, s := range shapes {
		for seed := range uint64(12) {
			t.Run(fmt.Sprint(s.name, "/seed", seed), func(t *testing.T) {
				r := rand.New(rand.NewPCG(seed, uint64(len(s.name))))
				size := pick(r, 0, 300, 20<<10, 400<<10)
				options := randomOptions(t, r, size)
				options.Partitions = pick(r, 1, 1, 3, 40)
				records := numbered(r, s.keys(r, size), options.Partitions)
				path, _ := mustCollect(t, options, records)

				got, want := readOutput(t, path, options.Partitions), stableSort(records, options.Order != nil)
				if options.Combine != nil {
					got, want = concatenated(got), concatenated(want)
				}
				expectRecords(t, got, want)
				expectEmpty(t, options.Dir)
			})
		}
	}
}

func TestSortOfOneLargeBatch(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 1))
			options := smallOptions(t)
			options.Memory = 8 << 20
			records := numbered(r, s.keys(r, 2<<20), 1)
			path, _ := mustCollect(t, options, records)
			expectRecords(t, readOutput(t, path, 1), stableSort(records, false))
			if spilled := options.Counters.Get(counters.SpilledRecords).Value(); spilled != int64(len(records)) {
				t.Errorf("%d records were written %d times, want once each", len(records), spilled)
			}
		})
	}
}

func TestRecordsLargerThanMemory(t *testing.T) {
	records := someRecords(20<<10, 2)
	for i, size := range []int{largeRecordSize + 1, largeRecordSize - 1, blockSize, 2 * largeRecordSize} {
		records[100*i].value = strings.Repeat("v", size)
		records[100*i+1].key = strings.Repeat("k", size)
	}
	for _, combine := range []bool{false, true} {
		options := smallOptions(t)
		options.Partitions, options.Compress = 2, combine
		want := stableSort(records, false)
		if combine {
			options.Combine, want = concatenate, concatenated(want)
		}
		path, _ := mustCollect(t, options, records)
		expectRecords(t, readOutput(t, path, 2), want)
	}
}

func TestDigestFollowsContentAlone(t *testing.T) {
	records := someRecords(600<<10, 2)
	digest := func(memory int) uint64 {
		options := smallOptions(t)
		options.Partitions, options.Memory = 3, memory
		_, digest := mustCollect(t, options, records)
		return digest
	}
	first := digest(8 << 20)
	if digest(64<<10) != first {
		t.Error("spilling changed the digest")
	}
	for i := range records {
		records[i].partition++
	}
	moved := digest(8 << 20)
	records[7].value += "!"
	if moved == first || digest(8<<20) == moved {
		t.Error("other content has the same digest")
	}
}

func TestInconsistentComparatorLosesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	records := someRecords(100<<10, 1)
	byValue := func(a, b record) int { return strings.Compare(a.value, b.value) }
	for name, compare := range map[string]func(a, b []byte) int{
		"ties are greater": func(a, b []byte) int { return cmp.Or(bytes.Compare(a, b), 1) },
		"ties are less":    func(a, b []byte) int { return cmp.Or(bytes.Compare(a, b), -1) },
		"random":           func(_, _ []byte) int { return r.IntN(3) - 1 },
	} {
		options := smallOptions(t)
		options.Order = OrderOfBytes(compare)
		path, _ := mustCollect(t, options, records)
		got := readOutput(t, path, 1)
		if name != "random" && !slices.IsSortedFunc(got, func(a, b record) int { return strings.Compare(a.key, b.key) }) {
			t.Errorf("%s: the keys are out of order", name)
		}
		expectRecords(t, slices.SortedFunc(slices.Values(got), byValue), slices.SortedFunc(slices.Values(records), byValue))
	}
}

func TestLastMergeIsCombinedFromMinSpills(t *testing.T) {
	records := slices.Repeat([]record{{0, "key", "v"}}, 1000)
	for minSpills, want := range map[int]int{3: 1, 4: 3} {
		options := smallOptions(t)
		options.Combine, options.CombineMinSpills = concatenate, minSpills
		path, _ := mustCollect(t, options, records)
		spills, got := options.Counters.Get(counters.Spills).Value(), len(readOutput(t, path, 1))
		if spills != 3 || got != want {
			t.Errorf("from %d up: %d spills left %d records, want 3 and %d", minSpills, spills, got, want)
		}
	}
}

func TestAddGoesOnDuringSpill(t *testing.T) {
	options := smallOptions(t)
	release := make(chan struct{})
	options.Combine = func(_ int, in *Merger, emit func(key, value []byte)) error {
		<-release
		return concatenate(0, in, emit)
	}
	collector := NewCollector(t.Context(), options)
	defer collector.Close()
	count := options.Memory/(2+recordOverhead) - 1
	for range count {
		check(t, collector.Add(0, []byte("k"), []byte("v")))
	}
	close(release)
	path := filepath.Join(t.TempDir(), "output")
	_, err := collector.Finish(path)
	check(t, err)
	if got := readOutput(t, path, 1); len(got) != 2 || len(got[0].value+got[1].value) != count {
		t.Errorf("want %d values in two spills, got %v", count, got)
	}
}

func explode(_, _ []byte) int { panic("boom") }

func TestPanicBecomesError(t *testing.T) {
	for _, size := range []int{1 << 10, 100 << 10} {
		inCompare, inCombine := smallOptions(t), smallOptions(t)
		inCompare.Order = OrderOfBytes(explode)
		inCombine.Combine = func(int, *Merger, func(key, value []byte)) error { return fmt.Errorf("%d", explode(nil, nil)) }
		for _, options := range []Options{inCompare, inCombine} {
			_, err := collect(t.Context(), options, someRecords(size, 1), filepath.Join(options.Dir, "output"))
			if failure, ok := errors.AsType[*PanicError](err); !ok || failure.Value != "boom" || !bytes.Contains(failure.Stack, []byte("explode")) {
				t.Fatalf("got %v, want the panic with its stack", err)
			}
			expectEmpty(t, options.Dir)
		}
	}
}

func TestCancelAtEachProgressReport(t *testing.T) {
	records := someRecords(60<<10, 1)
	for stopAt := 1; ; stopAt++ {
		ctx, cancel := context.WithCancel(t.Context())
		options := smallOptions(t)
		var reports []float64
		options.MergeFactor = 3
		options.Progress = func(fraction float64) {
			if reports = append(reports, fraction); len(reports) == stopAt {
				cancel()
			}
		}
		_, err := collect(ctx, options, records, filepath.Join(options.Dir, "output"))
		cancel()
		if err == nil {
			if len(reports) != stopAt || stopAt < 5 || !slices.IsSorted(reports) || reports[stopAt-1] != 1 {
				t.Fatalf("cancelled at report %d, it went on to %v", stopAt, reports)
			}
			return
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		expectEmpty(t, options.Dir)
	}
}

func TestNothingIsAllocatedPerRecord(t *testing.T) {
	options := smallOptions(t)
	options.Memory = 1 << 20
	keys := shapes[2].keys(rand.New(rand.NewPCG(1, 1)), 4<<20)
	allocations := testing.AllocsPerRun(1, func() {
		collector := NewCollector(t.Context(), options)
		defer collector.Close()
		for _, key := range keys {
			check(t, collector.Add(0, key, key))
		}
		_, err := collector.Finish(filepath.Join(options.Dir, "output"))
		check(t, err)
	})
	if allocations > float64(len(keys))/100 {
		t.Errorf("%v allocations for %d records", allocations, len(keys))
	}
}

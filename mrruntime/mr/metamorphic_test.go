package mr_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/seqfile"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/mrtest"
)

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func splitSize(bytes int) mrtest.Option {
	return mrtest.Set("mapreduce.input.fileinputformat.split.maxsize", strconv.Itoa(bytes))
}

func sortMB(megabytes int) mrtest.Option {
	return mrtest.Set("mapreduce.task.io.sort.mb", strconv.Itoa(megabytes))
}

// skewedPairs has one key in a third of its lines, and others with a long shared prefix.
func skewedPairs(random *rand.Rand, count int) (text string, byKey map[string][]string) {
	var lines strings.Builder
	byKey = map[string][]string{}
	for i := range count {
		key, value := "https://example.org/heavy", strconv.Itoa(i)
		if random.IntN(3) > 0 {
			key = "https://example.org/" + strconv.FormatInt(random.Int64N(int64(count/3)), 36)
		}
		fmt.Fprintf(&lines, "%s\t%s\n", key, value)
		byKey[key] = append(byKey[key], value)
	}
	return lines.String(), byKey
}

// Each seed draws other settings. Replay one with -run 'TestSettings.*/seed=N'.
func TestSettingsNeverChangeTheResult(t *testing.T) {
	text, byKey := skewedPairs(newRandom(0), 90_000)
	var joined, counted strings.Builder
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		fmt.Fprintf(&joined, "%s\t%s\n", key, strings.Join(byKey[key], ","))
		fmt.Fprintf(&counted, "%s\t%d\n", key, len(byKey[key]))
	}
	ones := mr.Map(func(_ *mr.Context, key, _ string, emit mr.Emit[string, int]) error {
		emit(key, 1)
		return nil
	}).From(format.KeyValueLines)
	// Joining is associative but not commutative, so it shows any change of order.
	lists, counts := mr.New("lists", pairs, mr.Reduce(join[string])), mr.New("counts", ones, nil).Fold(mr.Sum)
	variants := []struct {
		job  func(totalOrder bool) mr.Runnable
		want string
	}{
		{ordered(lists), joined.String()},
		{ordered(lists.Combine(join[string])), joined.String()},
		{ordered(lists.Combine(join[string]).SortBy(cmp.Compare[string])), joined.String()},
		{ordered(counts), counted.String()},
	}
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random, variant := newRandom(seed), variants[int(seed)%len(variants)]
			pick := func(choices ...int) int { return choices[random.IntN(len(choices))] }
			totalOrder, reducers := random.IntN(2) == 0, pick(1, 2, 7)
			result := mrtest.Run(t, variant.job(totalOrder), mrtest.Text(text), mrtest.Reducers(reducers),
				splitSize(pick(100_003, 1<<20, 1<<30)), sortMB(pick(1, 1, 64)),
				mrtest.Set("mapreduce.task.io.sort.factor", strconv.Itoa(pick(2, 3, 100))),
				mrtest.Set("mapreduce.map.sort.spill.percent", fmt.Sprint("0.", pick(1, 8))),
				mrtest.Set("mapreduce.map.output.compress", strconv.Itoa(pick(0, 1))),
				mrtest.Set("io.file.buffer.size", strconv.Itoa(pick(509, 1<<18))))
			got := result.Text()
			if !totalOrder {
				got = strings.Join(slices.Sorted(strings.Lines(got)), "")
			}
			if got != variant.want {
				t.Errorf("the result differs from the reference: %d bytes, not %d", len(got), len(variant.want))
			}
			if read := result.Counter(counters.TaskGroup, counters.MapInputRecords.Name); read != 90_000 {
				t.Errorf("read %d records", read)
			}
		})
	}
}

func ordered[K, V any](job mr.Job[K, V]) func(bool) mr.Runnable {
	return func(total bool) mr.Runnable {
		if total {
			return job.TotalOrder()
		}
		return job
	}
}

func TestTotalOrderBalancesSkewWhateverTheSplits(t *testing.T) {
	text, byKey := skewedPairs(newRandom(1), 60_000)
	job := mr.New("order", pairs, nil).TotalOrder().Reducers(8)
	files := mrtest.Run(t, job, mrtest.Text(text)).Files
	light := 60_000 - len(byKey["https://example.org/heavy"])
	for name, part := range files {
		lines := strings.Count(part, "\n") - strings.Count(part, "/heavy\t")
		if part == "" || lines > light/7*3/2 {
			t.Errorf("%s has %d lines beside the heavy key's, of %d", name, lines, light)
		}
	}
	mrtest.Run(t, job, mrtest.Text(text), splitSize(77_777)).WantFiles(files)
}

func TestTotalOrderBalancesFilesThatAreReadInLongSections(t *testing.T) {
	var sorted strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&sorted, "%04d\tv\n", i)
	}
	sequences := mrtest.Run(t, mr.New("write", pairs, mr.Write(seqfile.Output[string, string]())), mrtest.Text(sorted.String())).Text()
	order := func(input format.Input[string, string]) mr.Runnable {
		return mr.New("order", mr.Read(input), nil).TotalOrder().Reducers(4)
	}
	for _, result := range []*mrtest.Result{
		mrtest.Run(t, order(seqfile.Input[string, string]()), mrtest.Text(sequences)),
		mrtest.Run(t, mr.Pipeline("both", mr.New("copy", pairs, nil), order(nil)), mrtest.Text(sorted.String())),
	} {
		result.Want(sorted.String())
		for name, part := range result.Files {
			if lines := strings.Count(part, "\n"); lines < 700 || lines > 1300 {
				t.Errorf("%s has %d of 4000 lines", name, lines)
			}
		}
	}
}

func TestPermanentKeepsSuccess(t *testing.T) {
	if err := mr.Permanent(nil); err != nil {
		t.Errorf("got a %T", err)
	}
}

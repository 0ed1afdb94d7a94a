package mr_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/mrtest"
)

var pairs = mr.Read(format.KeyValueLines)

func join[K any](_ *mr.Context, key K, values iter.Seq[string], emit mr.Emit[K, string]) error {
	emit(key, strings.Join(slices.Collect(values), ","))
	return nil
}

func wantFailure(t *testing.T, job mr.Runnable, input string, options []mrtest.Option, parts ...string) {
	t.Helper()
	_, err := mrtest.Try(t, job, append(options, mrtest.Text(input))...)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got: %v", part, err)
		}
	}
}

func TestIdentitySortsStably(t *testing.T) {
	result := mrtest.Run(t, mr.New("identity", pairs, nil), mrtest.Text("b\t2\na\t9\nb\t1\n"), mrtest.Text("a\t0\n"))
	result.WantFiles(map[string]string{"part-r-00000": "a\t9\na\t0\nb\t2\nb\t1\n"})
	for key, want := range map[counters.Key]int64{
		counters.MapInputRecords: 4, counters.MapOutputRecords: 4, counters.ReduceInputGroups: 2,
		counters.ReduceInputRecords: 4, counters.ReduceOutputRecords: 4, counters.BytesRead: 16, counters.BytesWritten: 16,
	} {
		if got := result.Counter(key.Group, key.Name); got != want {
			t.Errorf("%s is %d, not %d", key.Name, got, want)
		}
	}
}

func TestWithoutReducersOutputKeepsItsOrder(t *testing.T) {
	job := mr.New("unsorted", mr.Read(format.Lines), mr.Reduce(join[int64]))
	mrtest.Run(t, job, mrtest.Text("b\na\n"), mrtest.Reducers(0)).WantFiles(map[string]string{"part-m-00000": "0\tb\n2\ta\n"})
}

func TestEmptyInputGivesEmptyParts(t *testing.T) {
	job := mr.New("empty", pairs, nil).TotalOrder().Reducers(2)
	mrtest.Run(t, job, mrtest.Text("")).WantFiles(map[string]string{"part-r-00000": "", "part-r-00001": ""})
}

func TestJobsDoNotChange(t *testing.T) {
	base := mr.New("base", pairs, nil).Set("a", "1")
	_ = base.Reducers(2)
	mrtest.Run(t, base, mrtest.Text("k\tv\n")).WantFiles(map[string]string{"part-r-00000": "k\tv\n"})
}

func TestTextKeysReachHadoopsPartitions(t *testing.T) {
	files := mrtest.Run(t, mr.New("hash", pairs, nil), mrtest.Text("a\t\nhello\t\né\t\n"), mrtest.Reducers(10)).Files
	if got := files["part-r-00008"] + files["part-r-00003"] + files["part-r-00001"]; got != "a\t\nhello\t\né\t\n" || len(files) != 10 {
		t.Errorf("got %q", files)
	}
}

func TestPartitioner(t *testing.T) {
	job := mr.New("partition", pairs, nil).Partition(func(_, value string, _ int) int { return len(value) })
	mrtest.Run(t, job, mrtest.Text("a\tx\nb\t\n"), mrtest.Reducers(2)).
		WantFiles(map[string]string{"part-r-00000": "b\t\n", "part-r-00001": "a\tx\n"})
	mrtest.Run(t, job, mrtest.Text("a\txyz\n")).Want("a\txyz\n") // not called for one reducer
	wantFailure(t, job, "key\txyz\n", []mrtest.Option{mrtest.Reducers(2)}, `"key"`, "partition 3")
}

type tracer struct{ log *[]string }

func (tr tracer) Map(_ *mr.Context, _ int64, line string, emit mr.Emit[string, string]) error {
	*tr.log = append(*tr.log, "map "+line)
	switch line {
	case "error":
		return errors.New("refused")
	case "panic":
		panic("broken")
	}
	emit(line, "")
	return nil
}

func (tr tracer) Reduce(_ *mr.Context, key string, _ iter.Seq[string], emit mr.Emit[string, string]) error {
	*tr.log = append(*tr.log, "reduce "+key)
	emit(key, "")
	return nil
}

func (tr tracer) Cleanup(_ *mr.Context, emit mr.Emit[string, string]) error {
	*tr.log = append(*tr.log, "cleanup")
	emit("end", "")
	return nil
}

func TestLifeCycle(t *testing.T) {
	var log []string
	setup := func(*mr.Context) (tracer, error) {
		log = append(log, "setup")
		return tracer{&log}, nil
	}
	job := mr.New("trace", mr.MapWith(setup), mr.ReduceWith(setup))
	want := func(events string) {
		t.Helper()
		if got := strings.Join(log, ", "); got != events {
			t.Errorf("got  %s\nwant %s", got, events)
		}
		log = nil
	}
	mrtest.Run(t, job, mrtest.Text("a\n"), mrtest.Text("b\n")).Want("a\t\nb\t\nend\t\nend\t\n")
	want("setup, map a, cleanup, setup, map b, cleanup, setup, reduce a, reduce b, reduce end, cleanup")
	wantFailure(t, job, "a\nerror\nb\n", nil, "refused", "input-0", "offset 2")
	want("setup, map a, map error, cleanup")
	wantFailure(t, job, "abc\npanic\n", nil, "panic: broken", "tracer.Map", "input-0", "offset 4")
	want("setup, map abc, map panic, cleanup")
}

func TestContext(t *testing.T) {
	describe := func(ctx *mr.Context, _ int64, _ []byte, emit mr.Emit[string, string]) error {
		side, err := os.ReadFile(ctx.File("side"))
		limit, paramErr := mr.Param[uint8](ctx, "limit")
		ctx.Counter("mine", "calls").Add(2)
		emit(fmt.Sprint(string(side), " ", limit, " ", ctx.Conf()["limit"]), fmt.Sprint(
			strings.HasSuffix(ctx.Split().Path, "/x.txt"), ctx.Split().Length, strings.HasSuffix(ctx.AttemptID(), "_m_000000_0")))
		return errors.Join(err, paramErr)
	}
	job := mr.New("context", mr.Map(describe), nil).Set("limit", "1")
	result := mrtest.Run(t, job, mrtest.File("x.txt", "line\n"), mrtest.SideFile("side", "table"), mrtest.Set("limit", "7"))
	result.Want("table 7 7\ttrue 5 true\n")
	if calls := result.Counter("mine", "calls"); calls != 2 {
		t.Errorf("the counter is %d", calls)
	}
	wantFailure(t, job, "x", []mrtest.Option{mrtest.Set("limit", "300")}, `limit is "300"`, "out of range")
}

type reading struct {
	Station string
	Degrees float64 `mr:"desc"`
}

func parseReading(_ *mr.Context, station, degrees string, emit mr.Emit[reading, string]) error {
	value, err := strconv.ParseFloat(degrees, 64)
	emit(reading{station, value}, degrees)
	return err
}

func listKeys(_ *mr.Context, first reading, readings iter.Seq2[reading, string], emit mr.Emit[string, string]) error {
	var all []float64
	for key := range readings {
		all = append(all, key.Degrees)
	}
	emit(first.Station, fmt.Sprint(all))
	return nil
}

func TestSecondarySort(t *testing.T) {
	job := mr.New("warmest", mr.Map(parseReading).From(format.KeyValueLines), mr.ReducePairs(listKeys))
	sameStation := func(a, b reading) bool { return a.Station == b.Station }
	input := mrtest.Text("b\t1\na\t-3\nab\t0\na\t10\nb\t2\na\t2.5\n")
	for _, grouped := range []mr.Runnable{
		job.GroupBy("Station"),
		job.GroupBy("Station").TotalOrder().Reducers(5),
		job.GroupWhen(sameStation),
		job.GroupWhen(sameStation).TotalOrder().Reducers(5),
	} {
		mrtest.Run(t, grouped, input).Want("a\t[10 2.5 -3]\nab\t[0]\nb\t[2 1]\n")
	}
	wantFailure(t, job.GroupWhen(sameStation).Reducers(2), "", nil, "needs Partition or TotalOrder")
	wantFailure(t, job.GroupBy("Degrees"), "", nil, "GroupBy", "Station, Degrees")
}

func TestComparators(t *testing.T) {
	job, input := mr.New("order", pairs, mr.Reduce(join[string])), mrtest.Text("bb\t1\nc\t2\naa\t3\nccc\t4\n")
	mrtest.Run(t, job.SortBy(func(a, b string) int { return cmp.Compare(len(a), len(b)) }), input).
		Want("c\t2\nbb\t1,3\nccc\t4\n")
	mrtest.Run(t, job.SortByBytes(func(a, b []byte) int { return bytes.Compare(b, a) }).TotalOrder().Reducers(3), input).
		Want("ccc\t4\nc\t2\nbb\t1\naa\t3\n")
}

func TestComparatorThatIsNeverEqualLosesNothing(t *testing.T) {
	neverEqual := func(a, b string) int {
		if a > b {
			return -1
		}
		return 1
	}
	var input strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&input, "%d\t\n", i%5)
	}
	var want string
	for key := 4; key >= 0; key-- {
		want += strings.Repeat(fmt.Sprintf("%d\t\n", key), 1000)
	}
	job := mr.New("never", pairs, nil).SortBy(neverEqual).TotalOrder().Reducers(3)
	mrtest.Run(t, job, mrtest.Text(input.String()), splitSize(4000)).Want(want)
}

type reversed struct{}

func (reversed) Append(dst []byte, text string) ([]byte, error) {
	dst = append(dst, text...)
	slices.Reverse(dst[len(dst)-len(text):])
	return dst, nil
}

func (r reversed) Decode(data []byte) (string, error) {
	data, err := r.Append(nil, string(data))
	return string(data), err
}

func TestCodecsOfTheUsersOwn(t *testing.T) {
	job := mr.New("rhymes", pairs, nil).KeyCodec(reversed{}).ValueCodec(reversed{})
	mrtest.Run(t, job, mrtest.Text("az\tone\nza\ttwo\n")).Want("za\ttwo\naz\tone\n")
}

func TestValuesResumeAndCanBeMarked(t *testing.T) {
	crossRest := func(ctx *mr.Context, key string, values iter.Seq[string], emit mr.Emit[string, int]) error {
		for range values {
			break
		}
		rest, total := mr.Mark(ctx, values), 0
		for outer := range rest {
			for inner := range rest {
				total += len(outer) + len(inner)
			}
		}
		emit(key, total)
		return nil
	}
	// With 1 MB to sort in, 64 kB of values stay in memory.
	input := "a\tskipped\na\tx\na\tyy\n" + strings.Repeat("b\t"+strings.Repeat("v", 1000)+"\n", 201)
	mrtest.Run(t, mr.New("mark", pairs, mr.Reduce(crossRest)), mrtest.Text(input), sortMB(1)).Want("a\t12\nb\t80000000\n")
}

func TestStringsAreTheCallersToKeep(t *testing.T) {
	keepAll := func(_ *mr.Context, groups iter.Seq2[string, iter.Seq[string]], emit mr.Emit[string, string]) error {
		var kept [][2]string
		for key, values := range groups {
			for value := range values {
				kept = append(kept, [2]string{key, value})
			}
		}
		for _, record := range kept {
			emit(record[0], record[1])
		}
		return nil
	}
	var input strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&input, "%09d\tvalue %d\n", i, i)
	}
	mrtest.Run(t, mr.New("keep", pairs, mr.ReduceAll(keepAll)), mrtest.Text(input.String())).Want(input.String())
}

func TestCombinerThatChangesKeysIsNamed(t *testing.T) {
	upper := func(ctx *mr.Context, key string, values iter.Seq[string], emit mr.Emit[string, string]) error {
		return join(ctx, strings.ToUpper(key), values, emit)
	}
	wantFailure(t, mr.New("upper", pairs, nil).Combine(upper), "a\t1\n", nil, `the combiner changed the key "a" to "A"`)
}

func TestCombineAllKeepsEqualKeysTogetherOrFails(t *testing.T) {
	rekeyed := func(change func(string) string) mr.Job[string, string] {
		return mr.New("rekey", pairs, mr.Reduce(join[string])).Reducers(2).CombineAll(
			func(ctx *mr.Context, groups iter.Seq2[string, iter.Seq[string]], emit mr.Emit[string, string]) error {
				for key, values := range groups {
					for value := range values {
						emit(change(key), value)
					}
				}
				return nil
			})
	}
	const input = "a\t1\nb\t2\nA\t3\nB\t4\nb\t5\n"
	byLength := func(key, _ string, reducers int) int { return len(key) % reducers }
	toOneKey, unchanged := rekeyed(func(string) string { return "zz" }), rekeyed(strings.Clone)

	wantFailure(t, toOneKey, input, nil, "the combiner changed a key", `"zz"`)
	wantFailure(t, toOneKey.TotalOrder(), input, nil, "the combiner changed a key", `"zz"`)
	wantFailure(t, toOneKey.Partition(byLength), input, nil, `for reducer 1 it made the key "zz", which belongs to reducer 0`)
	mrtest.Run(t, toOneKey.Reducers(1), mrtest.Text(input)).Want("zz\t3,4,1,2,5\n")
	mrtest.Run(t, rekeyed(strings.ToLower).Partition(byLength), mrtest.Text(input)).Want("a\t3,1\nb\t4,2,5\n")

	// With a merge factor of 2, the reducers combine too.
	narrow := []mrtest.Option{
		mrtest.Text(input), mrtest.Text(input), mrtest.Text(input),
		mrtest.Set("mapreduce.task.io.sort.factor", "2"), mrtest.Set("mapreduce.input.fileinputformat.split.maxsize", "20"),
	}
	for _, job := range []mr.Job[string, string]{unchanged, unchanged.TotalOrder(), unchanged.Partition(byLength)} {
		if got := mrtest.Run(t, job, narrow...).Counter(counters.ReduceOutputRecords.Group, counters.ReduceOutputRecords.Name); got != 4 {
			t.Errorf("%d groups were reduced, want 4", got)
		}
	}
}

func TestDefinitionsThatCannotRunAreExplained(t *testing.T) {
	emitAny := mr.Map(func(_ *mr.Context, _ int64, line string, emit mr.Emit[string, any]) error {
		emit(line, 1)
		return nil
	})
	wantFailure(t, mr.New("j", emitAny, nil), "", nil, "interface {} has no encoding")
	wantFailure(t, mr.New("j", mr.Map(parseReading), nil), "", nil, "takes (string, string)", "From")
	wantFailure(t, mr.New("j", mr.Inputs(pairs, pairs), nil), "", nil, "Named")
	wantFailure(t, mr.New("j", pairs.Named("left"), nil), "", nil, "j takes -I left=PATH")
	wantFailure(t, mr.Pipeline("p", mr.New("one", pairs, nil), mr.New("two", emitAny, nil)), "", nil,
		"takes (int64, string), but the step one emits (string, string)")
}

func TestLimits(t *testing.T) {
	job := func(each func(*mr.Context, mr.Emit[string, string])) mr.Runnable {
		return mr.New("limits", mr.Map(func(ctx *mr.Context, _ int64, _ string, emit mr.Emit[string, string]) error {
			each(ctx, emit)
			return nil
		}), nil)
	}
	wantFailure(t, job(func(_ *mr.Context, emit mr.Emit[string, string]) { emit("k", strings.Repeat("v", 100)) }),
		"x", []mrtest.Option{mrtest.Set("weft.record.max-bytes", "100")}, "101 bytes", "weft.record.max-bytes")
	wantFailure(t, job(func(ctx *mr.Context, _ mr.Emit[string, string]) {
		for i := range 1001 {
			ctx.Counter("g", strconv.Itoa(i)).Add(1)
		}
	}), "x", nil, "limit of 1000 counters")
}

func TestWordsAgreesWithFields(t *testing.T) {
	random := newRandom(1)
	alphabet := []byte("ab \t\n\v\f\r\x08\x0e\x1f!\x00\x89\xa0\x85")
	for length := range 3000 {
		text := make([]byte, length%200)
		for i := range text {
			text[i] = alphabet[random.IntN(2+length%(len(alphabet)-1))]
		}
		want := bytes.FieldsFunc(text, func(r rune) bool { return r == ' ' || (r >= '\t' && r <= '\r') })
		if got := slices.Collect(mr.Words(text)); !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("Words(%q) = %q", text, got)
		}
	}
}

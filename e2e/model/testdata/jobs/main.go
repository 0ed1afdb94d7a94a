// Jobs is all the jobs of the model's cases in one binary. -D job=NAME picks one.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

var (
	pairs = mr.Read(format.KeyValueLines)
	count = mr.New("count", mr.Map(words), mr.Reduce(sum))
)

var jobs = map[string]mr.Runnable{
	"identity":  mr.New("identity", mr.Read(format.Lines), nil),
	"pairs":     mr.New("pairs", pairs, nil),
	"combine":   count.Combine(sum),
	"fold":      count.Fold(mr.Sum),
	"total":     count.TotalOrder(),
	"rekey":     count.Combine(rekey),
	"partition": mr.New("partition", pairs, nil).Partition(func(_, value string, _ int) int { return number(value) }),
	"lifecycle": mr.New("lifecycle", mr.MapWith(newTracer), mr.ReduceWith(newTracer)),
	"context":   mr.New("context", mr.MapAll(describe), nil).Set("colour", "red").Set("size", "1"),
	"secondary": mr.New("secondary", mr.Map(parseReading), mr.ReducePairs(listReadings)).GroupBy("Station"),
	"typed": mr.New("typed", pairs, mr.Reduce(join)).
		SortBy(func(a, b string) int { return cmp.Compare(b, a) }).
		GroupWhen(func(first, key string) bool { return first[0] == key[0] }),
	"raw": mr.New("raw", pairs, nil).KeyCodec(reversed{}).ValueCodec(reversed{}).
		SortByBytes(func(a, b []byte) int { return cmp.Compare(a[0], b[0]) }),
	"mark":     mr.New("mark", pairs, mr.Reduce(readTwice)),
	"flaky":    mr.New("flaky", mr.MapAll(flakyMap), mr.Reduce(flakyReduce)),
	"hold":     mr.New("hold", mr.MapAll(holdingMap), mr.ReduceAll(holdingReduce)),
	"pipeline": mr.Pipeline("pipeline", count.Fold(mr.Sum), mr.New("invert", mr.Map(invert), mr.Reduce(join)).TotalOrder()),
	"custom":   mr.New("custom", mr.Read[int, int](squares{}), mr.Write[int, int](brackets{})),
	"route":    routeJob,
	"write":    writeJob,
	"read":     readJob,
	"plain":    plainJob,
}

func main() {
	mr.Main(mr.Configured("jobs", func(conf map[string]string) (mr.Runnable, error) { return jobs[conf["job"]], nil }))
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func words(ctx *mr.Context, _ int64, line string, emit mr.Emit[string, int]) error {
	if line == "BAD" {
		return ctx.Skip(line, errors.New("unfit"))
	}
	for word := range strings.FieldsSeq(line) {
		emit(word, 1)
	}
	return nil
}

func sum(_ *mr.Context, word string, counts iter.Seq[int], emit mr.Emit[string, int]) error {
	total := 0
	for n := range counts {
		total += n
	}
	emit(word, total)
	return nil
}

func rekey(ctx *mr.Context, word string, counts iter.Seq[int], emit mr.Emit[string, int]) error {
	return sum(ctx, word+"!", counts, emit)
}

func join(_ *mr.Context, key string, values iter.Seq[string], emit mr.Emit[string, string]) error {
	emit(key, strings.Join(slices.Collect(values), ","))
	return nil
}

func invert(ctx *mr.Context, word string, n int, emit mr.Emit[string, string]) error {
	if word == ctx.Conf()["refuse"] {
		return mr.Permanent(errors.New("refusing " + word))
	}
	emit(strconv.Itoa(n), word)
	return nil
}

// tracer emits the calls that it got when it is cleaned up.
type tracer struct{ calls []string }

func newTracer(*mr.Context) (*tracer, error) { return &tracer{[]string{"setup"}}, nil }

func (t *tracer) Map(_ *mr.Context, _ int64, line string, _ mr.Emit[string, string]) error {
	if t.calls = append(t.calls, line); line == "fail" {
		return mr.Permanent(errors.New("told to fail"))
	}
	return nil
}

func (t *tracer) Reduce(_ *mr.Context, _ string, values iter.Seq[string], _ mr.Emit[string, string]) error {
	t.calls = append(t.calls, fmt.Sprintf("%q", slices.Collect(values)))
	return nil
}

func (t *tracer) Cleanup(_ *mr.Context, emit mr.Emit[string, string]) error {
	if slices.Contains(t.calls, "fail") {
		return errors.New("cleaned up after it")
	}
	emit("calls", strings.Join(t.calls, " "))
	return nil
}

func describe(ctx *mr.Context, _ iter.Seq2[int64, string], emit mr.Emit[string, string]) error {
	size, sizeErr := mr.Param[int](ctx, "size")
	file, fileErr := os.ReadFile(ctx.File("side"))
	member, memberErr := os.ReadFile(filepath.Join(ctx.File("tree"), "dir", "member"))
	ctx.Counter("own", "mappers").Add(1)
	ctx.SetStatus("described")
	emit("attempt", fmt.Sprint(ctx.AttemptID() == "attempt"+strings.TrimPrefix(ctx.JobID(), "job")+"_m_000000_0"))
	emit("split", fmt.Sprintf("%s %d+%d", filepath.Base(ctx.Split().Path), ctx.Split().Start, ctx.Split().Length))
	emit("given", fmt.Sprintf("%s %d %s %s %s", ctx.Conf()["colour"], size, file, member, os.Getenv("GREETING")))
	return errors.Join(sizeErr, fileErr, memberErr)
}

type reading struct {
	Station string
	Degrees int `mr:"desc"`
}

func parseReading(_ *mr.Context, _ int64, line string, emit mr.Emit[reading, mr.None]) error {
	station, degrees, _ := strings.Cut(line, " ")
	emit(reading{station, number(degrees)}, mr.None{})
	return nil
}

func listReadings(_ *mr.Context, first reading, readings iter.Seq2[reading, mr.None], emit mr.Emit[string, []int]) error {
	var degrees []int
	for r := range readings {
		degrees = append(degrees, r.Degrees)
	}
	emit(first.Station, degrees)
	return nil
}

// reversed stores text backwards.
type reversed struct{}

func (reversed) Append(dst []byte, text string) ([]byte, error) {
	dst = append(dst, text...)
	slices.Reverse(dst[len(dst)-len(text):])
	return dst, nil
}

func (r reversed) Decode(data []byte) (string, error) {
	text, err := r.Append(nil, string(data))
	return string(text), err
}

func readTwice(ctx *mr.Context, key string, values iter.Seq[string], emit mr.Emit[string, int]) error {
	marked := mr.Mark(ctx, values)
	for range 2 {
		total := 0
		for value := range marked {
			total += number(value)
		}
		emit(key, total)
	}
	return nil
}

// failEarly fails each task's first two attempts.
func failEarly(ctx *mr.Context) error {
	ctx.Counter("own", "winners").Add(1)
	if id := ctx.AttemptID(); strings.HasSuffix(id, "_0") || strings.HasSuffix(id, "_1") {
		return errors.New("too early")
	}
	return nil
}

func flakyMap(ctx *mr.Context, _ iter.Seq2[int64, string], emit mr.Emit[string, int]) error {
	emit("once", 1)
	return failEarly(ctx)
}

func flakyReduce(ctx *mr.Context, word string, counts iter.Seq[int], emit mr.Emit[string, int]) error {
	return errors.Join(sum(ctx, word, counts, emit), failEarly(ctx))
}

// hold, at the place that the parameter "at" names, makes the file that "gate"
// names and waits until that is gone.
func hold(ctx *mr.Context, place string) error {
	gate := ctx.Conf()["gate"]
	if ctx.Conf()["at"] != place {
		return nil
	}
	if err := os.WriteFile(gate, nil, 0o666); err != nil {
		return err
	}
	for ctx.Err() == nil {
		if _, err := os.Stat(gate); err != nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

func holdingMap(ctx *mr.Context, _ iter.Seq2[int64, string], _ mr.Emit[string, string]) error {
	return hold(ctx, filepath.Base(ctx.Split().Path))
}

func holdingReduce(ctx *mr.Context, _ iter.Seq2[string, iter.Seq[string]], _ mr.Emit[string, string]) error {
	return hold(ctx, "reduce")
}

//go:build oracle

package oracle

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

func TestWordCount(t *testing.T) {
	d := newDice(1)
	text := func(words int) string {
		return repeat(words, func() string { return d.word() + d.pick(" ", " ", "  ", "\t", "\f", "\n", "\r\n") })
	}
	input := files{"large": text(60_000), "small": text(10), "empty": "", "unended": "last words"}
	job := twins{hadoop: "wordcount", weft: builtinJob("wordcount"), combines: true}
	for _, count := range []int{1, 7} {
		job.agree(t, input, conf{reducers: count, splitSize: 100_003})
	}
	t.Run("empty parts and another separator", func(t *testing.T) {
		job.agree(t, files{"few": "to be or not"}, conf{reducers: 6, "mapreduce.output.textoutputformat.separator": "→"})
	})
}

func TestKeysReachTheSameReducersInTheSameOrder(t *testing.T) {
	t.Run("Text", text.tally)
	t.Run("IntWritable", ints.tally)
	t.Run("LongWritable", longs.tally)
}

func (w writable[T]) tally(t *testing.T) {
	d := newDice(2)
	job := mr.New("tally", mr.Map(func(_ *mr.Context, _ int64, line string, emit mr.Emit[T, int]) error {
		emit(w.parse(line), 1)
		return nil
	}), mr.Reduce(func(_ *mr.Context, key T, ones iter.Seq[int], emit mr.Emit[T, int]) error {
		emit(key, len(slices.Collect(ones)))
		return nil
	}))
	input := files{"keys": repeat(5000, func() string { return w.draw(d) + "\n" })}
	twins{hadoop: "tally", weft: job}.agree(t, input, conf{"key": w.class, reducers: 7, splitSize: 30_011})
}

type traffic struct{ Up, Down, Total int64 }

func parseCall(line string) (phone string, call traffic, err error) {
	_, err = fmt.Sscan(line, &phone, &call.Up, &call.Down)
	call.Total = call.Up + call.Down
	return phone, call, err
}

// calls has many equal totals. Hadoop leaves the order of equal keys to chance,
// so the traffic decides the number, and lines with equal keys are alike.
func calls() files {
	d := newDice(3)
	return files{"calls": repeat(4000, func() string {
		up, down := d.IntN(40), d.IntN(40)
		return fmt.Sprintf("%d%04d %d %d\n", 134+(up+3*down)%7, up*down%50, up, down)
	})}
}

func TestPhoneTrafficSums(t *testing.T) {
	job := mr.New("sum", mr.Map(func(_ *mr.Context, _ int64, line string, emit mr.Emit[string, traffic]) error {
		phone, call, err := parseCall(line)
		emit(phone, call)
		return err
	}), nil).Fold(func(a, b traffic) traffic { return traffic{a.Up + b.Up, a.Down + b.Down, a.Total + b.Total} })
	twins{hadoop: "phone-sum", weft: job, combines: true}.agree(t, calls(), conf{reducers: 3, splitSize: 20_011})
}

func TestPhoneTrafficRanksByAComparatorThatIsNeverEqual(t *testing.T) {
	byTraffic := mr.Map(func(_ *mr.Context, _ int64, line string, emit mr.Emit[traffic, string]) error {
		phone, call, err := parseCall(line)
		emit(call, phone)
		return err
	})
	phoneFirst := mr.Reduce(func(_ *mr.Context, call traffic, phones iter.Seq[string], emit mr.Emit[string, traffic]) error {
		for phone := range phones {
			emit(phone, call)
		}
		return nil
	})
	job := mr.New("rank", byTraffic, phoneFirst).SortBy(func(a, b traffic) int {
		if a.Total > b.Total || a.Total == b.Total && a.Down > b.Down {
			return -1
		}
		return 1
	}).Partition(func(_ traffic, phone string, reducers int) int {
		if known := slices.Index([]string{"136", "137", "138", "139"}, phone[:3]); known >= 0 {
			return known
		}
		return reducers - 1
	})
	twins{hadoop: "phone-rank", weft: job}.agree(t, calls(), conf{reducers: 5, splitSize: 20_011})
}

type ranked struct {
	Name string
	Rank int64 `mr:"desc"`
}

func byName(key ranked, _ string, reducers int) int { return len(key.Name) % reducers }

var measures = mr.Map(func(_ *mr.Context, _ int64, line string, emit mr.Emit[ranked, string]) error {
	name, number, _ := strings.Cut(line, " ")
	emit(ranked{name, longs.parse(number)}, "")
	return nil
})

func (d dice) measures(n int) string {
	return repeat(n, func() string { return fmt.Sprintln(d.word(), d.IntN(600)-300) })
}

func TestSecondarySort(t *testing.T) {
	topFive := mr.ReducePairs(func(_ *mr.Context, first ranked, pairs iter.Seq2[ranked, string], emit mr.Emit[string, []int64]) error {
		var ranks []int64
		for key := range pairs {
			if ranks = append(ranks, key.Rank); len(ranks) == 5 {
				break
			}
		}
		emit(first.Name, ranks)
		return nil
	})
	job := mr.New("warmest", measures, topFive).GroupBy("Name").Partition(byName)
	twins{hadoop: "warmest", weft: job}.agree(t, files{"readings": newDice(4).measures(20_000)}, conf{reducers: 3, splitSize: 50_021})
}

func TestJoin(t *testing.T) {
	const customerRank = math.MaxInt64
	orphans := counters.Key{Group: "join", Name: "orphans"}
	customers := mr.Map(func(_ *mr.Context, name, city string, emit mr.Emit[ranked, string]) error {
		emit(ranked{name, customerRank}, city)
		return nil
	}).From(format.KeyValueLines)
	join := mr.ReducePairs(func(ctx *mr.Context, first ranked, pairs iter.Seq2[ranked, string], emit mr.Emit[string, string]) error {
		var city string
		for key, value := range pairs {
			switch {
			case key.Rank == customerRank:
				city = value
			case first.Rank != customerRank:
				ctx.Counter(orphans.Group, orphans.Name).Add(1)
			default:
				emit(key.Name, fmt.Sprint(city, "\t", key.Rank))
			}
		}
		return nil
	})
	job := mr.New("join", mr.Inputs(customers.Named("customers"), measures.Named("orders")), join).GroupBy("Name").Partition(byName)

	d := newDice(5)
	input := files{"orders/may": d.measures(3000), "orders/june": d.measures(3000), "customers/all": repeat(1000, func() string {
		name := d.word()
		return name + "\tcity of " + name + "\n"
	})}
	twins{hadoop: "join", weft: job, counts: []counters.Key{orphans}}.agree(t, input, conf{reducers: 3, splitSize: 20_011})
}

func TestNamedOutputs(t *testing.T) {
	long, once := mr.NamedOutput("long", format.Text[int64, string]()), mr.NamedOutput("once", format.Text[string, mr.None]())
	job := mr.New("named", mr.Map(func(ctx *mr.Context, offset int64, word string, emit mr.Emit[string, int]) error {
		if len(word) > 8 {
			long.Write(ctx, offset, word)
		} else {
			emit(word, 1)
		}
		return nil
	}), mr.Reduce(func(ctx *mr.Context, word string, ones iter.Seq[int], emit mr.Emit[string, int]) error {
		if count := len(slices.Collect(ones)); count == 1 {
			once.WriteIn(ctx, fmt.Sprint("bytes=", len(word)), word, mr.None{})
		} else {
			emit(word, count)
		}
		return nil
	}))
	d := newDice(6)
	words := repeat(3000, func() string { return d.word() + "\n" })
	twins{hadoop: "named-outputs", weft: job}.agree(t, files{"words": words}, conf{reducers: 3, splitSize: sizeFor(3, words)})
}

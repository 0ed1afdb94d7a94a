package streaming

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weftmr/weft/mrruntime/mr"
)

// An aggregator sums up the values of one key for the reducer `aggregate`.
type aggregator interface {
	add(value []byte) error
	// partial writes values that stand for all that were added.
	partial(write func(value []byte))
	report() []byte
}

// aggregators are by the TYPE in a mapper's lines of "TYPE:id<TAB>value".
var aggregators = map[string]func() aggregator{
	"LongValueSum":   func() aggregator { return longs(func(a, b int64) int64 { return a + b }) },
	"LongValueMax":   func() aggregator { return longs(func(a, b int64) int64 { return max(a, b) }) },
	"LongValueMin":   func() aggregator { return longs(func(a, b int64) int64 { return min(a, b) }) },
	"StringValueMax": func() aggregator { return texts(func(a, b string) string { return max(a, b) }) },
	"StringValueMin": func() aggregator { return texts(func(a, b string) string { return min(a, b) }) },
	"DoubleValueSum": doubleSum,
	"UniqValueCount": func() aggregator { return distinct{} },
	"ValueHistogram": func() aggregator { return histogram{} },
}

func combineAggregate(key []byte, values iter.Seq[[]byte], write func(value []byte)) error {
	a, _, err := aggregateAll(key, values)
	if err == nil {
		a.partial(write)
	}
	return err
}

func reduceAggregate(key []byte, values iter.Seq[[]byte], emit emitter) error {
	a, id, err := aggregateAll(key, values)
	if err == nil {
		emit(id, a.report())
	}
	return err
}

func aggregateAll(key []byte, values iter.Seq[[]byte]) (_ aggregator, id []byte, _ error) {
	kind, id, found := bytes.Cut(key, []byte(":"))
	start := aggregators[string(kind)]
	if start == nil || !found {
		return nil, nil, mr.Permanent(fmt.Errorf("the mapper wrote the key %.200q, but aggregate needs TYPE:id, with one of the types %s",
			key, strings.Join(slices.Sorted(maps.Keys(aggregators)), ", ")))
	}
	a := start()
	for value := range values {
		if a.add(value) != nil {
			return nil, nil, mr.Permanent(fmt.Errorf("the mapper wrote %.200q for the key %.200q, but %s needs a number", value, key, kind))
		}
	}
	return a, id, nil
}

// folded is an aggregator whose result is a value like those that it is given.
type folded[T any] struct {
	parse   func([]byte) (T, error)
	fold    func(a, b T) T
	append  appender[T]
	total   T
	started bool
}

func longs(fold func(a, b int64) int64) aggregator {
	return &folded[int64]{fold: fold, append: appendLong, parse: parseLong}
}

func parseLong(text []byte) (int64, error) { return strconv.ParseInt(string(text), 10, 64) }

func texts(fold func(a, b string) string) aggregator {
	return &folded[string]{fold: fold, append: appendRaw[string], parse: func(text []byte) (string, error) { return string(text), nil }}
}

func doubleSum() aggregator {
	return &folded[float64]{
		started: true, // from 0.0, which turns a sum of -0.0 into 0.0
		fold:    mr.Sum[float64],
		append:  func(dst []byte, f float64) []byte { return appendFloat(dst, f, 64) },
		parse:   func(text []byte) (float64, error) { return strconv.ParseFloat(string(bytes.TrimSpace(text)), 64) },
	}
}

func (f *folded[T]) add(text []byte) error {
	value, err := f.parse(text)
	if f.started {
		value = f.fold(f.total, value)
	}
	f.total, f.started = value, true
	return err
}

func (f *folded[T]) partial(write func([]byte)) { write(f.report()) }

func (f *folded[T]) report() []byte { return f.append(nil, f.total) }

type distinct map[string]bool

func (d distinct) add(value []byte) error {
	if !d[string(value)] {
		d[string(value)] = true
	}
	return nil
}

func (d distinct) partial(write func([]byte)) {
	for _, value := range slices.Sorted(maps.Keys(d)) {
		write([]byte(value))
	}
}

func (d distinct) report() []byte { return fmt.Append(nil, len(d)) }

// histogram takes values, each of which may end in a tab and a count.
type histogram map[string]int64

func (h histogram) add(value []byte) (err error) {
	count := int64(1)
	if tab := bytes.LastIndexByte(value, '\t'); tab >= 0 {
		count, err = parseLong(value[tab+1:])
		value = value[:tab]
	}
	h[string(value)] += count
	return err
}

func (h histogram) partial(write func([]byte)) {
	for _, value := range slices.Sorted(maps.Keys(h)) {
		write(fmt.Appendf(nil, "%s\t%d", value, h[value]))
	}
}

// report gives the number of values, then the least, median, greatest, mean and
// standard deviation of their counts.
func (h histogram) report() []byte {
	counts := slices.Sorted(maps.Values(h))
	var sum int64
	for _, count := range counts {
		sum += count
	}
	mean, squares := float64(sum)/float64(len(counts)), 0.0
	for _, count := range counts {
		off := float64(count) - mean
		squares += float64(off * off) // the conversion forbids fusing, which Java does not do
	}
	return fmt.Appendf(nil, "%d\t%d\t%d\t%d\t%s\t%s", len(counts), counts[0], counts[len(counts)/2], counts[len(counts)-1],
		appendFloat(nil, mean, 64), appendFloat(nil, math.Sqrt(squares/float64(len(counts))), 64))
}

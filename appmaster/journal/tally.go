package journal

import (
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
)

// jobCounters is indexed by mrpb.TaskType.
var jobCounters = [2]struct{ launched, failed, killed, millis counters.Key }{
	{counters.LaunchedMaps, counters.FailedMaps, counters.KilledMaps, counters.MillisMaps},
	{counters.LaunchedReduces, counters.FailedReduces, counters.KilledReduces, counters.MillisReduces},
}

// tally sums counters, and numbers their names so that each of a great many
// attempts can keep its own in a few bytes.
type tally struct {
	numbers map[counters.Key]int
	columns []column
}

type column struct {
	key counters.Key
	sum int64
	// terms is how many counts are in the sum. With none, the counter is absent.
	terms int64
}

type count struct {
	column int
	value  int64
}

func (t *tally) number(key counters.Key) int {
	number, known := t.numbers[key]
	if !known {
		if t.numbers == nil {
			t.numbers = map[counters.Key]int{}
		}
		number = len(t.columns)
		t.numbers[key] = number
		t.columns = append(t.columns, column{key: key})
	}
	return number
}

func (t *tally) pack(snapshot []*mrpb.Counter) []count {
	counts := make([]count, len(snapshot))
	for i, counter := range snapshot {
		counts[i] = count{t.number(counters.Key{Group: counter.Group, Name: counter.Name}), counter.Value}
	}
	return counts
}

func (t *tally) unpack(counts []count) []*mrpb.Counter {
	snapshot := make([]*mrpb.Counter, len(counts))
	for i, c := range counts {
		key := t.columns[c.column].key
		snapshot[i] = &mrpb.Counter{Group: key.Group, Name: key.Name, Value: c.value}
	}
	return snapshot
}

// add puts counts into the sums, or with a sign of -1 takes them out.
func (t *tally) add(counts []count, sign int64) {
	for _, c := range counts {
		t.columns[c.column].sum += sign * c.value
		t.columns[c.column].terms += sign
	}
}

func (t *tally) increase(key counters.Key, n int64) { t.add([]count{{t.number(key), n}}, +1) }

func (t *tally) addTo(set *counters.Set) {
	for _, c := range t.columns {
		if c.terms > 0 {
			set.Get(c.key).Add(c.sum)
		}
	}
}

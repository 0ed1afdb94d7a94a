// Comparator orders events by amount, largest first, and then by time.
package main

import (
	"cmp"

	"github.com/weftmr/weft/bench/jobs/event"
	"github.com/weftmr/weft/mrruntime/mr"
)

type key struct{ Amount, Time int64 }

func main() { mr.Main(mr.New("comparator", mr.Map(items), nil).SortBy(largestFirst).Reducers(2)) }

func items(_ *mr.Context, _ int64, line []byte, emit mr.Emit[key, []byte]) error {
	e, err := event.Parse(line)
	emit(key{e.Amount, e.Time}, e.Item)
	return err
}

func largestFirst(a, b key) int {
	if a.Amount != b.Amount {
		return cmp.Compare(b.Amount, a.Amount)
	}
	return cmp.Compare(a.Time, b.Time)
}

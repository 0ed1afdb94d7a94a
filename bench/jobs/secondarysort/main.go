// Secondarysort counts, for each user, the events whose amount is above that of the one before.
package main

import (
	"iter"
	"math"

	"github.com/weftmr/weft/bench/jobs/event"
	"github.com/weftmr/weft/mrruntime/mr"
)

type key struct{ User, Time int64 }

func main() {
	mr.Main(mr.New("secondarysort", mr.Map(amounts), mr.Reduce(countRises)).GroupBy("User").Reducers(mr.Auto))
}

func amounts(_ *mr.Context, _ int64, line []byte, emit mr.Emit[key, int64]) error {
	e, err := event.Parse(line)
	emit(key{e.User, e.Time}, e.Amount)
	return err
}

func countRises(_ *mr.Context, first key, amounts iter.Seq[int64], emit mr.Emit[int64, int64]) error {
	var rises, last int64 = 0, math.MaxInt64
	for amount := range amounts {
		if amount > last {
			rises++
		}
		last = amount
	}
	emit(first.User, rises)
	return nil
}

// Sessions cuts each user's clicks into visits wherever they pause for longer
// than the parameter "gap". The clicks arrive in order by secondary sort.
//
//	weft run ./examples/sessions -D gap=15m -i examples/sessions/testdata -o out
package main

import (
	"iter"
	"time"

	"github.com/weftmr/weft/mrruntime/format/csv"
	"github.com/weftmr/weft/mrruntime/mr"
)

// click is the row and also the key: keys sort by their fields in order.
type click struct {
	User string
	At   time.Time
}

type session struct {
	User       string
	Start, End time.Time
	Clicks     int
}

var job = mr.New("sessions",
	mr.Map(asKey).From(csv.Input[click]()),
	mr.ReducePairs(cut).To(csv.Output[session]()),
).GroupBy("User").Reducers(mr.Auto).Set("gap", "30m")

func main() { mr.Main(job) }

func asKey(_ *mr.Context, _ int64, c click, emit mr.Emit[click, mr.None]) error {
	emit(c, mr.None{})
	return nil
}

func cut(ctx *mr.Context, first click, clicks iter.Seq2[click, mr.None], emit mr.Emit[mr.None, session]) error {
	gap, err := mr.Param[time.Duration](ctx, "gap")
	if err != nil {
		return err
	}
	current := session{User: first.User, Start: first.At, End: first.At}
	for c := range clicks {
		if c.At.Sub(current.End) > gap {
			emit(mr.None{}, current)
			current = session{User: c.User, Start: c.At}
		}
		current.End = c.At
		current.Clicks++
	}
	emit(mr.None{}, current)
	return nil
}

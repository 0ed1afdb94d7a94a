// Sums adds up the amounts of each item. Few items occur twice.
package main

import (
	"github.com/weftmr/weft/bench/jobs/event"
	"github.com/weftmr/weft/mrruntime/mr"
)

func main() { mr.Main(mr.New("sums", mr.Map(amounts), nil).Fold(mr.Sum).Reducers(mr.Auto)) }

func amounts(_ *mr.Context, _ int64, line []byte, emit mr.Emit[[]byte, int64]) error {
	e, err := event.Parse(line)
	emit(e.Item, e.Amount)
	return err
}

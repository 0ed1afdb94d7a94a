// Gatedsort is the built-in sort with gates, at which a test can stop it in the
// middle of its work. The parameter "gates" names a directory. While that holds
// a file "plan", "map-N" or "reduce-N", whoever does that work creates
// NAME.reached and waits.
package main

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

func main() {
	mr.Main(mr.New("gatedsort", mr.Map(lineAsKey).From(format.RawLines), mr.Reduce(repeatKey)).TotalOrder())
}

func lineAsKey(ctx *mr.Context, _ int64, line []byte, emit mr.Emit[[]byte, mr.None]) error {
	emit(line, mr.None{})
	return passGate(ctx)
}

func repeatKey(ctx *mr.Context, line []byte, copies iter.Seq[mr.None], emit mr.Emit[[]byte, mr.None]) error {
	for range copies {
		emit(line, mr.None{})
	}
	return passGate(ctx)
}

const recordsBeforeGate = 100

// records is one attempt's count, since each has a process of its own.
var records int

func passGate(ctx *mr.Context) error {
	if records++; records != recordsBeforeGate {
		return nil
	}
	name := fmt.Sprint("reduce-", ctx.Task())
	if ctx.AttemptID() == "" {
		name = "plan"
	} else if ctx.IsMap() {
		name = fmt.Sprint("map-", ctx.Task())
	}
	gate := filepath.Join(ctx.Conf()["gates"], name)
	for _, err := os.Stat(gate); err == nil && ctx.Err() == nil; _, err = os.Stat(gate) {
		if err := os.WriteFile(gate+".reached", nil, 0o666); err != nil {
			return err
		}
		ctx.Progress()
		time.Sleep(10 * time.Millisecond)
	}
	return ctx.Err()
}

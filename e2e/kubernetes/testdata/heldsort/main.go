// Heldsort sorts lines, and holds each reducer in the middle of its work until
// the name in the parameter "gate" resolves. A test opens the gate by creating a
// Service, which every pod sees and no failure can fake.
package main

import (
	"iter"
	"net"
	"time"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

func main() {
	mr.Main(mr.New("heldsort", mr.Map(keyByLine).From(format.RawLines), mr.Reduce(writeLine)).TotalOrder())
}

func keyByLine(_ *mr.Context, _ int64, line []byte, emit mr.Emit[[]byte, int]) error {
	emit(line, 1)
	return nil
}

const keysBeforeGate = 100

// keys is one attempt's count, since each has a process of its own.
var keys int

func writeLine(ctx *mr.Context, line []byte, copies iter.Seq[int], emit mr.Emit[[]byte, mr.None]) error {
	if keys++; keys == keysBeforeGate {
		ctx.SetStatus("held")
		for gate := ctx.Conf()["gate"]; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if _, err := net.DefaultResolver.LookupHost(ctx, gate); err == nil {
				break
			}
			ctx.Progress()
		}
	}
	for range copies {
		emit(line, mr.None{})
	}
	return ctx.Err()
}

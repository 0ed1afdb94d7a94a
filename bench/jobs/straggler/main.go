// Straggler sorts lines. The first attempt at its first map is as slow as one
// on a sick machine, and any later attempt is not.
package main

import (
	"strings"
	"time"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

// A straggler reads at most 2 MB a second.
const bytesPerPause, pause = 20_000, 10 * time.Millisecond

func main() {
	mr.Main(mr.New("straggler", mr.Map(lineAsKey).From(format.RawLines), nil).TotalOrder().Reducers(mr.Auto))
}

// sincePause is one attempt's, since each has a process of its own.
var sincePause int

func lineAsKey(ctx *mr.Context, _ int64, line []byte, emit mr.Emit[[]byte, mr.None]) error {
	emit(line, mr.None{})
	if sincePause += len(line); sincePause >= bytesPerPause {
		if sincePause = 0; strings.HasSuffix(ctx.AttemptID(), "_m_000000_0") {
			time.Sleep(pause)
		}
	}
	return nil
}

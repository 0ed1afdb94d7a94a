package builtin

import (
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

var sortJob = mr.New("sort", mr.Map(lineAsKey).From(format.RawLines), nil).TotalOrder().Reducers(mr.Auto)

func lineAsKey(_ *mr.Context, _ int64, line []byte, emit mr.Emit[[]byte, mr.None]) error {
	emit(line, mr.None{})
	return nil
}

package mr

import (
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/task"
)

// Generic code is compiled in the job's own package. There the compiler can
// inline a function of the runtime's other packages only if this package has
// inlined it too, so the loops over records are compiled here once. Without
// this, word count is a fifth slower.
var (
	_ task.Code           = (*step[[]byte, int64])(nil)
	_ Sink[[]byte, int64] = Reduction[[]byte, int64, []byte, int64]{}
	_                     = Read[[]byte, int64]
	_                     = Write[[]byte, int64]
	_                     = format.Text[[]byte, int64]
)

package input

import (
	"context"

	"github.com/weftmr/weft/mrruntime/format"
)

// opensAhead is enough to hide the round trips to S3.
const opensAhead = 16

// Ahead opens ranges before they are wanted, for a reader that takes only the
// start of each. It is for one goroutine.
type Ahead struct {
	ctx     context.Context
	waiting []format.Range
	opening []*opening
}

type opening struct {
	format.Range
	// file and err are set once done is closed.
	done chan struct{}
	file *File
	err  error
}

// OpenAhead expects the ranges to be opened in this order. It must be closed.
func OpenAhead(ctx context.Context, ranges []format.Range) *Ahead {
	return &Ahead{ctx: ctx, waiting: ranges}
}

// Open is the package's Open. Any range may be asked for, but only the next one expected is ready.
func (a *Ahead) Open(r format.Range) (*File, error) {
	for len(a.waiting) > 0 && len(a.opening) < opensAhead {
		next := &opening{Range: a.waiting[0], done: make(chan struct{})}
		a.waiting, a.opening = a.waiting[1:], append(a.opening, next)
		go next.open(a.ctx)
	}
	if len(a.opening) == 0 || a.opening[0].Path != r.Path || a.opening[0].Start != r.Start {
		return Open(a.ctx, r)
	}
	first := a.opening[0]
	a.opening = a.opening[1:]
	<-first.done
	return first.file, first.err
}

func (o *opening) open(ctx context.Context) {
	defer close(o.done)
	if o.file, o.err = Open(ctx, o.Range); o.err == nil {
		// A remote reader fetches a chunk for this. Any error comes again when it matters.
		_, _ = o.file.reader.ReadAt(make([]byte, 1), o.Start)
	}
}

// Close closes the files that were never asked for.
func (a *Ahead) Close() {
	for _, unused := range a.opening {
		if <-unused.done; unused.err == nil {
			_ = unused.file.Close() // nothing was read from it
		}
	}
}

package input

import (
	"context"
	"slices"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/format"
)

const (
	// An Ahead looks further with each file, as its reader may stop early. The
	// most is enough to hide the round trips to S3.
	firstOpensAhead, maxOpensAhead = 8, 32
	// headBytes of a file are read as it is opened ahead.
	headBytes = 256 << 10
)

// Extent is how much of a range will be read.
type Extent int

// A Whole range is fetched at full speed from the first read.
const (
	Start Extent = iota
	Whole
)

// Ahead opens ranges, and reads their starts, before they are wanted. It is for one goroutine.
type Ahead struct {
	ctx     context.Context
	extent  Extent
	waiting []format.Range
	opening []*opening
	depth   int
	// held is the most memory that those opening take.
	held int64
}

type opening struct {
	format.Range
	// file and err are set once done is closed.
	done chan struct{}
	file *File
	err  error
}

// OpenAhead expects the ranges that have files to be opened in this order. It must be closed.
func OpenAhead(ctx context.Context, ranges []format.Range, extent Extent) *Ahead {
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(r format.Range) bool { return r.Path == "" })
	return &Ahead{ctx: ctx, extent: extent, waiting: ranges, depth: firstOpensAhead}
}

// Open opens the next range that was expected.
func (a *Ahead) Open() (*File, error) {
	if len(a.opening) == 0 {
		// Nothing is gained by reading its head, and its format may start elsewhere.
		next := a.waiting[0]
		a.waiting = a.waiting[1:]
		a.topUp(a.cost(next))
		return open(a.ctx, next, a.extent)
	}
	first := a.opening[0]
	a.opening[0], a.opening = nil, a.opening[1:]
	a.held -= a.cost(first.Range)
	a.depth = min(a.depth+1, maxOpensAhead)
	a.topUp(a.cost(first.Range))
	<-first.done
	return first.file, first.err
}

// topUp shares one reader's memory with the file that is about to be read.
func (a *Ahead) topUp(reading int64) {
	room := storage.ReadAheadBytes() - reading
	for len(a.waiting) > 0 && len(a.opening) < a.depth && a.held+a.cost(a.waiting[0]) <= room {
		next := &opening{Range: a.waiting[0], done: make(chan struct{})}
		a.waiting, a.opening, a.held = a.waiting[1:], append(a.opening, next), a.held+a.cost(next.Range)
		go func() {
			defer close(next.done)
			if next.file, next.err = open(a.ctx, next.Range, a.extent); next.err == nil {
				next.file.readHead()
			}
		}()
	}
}

// cost counts the head, and what the storage fetches.
func (a *Ahead) cost(r format.Range) int64 {
	if a.extent == Whole {
		return headLength(r) + r.Length
	}
	return 2 * headLength(r)
}

func headLength(r format.Range) int64 { return max(min(r.Length, headBytes), 0) }

// Skip passes over the next range that was expected.
func (a *Ahead) Skip() {
	if file, err := a.Open(); err == nil {
		file.reader.Close()
	}
}

// Close closes the files that were never asked for.
func (a *Ahead) Close() {
	for a.waiting = nil; len(a.opening) > 0; {
		a.Skip()
	}
}

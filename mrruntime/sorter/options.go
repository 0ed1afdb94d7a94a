// Package sorter puts untyped records in order within a memory budget.
//
// A map adds its records to a Collector, perhaps through a Folder, and ends
// with one file that holds a sorted run for each partition. A reducer gathers
// its runs in a Stash and reads them through a Merger. The order is stable
// throughout: equal keys stay as they were added, and earlier runs come first.
package sorter

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/weftmr/weft/mrruntime/counters"
)

// Options says how to sort. Order and Combine are called by one goroutine at
// a time, which need not be the one that adds records.
type Options struct {
	// Partitions is the number of runs in a Collector's output.
	Partitions int
	// Memory is the budget in bytes. It is claimed only as records need it, and
	// mostly outside Go's heap. It stretches to hold any one record while
	// collecting, and any two while merging.
	Memory int
	// SpillPercent is the share of Memory, up to 1, at which records are spilled.
	// The rest takes new records meanwhile.
	SpillPercent float64
	// MergeFactor is the most runs merged at once. Below 2, it follows Memory.
	MergeFactor int
	// CombineMinSpills is the number of spills from which their merge is combined.
	CombineMinSpills int
	// Compress makes files smaller at some cost in time.
	Compress bool
	// Order is much slower than byte order. If it contradicts itself the order
	// is undefined, but no record is lost.
	Order Order
	// Combine is optional.
	Combine Combiner
	// Dir holds the spills.
	Dir string
	// Counters, if set, counts spills, spilled records and materialized bytes.
	Counters *counters.Set
	// Progress, if set, is called often, from any goroutine, as sorting and
	// merging get on. It gets the share done of Collector.Finish or Stash.Merge.
	Progress func(fraction float64)

	files fileSystem
}

// A Combiner rewrites one partition's sorted records on their way to disk, and
// must keep them in order. emit copies its arguments. A Stash has only partition 0.
type Combiner func(partition int, in *Merger, emit func(key, value []byte)) error

func (o Options) withDefaults() Options {
	// More runs than this would crowd the processor's cache and the file table.
	const widestMerge = 256
	if o.MergeFactor < 2 {
		o.MergeFactor = widestMerge
	}
	if o.Counters == nil {
		o.Counters = new(counters.Set)
	}
	if o.Progress == nil {
		o.Progress = func(float64) {}
	}
	if o.files == nil {
		o.files = disk{}
	}
	return o
}

// PanicError is a panic in Order or Combine.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

// catchPanic, when deferred, turns a panic into a PanicError.
func catchPanic(err *error) {
	if value := recover(); value != nil {
		*err = &PanicError{Value: value, Stack: debug.Stack()}
	}
}

// A pulse is called by every long loop, with the number of records that it has
// handled since the last call. An error ends the loop.
type pulse func(records int) error

// newPulse watches ctx, and reports total records as progress between two fractions.
func newPulse(ctx context.Context, progress func(float64), from, to float64, total int64) pulse {
	var done int64
	return func(records int) error {
		done = min(done+int64(records), total)
		progress(from + (to-from)*float64(done)/float64(max(total, 1)))
		return context.Cause(ctx)
	}
}

package task

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// MaxCounters is how many counters one attempt may have.
	MaxCounters    = 1000
	maxCounterName = 256
)

// Attempt is a running attempt. Its context ends at its first failure. Methods
// are for the goroutine that runs the mapper or reducer, unless they say otherwise.
type Attempt struct {
	context.Context
	Spec     *mrpb.Attempt
	Conf     settings.Conf
	Counters counters.Set
	// MaxRecordBytes bounds the records that are read and emitted.
	MaxRecordBytes int

	cancel context.CancelCauseFunc
	// due asks for a checkpoint. Loops over records read it and nothing else
	// that is shared, which costs them nearly nothing.
	due atomic.Bool
	// onCheckpoint, if set, notes how far the attempt is. False stops the reading.
	onCheckpoint func() bool
	tallies      []*Tally
	progress     progress
	heap         heapPeaks

	// source is the range being mapped. It stays set after a failure, to locate it.
	source     *format.Source
	badRecords *Output[format.None, string]
	// rehearsal is set for sampling and replay, which write no files.
	rehearsal bool
	outputs   []interface{ close() error }
	files     stagedFiles
	cleanups  []func()
}

func newAttempt(ctx context.Context, spec *mrpb.Attempt) *Attempt {
	a := &Attempt{Spec: spec, Conf: spec.Conf}
	a.Context, a.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(a.Context, func() { a.due.Store(true) })
	a.MaxRecordBytes = min(settings.MaxRecordBytes.Get(a.Conf), int(spec.MemoryMb<<20/8))
	return a
}

// run calls work, and returns the attempt's first failure, panics included.
func (a *Attempt) run(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicError(value)
		}
		err = a.firstError(err)
		a.cancel(nil)
		for _, cleanup := range slices.Backward(a.cleanups) {
			cleanup()
		}
		a.flushTallies()
	}()
	return work()
}

// Defer calls cleanup when the attempt ends, however it ends.
func (a *Attempt) Defer(cleanup func()) { a.cleanups = append(a.cleanups, cleanup) }

// Fail fails the attempt, from any goroutine. Only the first error counts.
func (a *Attempt) Fail(err error) {
	a.cancel(err)
	a.due.Store(true)
}

// firstError prefers an earlier failure, since err may only be its echo.
func (a *Attempt) firstError(err error) error {
	if cause := context.Cause(a); cause != nil {
		return cause
	}
	return err
}

// Continue is called for each record. It returns false once work should stop.
func (a *Attempt) Continue() bool { return !a.due.Load() || a.checkpoint() }

func (a *Attempt) checkpoint() bool {
	a.due.Store(false)
	a.flushTallies()
	if a.Err() != nil || (a.onCheckpoint != nil && !a.onCheckpoint()) {
		a.due.Store(true)
		return false
	}
	return true
}

// Tally is a counter for loops over records. Others see N at each checkpoint.
type Tally struct {
	N       int64
	flushed int64
	counter *counters.Counter
}

// Tally returns a new Tally of a counter.
func (a *Attempt) Tally(key counters.Key) *Tally {
	tally := &Tally{counter: a.Counters.Get(key)}
	a.tallies = append(a.tallies, tally)
	return tally
}

func (a *Attempt) flushTallies() {
	for _, tally := range a.tallies {
		tally.counter.Add(tally.N - tally.flushed)
		tally.flushed = tally.N
	}
}

// UserCounter returns a counter of the job's own, from any goroutine.
func (a *Attempt) UserCounter(key counters.Key) *counters.Counter {
	if len(key.Group)+len(key.Name) > maxCounterName {
		a.Fail(Permanent(fmt.Errorf("the counter %.40q… has more than the limit of %d bytes in its group and name",
			key.Group+"/"+key.Name, maxCounterName)))
		return new(counters.Counter)
	}
	counter, ok := a.Counters.GetBounded(key, MaxCounters)
	if !ok {
		a.Fail(Permanent(fmt.Errorf("the counter %q is past the limit of %d counters; emit such data as records",
			key.Group+"/"+key.Name, MaxCounters)))
	}
	return counter
}

// Split is the range being mapped, or the zero Range.
func (a *Attempt) Split() format.Range {
	if a.source == nil {
		return format.Range{}
	}
	return a.source.Range
}

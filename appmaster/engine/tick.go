package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/settings"
)

// TickInterval is how often Tick is due. Only remedies wait for one: a healthy
// job finishes without any.
const TickInterval = 250 * time.Millisecond

const (
	// A longer gap between ticks means that this process was itself paused.
	longestTickGap = 8 * TickInterval
	// containerStartGrace is added to the silence allowed of a new container.
	containerStartGrace = 10 * time.Second
	// yieldAfter gives the scheduler time to find room for maps before
	// reducers give up theirs.
	yieldAfter = 500 * time.Millisecond
	// relentAfter is how long a step stands still before it asks for less.
	relentAfter = 3 * time.Second
)

func (e *Engine) tick() {
	gap := e.now.Sub(e.lastTick)
	paused := !e.lastTick.IsZero() && gap > longestTickGap
	e.lastTick = e.now
	s := e.step
	if s == nil {
		return
	}
	var waiting []*attempt
	for _, a := range s.attempts() {
		switch {
		case a.copying && !s.maps.done():
			waiting = append(waiting, a)
			a.since, a.heard = e.now, later(a.heard, e.now)
		case paused:
			a.since, a.heard = e.now, later(a.heard, e.now)
		case s.timeout > 0 && e.now.Sub(a.heard) > s.timeout:
			e.timeOut(a)
		}
	}
	stalled := s.ready().queue.length > 0 && s.running.Len() == len(waiting)
	if e.lasted(&s.stalled, stalled, relentAfter) {
		e.nodes.forgive()
		e.shrinkToFit(s.ready())
	}
	starved := s.maps.queue.length > 0 && len(waiting) > s.maps.running
	if e.lasted(&s.mapsStarved, starved, yieldAfter) {
		e.yield(waiting)
	}
	if !e.Local {
		e.speculate()
	}
}

// lasted reports whether a condition has held since *since for a whole period,
// and if so starts the next period.
func (e *Engine) lasted(since *time.Time, holds bool, period time.Duration) bool {
	switch {
	case !holds:
		*since = time.Time{}
	case since.IsZero():
		*since = e.now
	case e.now.Sub(*since) >= period:
		*since = e.now
		return true
	}
	return false
}

func (e *Engine) timeOut(a *attempt) {
	e.evict(a)
	e.fail(a, &mrpb.Result{Failure: &mrpb.Failure{
		Message:  fmt.Sprintf("it made no progress for %v (%s)", e.step.timeout, settings.TaskTimeoutMS.Key),
		Position: a.position,
	}})
}

// yield evens out the containers between maps and the reducers that wait for
// them. The youngest reducers have the least to lose.
func (e *Engine) yield(waiting []*attempt) {
	maps := e.step.maps
	count := min(maps.queue.length, (len(waiting)-maps.running+1)/2)
	for _, a := range slices.Backward(waiting[len(waiting)-count:]) {
		e.kill(a, "it gave way to a map")
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

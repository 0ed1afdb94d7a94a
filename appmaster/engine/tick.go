package engine

import (
	"fmt"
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
			a.restartClocks(e.now)
		case paused:
			a.restartClocks(e.now)
		case s.timeout > 0 && e.now.Sub(a.heard) > s.timeout:
			e.timeOut(a)
		}
	}
	stalled := s.ready().queue.length > 0 && s.running.Len() == len(waiting)
	if e.lasted(&s.stalled, stalled, relentAfter) {
		e.nodes.forgive()
		e.shrinkToFit(s.ready())
	}
	surplus := s.surplus(waiting)
	if e.lasted(&s.mapsStarved, len(surplus) > 0, yieldAfter) {
		for _, a := range surplus {
			e.kill(a, "it gave way to a map")
		}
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

// surplus returns the waiting reducers that should give their containers to
// queued maps, so that the maps have at least half. The youngest have the least
// to lose.
func (s *step) surplus(waiting []*attempt) []*attempt {
	// A map that is queued while it runs is lagging, and will free nothing soon.
	working := 0
	for _, a := range s.attempts() {
		if t := a.task; t.phase == s.maps && t.running[0] == a && t.queued == nil {
			working++
		}
	}
	count := min(s.maps.queue.length, max(len(waiting)-working+1, 0)/2)
	return waiting[len(waiting)-count:]
}

// restartClocks excuses the time until now, which was not the attempt's to use.
func (a *attempt) restartClocks(now time.Time) {
	a.since = now
	if a.heard.Before(now) {
		a.heard = now
	}
}

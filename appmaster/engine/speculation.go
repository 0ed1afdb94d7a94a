package engine

import "time"

const (
	// No attempt younger than this is slow, so short jobs never speculate.
	minSlowAge = 3 * time.Second
	// minSilence is the least silence that suggests a stuck attempt.
	minSilence = 5 * time.Second
	// At least this many tasks may run twice at once, and a tenth of a large step's.
	minSpeculations = 4
)

// pace is what a phase's successful attempts have shown to be normal.
type pace struct {
	attempts       int
	time           time.Duration
	bytes          int64
	longestSilence time.Duration
}

func (e *Engine) learnPace(a *attempt) {
	pace := &a.task.phase.pace
	pace.attempts++
	pace.time += e.now.Sub(a.since)
	pace.bytes += e.step.inputBytes(a.task)
	pace.longestSilence = max(pace.longestSilence, a.longestSilence, e.now.Sub(a.heard))
}

// inputBytes is zero where it is not known.
func (s *step) inputBytes(t *task) int64 {
	if t.phase != s.maps {
		return 0
	}
	return splitBytes(s.plan.Splits[t.index])
}

// speculate queues a second attempt of each task that lags, but only behind
// no other work.
func (e *Engine) speculate() {
	s := e.step
	var laggards []*attempt
	room := max(minSpeculations, s.running.Len()/10)
	for _, a := range s.attempts() {
		t, p := a.task, a.task.phase
		switch {
		case t.running[0] != a:
		case len(t.running) > 1 || t.queued != nil:
			room--
		case p.speculative && (p.queue.length == 0 || s.uber) && t.launched < attemptsPerMaster && (e.isSilent(a) || e.isSlow(a)):
			laggards = append(laggards, a)
		}
	}
	for _, a := range laggards[:min(len(laggards), max(room, 0))] {
		a.task.unlucky = a.worker.node
		a.task.phase.queue.pushBack(a.task)
		s.uber = false // the AppMaster's own container is the one that is stuck
	}
}

// isSilent needs no finished attempt to compare with, so it also rescues a
// step's only reducer.
func (e *Engine) isSilent(a *attempt) bool {
	return e.now.Sub(a.heard) > max(minSilence, 2*a.task.phase.pace.longestSilence)
}

// isSlow reports whether a new attempt would finish well before this one.
func (e *Engine) isSlow(a *attempt) bool {
	pace, age := a.task.phase.pace, e.now.Sub(a.since)
	if pace.attempts == 0 || age < minSlowAge || a.heard.After(e.now) {
		return false
	}
	normal := pace.time.Seconds() / float64(pace.attempts)
	if pace.bytes > 0 {
		normal = max(normal, pace.time.Seconds()*float64(e.step.inputBytes(a.task))/float64(pace.bytes))
	}
	// An attempt that has swallowed its input may report being nearly done for ever.
	fraction := min(max(a.fraction, 0.01), 0.9)
	remaining := age.Seconds() * (1 - fraction) / fraction
	return age.Seconds() > normal && remaining > 1.5*normal+1
}

package engine

import (
	"container/list"
	"slices"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Each AppMaster numbers a task's attempts from its own multiple of this, so
// no ID is reused even if the journal missed it.
const attemptsPerMaster = 1000

// attempt is a running attempt. The engine forgets one that has ended.
type attempt struct {
	id      string
	task    *task
	worker  *worker
	size    size
	element *list.Element
	// serial orders the step's launches.
	serial int

	fraction float64
	position *mrpb.Position
	// since is when its own work began, and heard is when it last reported.
	// While its container starts, heard lies in the future.
	since, heard   time.Time
	longestSilence time.Duration

	// Of a reducer: whether it still needs map output, how much of the feed it
	// has read, and the nodes that it has failed to fetch from.
	copying    bool
	cursor     int
	unreadable []string
}

func (e *Engine) launch(t *task, w *worker) {
	s, p := e.step, t.phase
	number := (e.Master-1)*attemptsPerMaster + t.launched
	a := &attempt{
		id:     e.Job.Attempt(s.plan.Step, p.letter(), t.index, number),
		task:   t,
		worker: w,
		size:   t.size,
		serial: s.launches,
		since:  e.now,
		heard:  e.now,
	}
	if !w.used && !w.resident {
		a.heard = a.heard.Add(containerStartGrace)
	}
	e.record(&mrpb.Record{Body: &mrpb.Record_AttemptStarted{AttemptStarted: &mrpb.AttemptStarted{
		Id: a.id, Type: p.kind, Task: t.index, Number: number,
		NodeId: w.node, ContainerId: w.id, MemoryMb: a.size.memoryMB, Speculative: len(t.running) > 0,
		DataLocal: t.isNear(w),
	}}})
	e.emit(Launch{w.id, e.orders(a, number)})

	p.queue.remove(t)
	t.launched++
	t.running = append(t.running, a)
	s.launches++
	a.element = s.running.PushBack(a)
	s.shuffle.setCopying(a, p == s.reduces)
	w.attempt, w.used = a, true
	e.pool.busy[a.id] = w
	if p == s.maps {
		s.mapsStarved = time.Time{}
	}
}

func (e *Engine) orders(a *attempt, number int32) *mrpb.Attempt {
	plan, t := e.step.plan, a.task
	orders := &mrpb.Attempt{
		Id: a.id, JobId: e.Job.Job(), Step: plan.Step, Type: t.phase.kind, Task: t.index, Number: number,
		Conf: plan.Conf, Maps: int32(len(plan.Splits)), Reducers: plan.Reducers,
		MemoryMb: a.size.memoryMB, Output: e.Spec.Output,
	}
	if t.phase.kind == mrpb.TaskType_MAP {
		orders.Split, orders.CutPoints = plan.Splits[t.index], plan.CutPoints
	}
	if int(plan.Step) < len(plan.StepNames)-1 {
		orders.Intermediate, orders.Output = true, storage.Join(e.Spec.ScratchRoot, orders.JobId, a.id)
	}
	return orders
}

func (e *Engine) progressed(a *attempt, progress *mrpb.Progress) {
	if progress.Repeated {
		return
	}
	a.longestSilence = max(a.longestSilence, e.now.Sub(a.heard))
	a.heard = e.now
	a.fraction = max(a.fraction, progress.Fraction)
	if progress.Position != nil {
		a.position = progress.Position
	}
	if progress.Phase != "" && progress.Phase != "copy" {
		e.step.shuffle.setCopying(a, false)
	}
}

func (e *Engine) finished(event Finished) {
	w := e.pool.busy[event.Attempt]
	if w == nil {
		return
	}
	a, result := w.attempt, event.Result
	delete(e.pool.busy, event.Attempt)
	w.attempt = nil
	e.pool.idle = append(e.pool.idle, w)

	switch {
	case a == nil: // it was killed
	case result.Failure.GetFetch() != nil:
		e.lose(a, result.Failure)
		e.rerunUnreadable(result.Failure.Fetch)
	case result.Failure != nil:
		e.fail(a, result)
	case a.task.phase == e.step.reduces && result.Digest != e.step.inputDigest():
		e.lose(a, &mrpb.Failure{Message: "it read map output that has since been replaced"})
	default:
		e.succeed(a, result, event.NodeURL)
	}
}

func (e *Engine) succeed(a *attempt, result *mrpb.Result, nodeURL string) {
	s, t := e.step, a.task
	if t.phase == s.maps && s.plan.Reducers > 0 {
		e.discardReaders(t, result.Digest)
		s.publish(t, &mrpb.MapOutput{
			Map: t.index, AttemptId: a.id, NodeId: a.worker.node, NodeUrl: nodeURL, Digest: result.Digest,
		})
		e.emit(Announce{})
	}
	s.crown(t, a.id, result.Counters)
	e.end(a, &mrpb.AttemptEnded{State: mrpb.AttemptReport_SUCCEEDED, Result: result, NodeUrl: nodeURL})
	for len(t.running) > 0 {
		e.kill(t.running[0], a.id+" finished first")
	}
	e.learnPace(a)
}

// maxCounters bounds the different counters of one step.
const maxCounters = 10_000

// crown makes an attempt its task's winner.
func (s *step) crown(t *task, id string, counts []*mrpb.Counter) {
	t.winner = id
	t.phase.won++
	t.phase.queue.remove(t)

	// Each attempt limits its own counters, but all may have different ones.
	for _, count := range counts {
		if _, fits := s.counterNames.GetBounded(counters.Key{Group: count.Group, Name: count.Name}, maxCounters); !fits {
			s.fail("the tasks together have more than the limit of %d counters, such as %q; emit such data as records",
				maxCounters, count.Group+"/"+count.Name)
		}
	}
	// Each attempt knows only its own share of the step's allowance.
	skipped := counters.Find(counts, counters.BadRecords)
	s.badRecords += skipped - t.badRecords
	t.badRecords = skipped
	if allowed := settings.MaxBadRecords.Get(s.plan.Conf); s.badRecords > int64(allowed) {
		s.fail("the input has at least %d bad records, and %s allows %d",
			s.badRecords, settings.MaxBadRecords.Key, allowed)
	}
}

// revoke takes back a task's win and queues it again.
func (e *Engine) revoke(t *task, reason string) {
	e.record(&mrpb.Record{Body: &mrpb.Record_AttemptRevoked{AttemptRevoked: &mrpb.AttemptRevoked{
		Type: t.phase.kind, Task: t.index, Reason: reason,
	}}})
	t.winner = ""
	t.phase.won--
	e.retry(t)
}

// kill stops an attempt at no cost to its task.
func (e *Engine) kill(a *attempt, reason string) {
	e.evict(a)
	e.end(a, &mrpb.AttemptEnded{
		State:  mrpb.AttemptReport_KILLED,
		Result: &mrpb.Result{Failure: &mrpb.Failure{Message: reason}},
	})
}

// evict stops whatever is left of an attempt that has not returned.
func (e *Engine) evict(a *attempt) {
	w := a.worker
	w.attempt = nil
	if w.resident {
		e.emit(Kill{w.id, a.id})
		return
	}
	delete(e.pool.busy, a.id)
	e.pool.release(w)
}

// end is the one way out for an attempt, which its worker has already let go.
func (e *Engine) end(a *attempt, ended *mrpb.AttemptEnded) {
	s, t := e.step, a.task
	ended.Id = a.id
	e.record(&mrpb.Record{Body: &mrpb.Record_AttemptEnded{AttemptEnded: ended}})
	s.running.Remove(a.element)
	s.shuffle.setCopying(a, false)
	t.running = slices.DeleteFunc(t.running, func(other *attempt) bool { return other == a })
	if t.winner == "" && len(t.running) == 0 {
		e.retry(t)
	}
}

func (e *Engine) retry(t *task) {
	if t.launched >= attemptsPerMaster {
		e.step.fail("%s was started %d times and could never finish", e.taskID(t), t.launched)
	}
	t.phase.queue.pushFront(t)
}

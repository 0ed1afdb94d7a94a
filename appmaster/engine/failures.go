package engine

import (
	"fmt"
	"strings"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// maxLosses is how often a task may be lost through no fault of its own.
	maxLosses = 16
	// maxFailureText bounds a failure's message and its detail.
	maxFailureText = 16 << 10
)

// fail ends an attempt that its task is to blame for.
func (e *Engine) fail(a *attempt, result *mrpb.Result) {
	t, node := a.task, a.worker.node
	failure := &mrpb.Failure{
		Message:   clip(result.Failure.Message),
		Detail:    clip(result.Failure.Detail),
		Position:  result.Failure.Position,
		Permanent: result.Failure.Permanent,
	}
	e.end(a, &mrpb.AttemptEnded{
		State:  mrpb.AttemptReport_FAILED,
		Result: &mrpb.Result{Failure: failure, Counters: result.Counters},
	})
	e.blame(t, a.id, node, failure)
	e.strike(node)
}

// blame spends one of a task's attempts.
func (e *Engine) blame(t *task, id, node string, failure *mrpb.Failure) {
	t.failures++
	t.unlucky = node
	description := describe(id, node, failure)
	if t.firstFailure == "" {
		t.firstFailure, t.firstFailed = description, id
	}
	switch {
	case failure.Permanent || t.phase.maxAttempts == 1:
		e.step.failBy(id, "%s failed: %s", e.taskID(t), description)
	case int(t.failures) >= t.phase.maxAttempts:
		e.step.failBy(t.firstFailed, "%s failed %d times: %s", e.taskID(t), t.failures, t.firstFailure)
	}
}

// lose ends an attempt that the cluster is to blame for.
func (e *Engine) lose(a *attempt, failure *mrpb.Failure) {
	failure = &mrpb.Failure{Message: clip(failure.Message), Detail: clip(failure.Detail)}
	e.end(a, &mrpb.AttemptEnded{State: mrpb.AttemptReport_LOST, Result: &mrpb.Result{Failure: failure}})
	e.chargeLoss(a.task, a.id, a.worker.node, failure)
}

func (e *Engine) chargeLoss(t *task, id, node string, failure *mrpb.Failure) {
	if t.losses++; t.losses >= maxLosses {
		e.step.fail("%s was lost %d times, most recently because %s", e.taskID(t), t.losses, describe(id, node, failure))
	}
}

// outOfMemory ends an attempt that was killed for memory, and doubles what its
// task gets if it can.
func (e *Engine) outOfMemory(a *attempt, failure *mrpb.Failure) {
	t, p := a.task, a.task.phase
	had := a.size.memoryMB
	allowed := p.size.memoryMB * int64(settings.MemoryGrowth.Get(e.step.plan.Conf))
	grown := min(2*had, allowed, e.pool.largest.memoryMB)
	failure.Message = fmt.Sprintf("it ran out of memory with %d MB", had)
	if grown <= had {
		if had < allowed {
			failure.Message += ", and no node has room for more"
		} else {
			failure.Message += fmt.Sprintf("; raise mapreduce.%s.memory.mb", p.noun())
		}
		e.fail(a, &mrpb.Result{Failure: failure})
		return
	}
	e.end(a, &mrpb.AttemptEnded{State: mrpb.AttemptReport_OUT_OF_MEMORY, Result: &mrpb.Result{Failure: failure}})
	t.resize(max(grown, t.size.memoryMB))
	if grown > p.grownTo {
		p.grownTo = grown
		e.note("%s ran out of memory with %d MB and was retried with %d MB; set mapreduce.%s.memory.mb to start with more",
			e.taskID(t), had, grown, p.noun())
	}
}

// shrinkToFit takes back growth for which the cluster no longer has room.
func (e *Engine) shrinkToFit(p *phase) {
	room := max(e.pool.largest.memoryMB, p.size.memoryMB)
	for p.queue.length > 0 {
		t := p.queue.largest()
		if t.size.memoryMB <= room {
			return
		}
		t.resize(room)
	}
}

func (t *task) resize(memoryMB int64) {
	queued := t.queued != nil
	t.phase.queue.remove(t)
	t.size.memoryMB = memoryMB
	if queued {
		t.phase.queue.pushFront(t)
	}
}

func exitMessage(code int32) string {
	if code > 128 {
		return fmt.Sprintf("its container was killed by signal %d", code-128)
	}
	return fmt.Sprintf("its container exited with code %d", code)
}

// describe says what went wrong, where in the input, and where to look for more.
func describe(id, node string, failure *mrpb.Failure) string {
	lines := []string{failure.Message}
	if at := failure.Position; at.GetPath() != "" {
		lines = append(lines, fmt.Sprintf("while reading %s at offset %d", at.Path, at.Offset))
	}
	lines = append(lines, fmt.Sprintf("in %s on node %s", id, node))
	if failure.Detail != "" {
		lines = append(lines, strings.TrimRight(failure.Detail, "\n"))
	}
	return strings.Join(lines, "\n")
}

// clip bounds text from a job's code.
func clip(text string) string {
	if len(text) > maxFailureText {
		return text[:maxFailureText/2] + "\n[…]\n" + text[len(text)-maxFailureText/2:]
	}
	return text
}

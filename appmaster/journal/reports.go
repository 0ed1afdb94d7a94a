package journal

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
)

// maxRunningShown keeps a Status small enough to send often.
const maxRunningShown = 256

// liveCounters are those that a Status has for each running attempt.
var liveCounters = []counters.Key{
	counters.MapInputRecords, counters.ReduceInputRecords, counters.ReduceShuffleBytes, counters.CPUMilliseconds, counters.PhysicalMemoryBytes,
}

// Status sums up the job, in time proportional to its running attempts.
func (h *History) Status() *mrpb.Status {
	status := &mrpb.Status{
		MasterAttempt: h.master,
		StartedUnixMs: h.startedMS,
		Maps:          new(mrpb.TaskCounts),
		Reduces:       new(mrpb.TaskCounts),
		Notes:         slices.Clone(h.notes),
		Diagnostics:   h.failure,
	}
	s := h.current()
	if s == nil {
		return status
	}
	status.Name, status.Step, status.StepNames, status.Uber = s.plan.JobName, s.plan.Step, s.plan.StepNames, s.uber

	var totals counters.Set
	h.totals.addTo(&totals)
	var leaders [2][]*attempt
	running := slices.SortedFunc(maps.Values(h.running), func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(a.startedMS, b.startedMS), cmp.Compare(a.Id, b.Id))
	})
	for _, a := range running {
		if a.task.leader() != a {
			continue
		}
		leaders[a.Type] = append(leaders[a.Type], a)
		if a.task.winner == nil {
			totals.AddAll(a.progress.GetCounters())
		}
	}
	status.Counters = totals.Snapshot()
	status.Maps = s.counts(mrpb.TaskType_MAP, leaders[mrpb.TaskType_MAP])
	status.Reduces = s.counts(mrpb.TaskType_REDUCE, leaders[mrpb.TaskType_REDUCE])

	stepProgress := status.Maps.Progress
	if s.plan.Reducers > 0 {
		stepProgress = (stepProgress + status.Reduces.Progress) / 2
	}
	status.Progress = (float64(s.plan.Step) + stepProgress) / float64(max(len(s.plan.StepNames), 1))

	for _, a := range running[:min(len(running), maxRunningShown)] {
		report := a.brief()
		for _, counter := range a.progress.GetCounters() {
			if slices.Contains(liveCounters, counters.Key{Group: counter.Group, Name: counter.Name}) {
				report.Counters = append(report.Counters, counter)
			}
		}
		status.Running = append(status.Running, report)
	}
	for _, a := range h.recentFailures {
		status.RecentFailures = append(status.RecentFailures, a.brief())
	}
	if h.culprit != nil {
		status.Culprit = h.culprit.brief()
	}
	return status
}

func (s *step) counts(kind mrpb.TaskType, leaders []*attempt) *mrpb.TaskCounts {
	p := &s.phases[kind]
	counts := &mrpb.TaskCounts{
		Total:          int32(len(p.tasks)),
		Running:        int32(len(leaders)),
		Succeeded:      p.succeeded,
		FailedAttempts: p.failedAttempts,
		KilledAttempts: p.killedAttempts,
	}
	counts.Pending = counts.Total - counts.Running - counts.Succeeded
	done := float64(p.succeeded)
	for _, a := range leaders {
		done += a.fraction()
	}
	if counts.Total > 0 {
		counts.Progress = done / float64(counts.Total)
	} else if s.finished || kind == mrpb.TaskType_MAP {
		counts.Progress = 1
	}
	for _, phase := range program.Phases(kind, s.plan.Reducers) {
		shown := &mrpb.PhaseProgress{Name: phase.Name, Progress: counts.Progress}
		done := float64(p.succeeded)
		for _, a := range leaders {
			done += phase.Done(a.fraction())
			if a.progress.GetPhase() == phase.Name {
				shown.Running++
			}
		}
		if counts.Total > 0 {
			shown.Progress = done / float64(counts.Total)
		}
		counts.Phases = append(counts.Phases, shown)
	}
	return counts
}

// Plans returns the steps planned so far, with their settings and splits.
func (h *History) Plans() []*mrpb.Plan {
	plans := make([]*mrpb.Plan, len(h.steps))
	for i, s := range h.steps {
		plans[i] = s.plan
	}
	return plans
}

// Tasks reports on a step's tasks of one type, in order.
func (h *History) Tasks(stepIndex int32, kind mrpb.TaskType) iter.Seq[*mrpb.TaskReport] {
	return func(yield func(*mrpb.TaskReport) bool) {
		s := h.step(stepIndex)
		if s == nil {
			return
		}
		for index := range s.phases[kind].tasks {
			if !yield(h.taskReport(s, kind, int32(index))) {
				return
			}
		}
	}
}

// TaskRef names a task, and says enough of it to choose by.
type TaskRef struct {
	Step  int32
	Type  mrpb.TaskType
	Index int32
	State mrpb.TaskReport_State
	// Attempts counts all that were started. Took is the longest of those that have ended.
	Attempts int
	Took     time.Duration
}

// TaskRefs yields every task: by step, maps first.
func (h *History) TaskRefs() iter.Seq[TaskRef] {
	return func(yield func(TaskRef) bool) {
		for _, s := range h.steps {
			for kind := range s.phases {
				for index := range s.phases[kind].tasks {
					t := &s.phases[kind].tasks[index]
					ref := TaskRef{Step: s.plan.Step, Type: mrpb.TaskType(kind), Index: int32(index), Attempts: len(t.attempts)}
					ref.State, _ = h.stateOf(t)
					for _, a := range t.attempts {
						ref.Took = max(ref.Took, time.Duration(a.finishedMS-a.startedMS)*time.Millisecond)
					}
					if !yield(ref) {
						return
					}
				}
			}
		}
	}
}

// TaskOf reports on an attempt's task, or returns nil if there is no such attempt.
func (h *History) TaskOf(attemptID string) *mrpb.TaskReport {
	a := h.attempts[attemptID]
	for _, s := range h.steps {
		if a != nil && int(a.Task) < len(s.phases[a.Type].tasks) && &s.phases[a.Type].tasks[a.Task] == a.task {
			return h.taskReport(s, a.Type, a.Task)
		}
	}
	return nil
}

// Task reports on one task, which must be in a plan.
func (h *History) Task(stepIndex int32, kind mrpb.TaskType, index int32) *mrpb.TaskReport {
	return h.taskReport(h.step(stepIndex), kind, index)
}

// step searches, because a resumed job's steps do not start at 0.
func (h *History) step(index int32) *step {
	if at := slices.IndexFunc(h.steps, func(s *step) bool { return s.plan.Step == index }); at >= 0 {
		return h.steps[at]
	}
	return nil
}

func (h *History) taskReport(s *step, kind mrpb.TaskType, index int32) *mrpb.TaskReport {
	t := &s.phases[kind].tasks[index]
	report := &mrpb.TaskReport{Id: h.job.Task(s.plan.Step, "mr"[kind], index), Step: s.plan.Step, Type: kind, Index: index}
	if kind == mrpb.TaskType_MAP {
		report.Split = s.plan.Splits[index]
	}
	if t.winner != nil {
		report.Winner = t.winner.Id
	}
	for _, a := range t.attempts {
		report.Attempts = append(report.Attempts, h.Attempt(a.Id))
	}
	report.State, report.Progress = h.stateOf(t)
	return report
}

func (h *History) stateOf(t *task) (state mrpb.TaskReport_State, progress float64) {
	switch leader := t.leader(); {
	case t.succeeded():
		return mrpb.TaskReport_SUCCEEDED, 1
	case leader != nil:
		return mrpb.TaskReport_RUNNING, leader.fraction()
	case !h.concluded && h.failure == "":
		return mrpb.TaskReport_PENDING, 0
	case len(t.attempts) > 0 && t.attempts[len(t.attempts)-1].state == mrpb.AttemptReport_FAILED:
		return mrpb.TaskReport_FAILED, 0
	}
	return mrpb.TaskReport_KILLED, 0
}

// Attempt reports on one attempt, or returns nil if there is no such attempt.
func (h *History) Attempt(id string) *mrpb.AttemptReport {
	a := h.attempts[id]
	if a == nil {
		return nil
	}
	report := a.brief()
	report.Counters = h.totals.unpack(a.counts)
	if a.progress != nil {
		report.Counters = a.progress.Counters
	}
	return report
}

// brief reports all but the counters.
func (a *attempt) brief() *mrpb.AttemptReport {
	return &mrpb.AttemptReport{
		Id: a.Id, Type: a.Type, Task: a.Task, Number: a.Number, State: a.state,
		NodeId: a.NodeId, NodeUrl: a.nodeURL, ContainerId: a.ContainerId,
		MemoryMb: a.MemoryMb, Speculative: a.Speculative,
		StartedUnixMs: a.startedMS, FinishedUnixMs: a.finishedMS,
		Progress: a.fraction(), Phase: a.progress.GetPhase(), Status: a.status,
		Failure: a.failure, Digest: a.digest, HeavyKeys: a.heavyKeys,
	}
}

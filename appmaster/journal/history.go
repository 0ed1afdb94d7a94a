package journal

import (
	"slices"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
)

const (
	maxRecentFailures = 5
	maxNotes          = 100
)

// History is the fold of a job's records. A live AppMaster keeps one up to
// date, and Load builds the same one from storage. Its methods that only read
// may run at the same time.
type History struct {
	job api.AppID
	// replayed is what Load read.
	replayed []*mrpb.Inheritance

	master    int32
	startedMS int64
	// steps starts at a later step if the job was resumed.
	steps    []*step
	attempts map[string]*attempt
	running  map[string]*attempt
	// totals counts the tasks' winners, and holds the job's own counters.
	totals         tally
	recentFailures []*attempt
	notes          []string
	failure        string
	culprit        *attempt
	commitList     []byte
	concluded      bool
}

type step struct {
	plan     *mrpb.Plan
	uber     bool
	finished bool
	// phases is indexed by mrpb.TaskType.
	phases [2]phase
}

type phase struct {
	tasks                                     []task
	succeeded, failedAttempts, killedAttempts int32
}

type task struct {
	attempts []*attempt
	// winner succeeded last. It still counts after it is revoked, until another
	// replaces it, because the reducers may never need another.
	winner *attempt
}

type attempt struct {
	*mrpb.AttemptStarted
	task                  *task
	state                 mrpb.AttemptReport_State
	startedMS, finishedMS int64
	// progress is the last one reported, while the attempt runs.
	progress *mrpb.Progress

	failure *mrpb.Failure
	counts  []count
	digest  uint64
	files   []*mrpb.StagedFile
	nodeURL string

	heavyKeys    []*mrpb.HeavyKey
	garbageBytes int64
	status       string
}

// NewHistory returns the history of a job that has done nothing.
func NewHistory(job api.AppID) *History {
	return &History{job: job, attempts: map[string]*attempt{}, running: map[string]*attempt{}}
}

// Apply folds in records, in the order that an engine made them.
func (h *History) Apply(records ...*mrpb.Record) {
	for _, record := range records {
		at := record.UnixMs
		switch body := record.Body.(type) {
		case *mrpb.Record_MasterStarted:
			if h.master == 0 {
				h.startedMS = at
			}
			h.master = body.MasterStarted
			h.killRunning(at, "its AppMaster was lost")
		case *mrpb.Record_StepPlanned:
			h.steps = append(h.steps, newStep(body.StepPlanned))
		case *mrpb.Record_AttemptStarted:
			h.start(at, body.AttemptStarted)
		case *mrpb.Record_AttemptEnded:
			h.end(at, body.AttemptEnded)
		case *mrpb.Record_AttemptRevoked:
			h.revoke(body.AttemptRevoked)
		case *mrpb.Record_StepFinished:
			h.current().finish()
		case *mrpb.Record_Note:
			if len(h.notes) < maxNotes {
				h.notes = append(h.notes, body.Note)
			}
		case *mrpb.Record_JobFailed:
			h.failure, h.culprit = body.JobFailed.Diagnostics, h.attempts[body.JobFailed.AttemptId]
		case *mrpb.Record_CommitPrepared:
			h.commitList = body.CommitPrepared
		}
	}
}

// Progress notes how far a running attempt is, which is not journaled.
func (h *History) Progress(id string, progress *mrpb.Progress) {
	if a := h.running[id]; a != nil {
		a.progress, a.status, a.heavyKeys = progress, progress.GetStatus(), progress.GetHeavyKeys()
	}
}

// Observe takes the progress of running attempts from their AppMaster's status.
func (h *History) Observe(live *mrpb.Status) {
	for _, a := range live.GetRunning() {
		h.Progress(a.Id, &mrpb.Progress{Phase: a.Phase, Fraction: a.Progress, Status: a.Status, Counters: a.Counters, HeavyKeys: a.HeavyKeys})
	}
}

// Conclude says that the job has ended, and its running attempts with it.
func (h *History) Conclude(at time.Time) {
	h.concluded = true
	h.killRunning(at.UnixMilli(), "the job ended")
}

func newStep(planned *mrpb.StepPlanned) *step {
	s := &step{plan: planned.Plan, uber: planned.Uber}
	s.phases[mrpb.TaskType_MAP].tasks = make([]task, len(s.plan.Splits))
	s.phases[mrpb.TaskType_REDUCE].tasks = make([]task, s.plan.Reducers)
	return s
}

// current returns the step planned last, or nil.
func (h *History) current() *step {
	if len(h.steps) == 0 {
		return nil
	}
	return h.steps[len(h.steps)-1]
}

// finish reinstates the revoked maps that turned out not to be needed again.
func (s *step) finish() {
	s.finished = true
	maps := &s.phases[mrpb.TaskType_MAP]
	for _, t := range maps.tasks {
		t.winner.state, t.winner.failure = mrpb.AttemptReport_SUCCEEDED, nil
	}
	maps.succeeded = int32(len(maps.tasks))
}

func (h *History) start(at int64, started *mrpb.AttemptStarted) {
	t := &h.current().phases[started.Type].tasks[started.Task]
	a := &attempt{AttemptStarted: started, task: t, startedMS: at}
	t.attempts = append(t.attempts, a)
	h.attempts[a.Id], h.running[a.Id] = a, a
	h.totals.increase(jobCounters[a.Type].launched, 1)
	if started.DataLocal {
		h.totals.increase(counters.DataLocalMaps, 1)
	}
}

func (h *History) end(at int64, ended *mrpb.AttemptEnded) {
	a, result := h.running[ended.Id], ended.Result
	delete(h.running, a.Id)
	a.state, a.finishedMS, a.progress, a.nodeURL = ended.State, at, nil, ended.NodeUrl
	a.failure, a.digest, a.files = result.GetFailure(), result.GetDigest(), result.GetFiles()
	a.status, a.heavyKeys, a.garbageBytes = result.GetStatus(), result.GetHeavyKeys(), result.GetGarbageBytes()
	a.counts = h.totals.pack(result.GetCounters())

	p, names := &h.current().phases[a.Type], jobCounters[a.Type]
	h.totals.increase(names.millis, max(at-a.startedMS, 0))
	switch a.state {
	case mrpb.AttemptReport_SUCCEEDED:
		p.succeeded++
		if old := a.task.winner; old != nil {
			h.totals.add(old.counts, -1)
		}
		a.task.winner = a
		h.totals.add(a.counts, +1)
	case mrpb.AttemptReport_FAILED:
		p.failedAttempts++
		h.totals.increase(names.failed, 1)
		if h.recentFailures = append(h.recentFailures, a); len(h.recentFailures) > maxRecentFailures {
			h.recentFailures = slices.Delete(h.recentFailures, 0, 1)
		}
	default:
		p.killedAttempts++
		h.totals.increase(names.killed, 1)
	}
}

func (h *History) revoke(revoked *mrpb.AttemptRevoked) {
	p := &h.current().phases[revoked.Type]
	p.succeeded--
	winner := p.tasks[revoked.Task].winner
	winner.state, winner.failure = mrpb.AttemptReport_REVOKED, &mrpb.Failure{Message: revoked.Reason}
}

func (h *History) killRunning(at int64, reason string) {
	result := &mrpb.Result{Failure: &mrpb.Failure{Message: reason}}
	for id := range h.running {
		h.end(at, &mrpb.AttemptEnded{Id: id, State: mrpb.AttemptReport_KILLED, Result: result})
	}
}

func (t *task) succeeded() bool {
	return t.winner != nil && t.winner.state == mrpb.AttemptReport_SUCCEEDED
}

// leader returns the running attempt that is furthest on, or nil.
func (t *task) leader() (leader *attempt) {
	for _, a := range t.attempts {
		if a.state == mrpb.AttemptReport_RUNNING && (leader == nil || a.fraction() > leader.fraction()) {
			leader = a
		}
	}
	return leader
}

func (a *attempt) fraction() float64 {
	if a.state == mrpb.AttemptReport_SUCCEEDED || a.state == mrpb.AttemptReport_REVOKED {
		return 1
	}
	// Written so that a NaN from a job's code counts as nothing.
	if fraction := a.progress.GetFraction(); fraction > 0 {
		return min(fraction, 1)
	}
	return 0
}

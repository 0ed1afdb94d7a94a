package engine

import (
	"container/list"
	"fmt"
	"math"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/settings"
)

// MaxMaps bounds the map tasks of one step, whose state must fit the
// AppMaster's memory.
const MaxMaps = 200_000

// step is one round of maps and reducers.
type step struct {
	plan          *mrpb.Plan
	maps, reduces *phase
	shuffle       shuffle
	// running holds every running *attempt, oldest first.
	running  list.List
	launches int

	// uber keeps the step from asking for what a resident worker can do.
	uber bool
	// vetted is set once the tasks are known to fit the cluster.
	vetted bool
	// slowStart is how many maps must have won before reducers start.
	slowStart  int
	timeout    time.Duration
	badRecords int64
	// counterNames holds those of every winner so far.
	counterNames counters.Set
	// When maps began to wait for a container, and when the whole step did.
	// Each is zero while there is no such wait.
	mapsStarved, stalled time.Time
	// failure is the first reason that the job cannot succeed.
	failure string
	// culprit is the failed attempt that failure quotes, if any.
	culprit string
}

// phase is a step's maps or its reducers.
type phase struct {
	kind  mrpb.TaskType
	tasks []task
	queue queue
	// won counts the tasks that have a winner.
	won  int
	pace pace

	size        size
	maxAttempts int
	speculative bool
	// grownTo is the most memory that the job's notes have mentioned.
	grownTo int64
}

// A task either has a winner, or else is running, queued or both.
type task struct {
	phase   *phase
	index   int32
	size    size
	running []*attempt
	queued  *list.Element
	// hosts hold its input. While it is queued, it has an element for each.
	hosts      []string
	queuedNear []*list.Element
	// winner is the ID of the one attempt whose output counts.
	winner     string
	badRecords int64
	output     mapOutput

	// launched counts this AppMaster's attempts; the others span AppMasters.
	launched, failures, losses int32
	// firstFailure describes the first failed attempt, whose ID is firstFailed.
	firstFailure, firstFailed string
	// unlucky is the node of the last attempt that failed or lagged.
	unlucky string
}

func newStep(plan *mrpb.Plan) *step {
	conf := settings.Conf(plan.Conf)
	s := &step{
		plan: plan,
		maps: &phase{
			kind:        mrpb.TaskType_MAP,
			size:        newSize(settings.MapMemoryMB.Get(conf), settings.MapVCores.Get(conf)),
			maxAttempts: settings.MapMaxAttempts.Get(conf),
			speculative: settings.MapSpeculative.Get(conf),
		},
		reduces: &phase{
			kind:        mrpb.TaskType_REDUCE,
			size:        newSize(settings.ReduceMemoryMB.Get(conf), settings.ReduceVCores.Get(conf)),
			maxAttempts: settings.ReduceMaxAttempts.Get(conf),
			speculative: settings.ReduceSpeculative.Get(conf),
		},
		shuffle:   newShuffle(),
		slowStart: int(math.Ceil(settings.SlowStart.Get(conf) * float64(len(plan.Splits)))),
		timeout:   time.Duration(settings.TaskTimeoutMS.Get(conf)) * time.Millisecond,
	}
	s.maps.populate(len(plan.Splits), plan.Splits)
	s.reduces.populate(int(plan.Reducers), nil)
	return s
}

// populate takes a split for each map, and none for reducers.
func (p *phase) populate(count int, splits []*mrpb.Split) {
	p.tasks = make([]task, count)
	for i := range p.tasks {
		p.tasks[i] = task{phase: p, index: int32(i), size: p.size}
		if splits != nil {
			p.tasks[i].hosts = splits[i].Hosts
		}
		p.queue.pushBack(&p.tasks[i])
	}
}

func (p *phase) done() bool { return p.won == len(p.tasks) }

func (p *phase) letter() byte { return "mr"[p.kind] }

func (p *phase) noun() string { return [...]string{"map", "reduce"}[p.kind] }

// done does not wait for maps that rerun after the last reducer has read them.
func (s *step) done() bool {
	if s.plan.Reducers == 0 {
		return s.maps.done()
	}
	return s.reduces.done()
}

func (s *step) phaseOf(kind mrpb.TaskType) *phase {
	if kind == mrpb.TaskType_MAP {
		return s.maps
	}
	return s.reduces
}

// ready returns the phase whose queued tasks may start. Reducers wait while
// any map does, since they would hold containers that it needs.
func (s *step) ready() *phase {
	if s.maps.queue.length > 0 || s.maps.won < s.slowStart {
		return s.maps
	}
	return s.reduces
}

// attempts returns a copy of the running attempts, oldest first.
func (s *step) attempts() []*attempt {
	attempts := make([]*attempt, 0, s.running.Len())
	for element := s.running.Front(); element != nil; element = element.Next() {
		attempts = append(attempts, element.Value.(*attempt))
	}
	return attempts
}

func (s *step) fail(format string, args ...any) { s.failBy("", format, args...) }

func (s *step) failBy(attempt, format string, args ...any) {
	if s.failure == "" {
		s.failure, s.culprit = fmt.Sprintf(format, args...), attempt
	}
}

func (e *Engine) startStep(start StartStep) {
	plan := start.Plan
	if len(plan.Splits) > MaxMaps {
		e.recordFailure("", fmt.Sprintf("the input makes %d map tasks, and the limit is %d: use larger splits (%s)",
			len(plan.Splits), MaxMaps, settings.SplitMaxSize.Key))
		return
	}
	s := newStep(plan)
	e.step = s
	s.uber = e.Spec.Uber && e.pool.residents > 0 && isTiny(plan)
	if start.Past != nil {
		s.vetted = true // a cluster that is still reassembling looks too small
		e.restore(start.Past)
		return
	}
	e.record(&mrpb.Record{Body: &mrpb.Record_StepPlanned{StepPlanned: &mrpb.StepPlanned{Plan: plan, Uber: s.uber}}})
	e.vet()
}

func isTiny(plan *mrpb.Plan) bool {
	var bytes int64
	for _, split := range plan.Splits {
		bytes += splitBytes(split)
	}
	return len(plan.Splits) <= settings.UberMaxMaps.Get(plan.Conf) &&
		int(plan.Reducers) <= settings.UberMaxReducers.Get(plan.Conf) &&
		bytes <= int64(settings.UberMaxBytes.Get(plan.Conf))
}

func splitBytes(split *mrpb.Split) (bytes int64) {
	for _, part := range split.Ranges {
		bytes += part.Length
	}
	return bytes
}

// vet fails a step whose tasks could never be placed, as soon as the cluster's
// size is known.
func (e *Engine) vet() {
	s, largest := e.step, e.pool.largestEver
	if s.vetted || e.pool.nodes == 0 {
		return
	}
	s.vetted = true
	for _, p := range []*phase{s.maps, s.reduces} {
		if len(p.tasks) > 0 && !largest.holds(p.size) && !e.pool.residentSize.holds(p.size) {
			s.fail("each %[1]s task needs %[2]v, but the largest node has room for %[3]v: "+
				"lower mapreduce.%[1]s.memory.mb or mapreduce.%[1]s.cpu.vcores, or add a larger node",
				p.noun(), p.size, largest)
		}
	}
}

func (e *Engine) endStep() {
	s := e.step
	reason := "the job failed"
	if s.failure == "" {
		reason = "its output is no longer needed"
	}
	for _, a := range s.attempts() {
		e.kill(a, reason)
	}
	e.step = nil
	if s.failure != "" {
		e.recordFailure(s.culprit, s.failure)
		return
	}
	e.record(&mrpb.Record{Body: &mrpb.Record_StepFinished{StepFinished: s.plan.Step}})
}

func (e *Engine) recordFailure(culprit, diagnostics string) {
	e.record(&mrpb.Record{Body: &mrpb.Record_JobFailed{JobFailed: &mrpb.JobFailed{Diagnostics: diagnostics, AttemptId: culprit}}})
}

func (e *Engine) taskID(t *task) string {
	return e.Job.Task(e.step.plan.Step, t.phase.letter(), t.index)
}

package journal

import (
	"math"
	"slices"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
)

// Run is a view of one attempt. Unlike a report it copies nothing, which suits
// questions about every attempt of a large job. It is good until the History changes.
type Run struct {
	*attempt
	step   *step
	totals *tally
}

// Stage is the maps or the reducers of one step.
type Stage struct {
	Plan             *mrpb.Plan
	Type             mrpb.TaskType
	Tasks, Succeeded int
	// Runs are in order of task, and then of start.
	Runs []Run
	// Start is the first attempt's, and End is when one last started or ended.
	Start, End time.Time
	// maps is set for reducers.
	maps *Stage
}

// Stages lists those that have had an attempt: by step, maps first.
func (h *History) Stages() (stages []Stage) {
	for _, s := range h.steps {
		var maps *Stage
		for _, kind := range []mrpb.TaskType{mrpb.TaskType_MAP, mrpb.TaskType_REDUCE} {
			p := &s.phases[kind]
			stage := Stage{Plan: s.plan, Type: kind, Tasks: len(p.tasks), Succeeded: int(p.succeeded), Runs: make([]Run, 0, len(p.tasks)), maps: maps}
			first, last := int64(math.MaxInt64), int64(0)
			for i := range p.tasks {
				for _, a := range p.tasks[i].attempts {
					stage.Runs = append(stage.Runs, Run{a, s, &h.totals})
					first, last = min(first, a.startedMS), max(last, a.startedMS, a.finishedMS)
				}
			}
			if len(stage.Runs) > 0 {
				stage.Start, stage.End, maps = time.UnixMilli(first), time.UnixMilli(last), &stage
				stages = append(stages, stage)
			}
		}
	}
	return stages
}

// Ready is when the stage's input was complete, or now if it still is not.
func (s Stage) Ready(now time.Time) time.Time {
	switch {
	case s.maps == nil:
		return s.Start
	case s.maps.Succeeded < s.maps.Tasks:
		return now
	}
	return s.maps.End
}

// Size is the number of attempts.
func (h *History) Size() int { return len(h.attempts) }

// Plan is that of the attempt's step.
func (r Run) Plan() *mrpb.Plan { return r.step.plan }

// State says whether and how the attempt has ended.
func (r Run) State() mrpb.AttemptReport_State { return r.state }

// Stands reports whether the attempt speaks for its task: it is the winner, or
// else the running attempt that is furthest on.
func (r Run) Stands() bool {
	return r.task.winner == r.attempt || (r.task.winner == nil && r.task.leader() == r.attempt)
}

// Winner is the attempt that succeeded at the same task, if one has.
func (r Run) Winner() (Run, bool) { return Run{r.task.winner, r.step, r.totals}, r.task.winner != nil }

// Spare is the speculative attempt that was started beside this one, if one was.
func (r Run) Spare() (Run, bool) {
	all := r.task.attempts
	if next := slices.Index(all, r.attempt) + 1; next < len(all) && all[next].Speculative {
		return Run{all[next], r.step, r.totals}, true
	}
	return Run{}, false
}

// SharesTaskWith reports whether the attempt with this ID is at the same task.
func (r Run) SharesTaskWith(id string) bool {
	return slices.ContainsFunc(r.task.attempts, func(a *attempt) bool { return a.Id == id })
}

// Progress runs from 0 to 1.
func (r Run) Progress() float64 { return r.fraction() }

// Start is when the attempt was launched.
func (r Run) Start() time.Time { return time.UnixMilli(r.startedMS) }

// End is now for an attempt that runs. It is never before Start.
func (r Run) End(now time.Time) time.Time {
	if r.state == mrpb.AttemptReport_RUNNING {
		return time.UnixMilli(max(now.UnixMilli(), r.startedMS))
	}
	return time.UnixMilli(max(r.finishedMS, r.startedMS))
}

// Took is the time from Start to End.
func (r Run) Took(now time.Time) time.Duration { return r.End(now).Sub(r.Start()) }

// Failure says why the attempt did not succeed.
func (r Run) Failure() *mrpb.Failure { return r.failure }

// HeavyKeys are a reducer's largest groups so far, heaviest first.
func (r Run) HeavyKeys() []*mrpb.HeavyKey { return r.heavyKeys }

// Count reads one of the attempt's counters.
func (r Run) Count(key counters.Key) int64 {
	for _, counter := range r.progress.GetCounters() {
		if counter.Name == key.Name && counter.Group == key.Group {
			return counter.Value
		}
	}
	if column, known := r.totals.numbers[key]; known {
		for _, c := range r.counts {
			if c.column == column {
				return c.value
			}
		}
	}
	return 0
}

// InputBytes is the size of a map's split, or of what a reducer has copied.
func (r Run) InputBytes() (bytes int64) {
	if r.Type == mrpb.TaskType_REDUCE {
		return r.Count(counters.ReduceShuffleBytes)
	}
	for _, part := range r.step.plan.Splits[r.Task].Ranges {
		bytes += part.Length
	}
	return bytes
}

// NeededBytes is an ended attempt's peak memory, less the garbage in it.
func (r Run) NeededBytes() int64 { return max(r.Count(counters.PhysicalMemoryBytes)-r.garbageBytes, 0) }

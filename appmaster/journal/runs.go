package journal

import (
	"iter"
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

// Runs yields every attempt: by step, maps first, then by task and by start.
func (h *History) Runs() iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for _, s := range h.steps {
			for kind := range s.phases {
				for i := range s.phases[kind].tasks {
					for _, a := range s.phases[kind].tasks[i].attempts {
						if !yield(Run{a, s, &h.totals}) {
							return
						}
					}
				}
			}
		}
	}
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

// Span is when the attempt started and ended. One that runs has lasted until now.
func (r Run) Span(now time.Time) (start, end time.Time) {
	if r.state == mrpb.AttemptReport_RUNNING {
		return time.UnixMilli(r.startedMS), time.UnixMilli(max(now.UnixMilli(), r.startedMS))
	}
	return time.UnixMilli(r.startedMS), time.UnixMilli(max(r.finishedMS, r.startedMS))
}

// Took is the length of Span.
func (r Run) Took(now time.Time) time.Duration {
	start, end := r.Span(now)
	return end.Sub(start)
}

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

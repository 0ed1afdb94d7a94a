package report

import (
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/diagnosis"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
)

const maxReducerBars = 200

// Overview sums up all of a job's attempts, in a size that does not grow with their number.
type Overview struct {
	Findings []api.Finding
	// Stages are by step, maps first.
	Stages   []Stage
	Timeline Timeline
	// Reducers are those of the last step that has started any.
	Reducers []ReducerBar
}

// Stage is the maps or the reducers of one step.
type Stage struct {
	Step             int
	Type             api.TaskType
	Tasks, Succeeded int
	// Took runs from the first attempt's start to the last one's end, or to now.
	Took time.Duration
	// Left is an estimate, or zero for none.
	Left time.Duration
	// Bytes, Records and Spills count what has been read and written so far.
	Bytes, Records, Spills int64
	Phases                 []Phase
}

// Phase is one of the things that a stage's tasks do in turn.
type Phase struct {
	Name string
	// Progress runs from 0 to 1.
	Progress float64
}

// ReducerBar is the input of the reducers First to Last, as that of the largest.
type ReducerBar struct {
	First, Last    int32
	Bytes, Records int64
	Attempt        string
}

// Overlook makes a job's overview.
func Overlook(job *api.Job, history *journal.History, now time.Time) *Overview {
	stages := history.Stages()
	overview := &Overview{Findings: diagnosis.Of(job, stages, now), Timeline: timeline(stages, now)}
	for _, plan := range history.Plans() {
		for kind, tasks := range []int{mrpb.TaskType_MAP: len(plan.Splits), mrpb.TaskType_REDUCE: int(plan.Reducers)} {
			stage := journal.Stage{Plan: plan, Type: mrpb.TaskType(kind), Tasks: tasks}
			if len(stages) > 0 && stages[0].Plan == plan && stages[0].Type == stage.Type {
				stage, stages = stages[0], stages[1:]
			}
			if tasks > 0 {
				overview.Stages = append(overview.Stages, summarize(stage, job.State, now))
			}
			if stage.Type == mrpb.TaskType_REDUCE && len(stage.Runs) > 0 {
				overview.Reducers = reducerBars(stage)
			}
		}
	}
	return overview
}

func summarize(stage journal.Stage, state api.State, now time.Time) Stage {
	summary := Stage{Step: int(stage.Plan.Step), Type: TaskType(stage.Type), Tasks: stage.Tasks, Succeeded: stage.Succeeded}
	phases := program.Phases(stage.Type, stage.Plan.Reducers)
	records := []counters.Key{mrpb.TaskType_MAP: counters.MapInputRecords, mrpb.TaskType_REDUCE: counters.ReduceInputRecords}[stage.Type]
	done := make([]float64, len(phases))
	for _, run := range stage.Runs {
		if !run.Stands() {
			continue
		}
		for i, phase := range phases {
			done[i] += phase.Done(run.Progress())
		}
		bytes := run.InputBytes()
		if stage.Type == mrpb.TaskType_MAP {
			bytes = int64(float64(bytes) * phases[0].Done(run.Progress()))
		}
		summary.Bytes += bytes
		summary.Records += run.Count(records)
		summary.Spills += run.Count(counters.Spills)
	}
	for i, phase := range phases {
		summary.Phases = append(summary.Phases, Phase{phase.Name, done[i] / float64(stage.Tasks)})
	}
	if summary.Took = stage.End.Sub(stage.Start); len(stage.Runs) > 0 && !state.Finished() && stage.Succeeded < stage.Tasks {
		summary.Took = max(now.Sub(stage.Start), 0)
		// Copying and merging keep pace with the maps, so only the reducing says how fast reducers are.
		pace := summary.Phases[0]
		if stage.Type == mrpb.TaskType_REDUCE {
			pace = summary.Phases[len(phases)-1]
		}
		summary.Left = extrapolate(now.Sub(stage.Ready(now)), pace.Progress)
	}
	return summary
}

// extrapolate makes no guess from too little.
func extrapolate(spent time.Duration, done float64) time.Duration {
	if spent < time.Second || done < 0.01 {
		return 0
	}
	return time.Duration(float64(spent) * (1 - done) / done)
}

func reducerBars(stage journal.Stage) []ReducerBar {
	each := int32(stage.Tasks+maxReducerBars-1) / maxReducerBars
	var bars []ReducerBar
	for first := int32(0); first < int32(stage.Tasks); first += each {
		bars = append(bars, ReducerBar{First: first, Last: min(first+each, int32(stage.Tasks)) - 1})
	}
	for _, run := range stage.Runs {
		if bar, bytes := &bars[run.Task/each], run.InputBytes(); run.Stands() && bytes >= bar.Bytes {
			bar.Bytes, bar.Records, bar.Attempt = bytes, run.Count(counters.ReduceInputRecords), run.Id
		}
	}
	return bars
}

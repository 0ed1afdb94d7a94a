// Package report turns what an AppMaster says of its job into the REST types.
// Clusters and local runs share it.
package report

import (
	"slices"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
)

// Job describes a job that is in the given state. The caller adds what only a
// runner knows, such as the ID and the output.
func Job(status *mrpb.Status, state api.State) api.Job {
	job := api.Job{
		Name:           status.GetName(),
		State:          state,
		Diagnostics:    status.GetDiagnostics(),
		Failure:        failure(status.GetCulprit()),
		Notes:          slices.Clone(status.GetNotes()),
		MapProgress:    status.GetMaps().GetProgress(),
		ReduceProgress: status.GetReduces().GetProgress(),
		Maps:           taskCounts(status.GetMaps()),
		Reduces:        taskCounts(status.GetReduces()),
		Step:           int(status.GetStep()),
		Counters:       byGroup(status.GetCounters()),
		Uber:           status.GetUber(),
		Started:        Time(status.GetStartedUnixMs()),
	}
	for i, name := range status.GetStepNames() {
		step := api.Step{Name: name, State: state}
		if i < job.Step {
			step.State = api.Succeeded
		} else if i > job.Step {
			step.State = api.Pending
		}
		job.Steps = append(job.Steps, step)
	}
	if state == api.Succeeded {
		job.MapProgress, job.ReduceProgress = 1, 1 // also with no tasks of a type
	}
	return job
}

func taskCounts(counts *mrpb.TaskCounts) api.TaskCounts {
	return api.TaskCounts{Total: int(counts.GetTotal()), Running: int(counts.GetRunning()), Succeeded: int(counts.GetSucceeded())}
}

func byGroup(snapshot []*mrpb.Counter) api.Counters {
	groups := api.Counters{}
	for _, counter := range snapshot {
		if groups[counter.Group] == nil {
			groups[counter.Group] = map[string]int64{}
		}
		groups[counter.Group][counter.Name] = counter.Value
	}
	return groups
}

// Time reads Unix milliseconds, of which zero means no time.
func Time(unixMS int64) time.Time {
	if unixMS == 0 {
		return time.Time{}
	}
	return time.UnixMilli(unixMS).UTC()
}

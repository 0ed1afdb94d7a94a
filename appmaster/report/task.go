package report

import (
	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
)

// TaskType spells a task's type as REST does.
func TaskType(taskType mrpb.TaskType) api.TaskType {
	if taskType == mrpb.TaskType_MAP {
		return api.MapTask
	}
	return api.ReduceTask
}

// Task describes a task.
func Task(task *mrpb.TaskReport) api.Task {
	described := api.Task{
		ID:       task.Id,
		Step:     int(task.Step),
		Type:     TaskType(task.Type),
		Index:    int(task.Index),
		State:    api.State(task.State.String()),
		Progress: task.Progress,
		Attempts: make([]api.Attempt, len(task.Attempts)),
	}
	for i, recorded := range task.Attempts {
		described.Attempts[i] = attempt(recorded)
	}
	return described
}

func attempt(report *mrpb.AttemptReport) api.Attempt {
	return api.Attempt{
		ID:          report.Id,
		State:       attemptState(report.State),
		Progress:    report.Progress,
		Speculative: report.Speculative,
		Status:      report.Status,
		Node:        report.NodeId,
		Container:   report.ContainerId,
		MemoryMB:    report.MemoryMb,
		Started:     Time(report.StartedUnixMs),
		Finished:    Time(report.FinishedUnixMs),
		Failure:     failure(report),
		Counters:    byGroup(report.Counters),
	}
}

// attemptState calls killed, as Hadoop does, every attempt that ended at no
// cost to its task. Its failure says what happened.
func attemptState(state mrpb.AttemptReport_State) api.State {
	switch state {
	case mrpb.AttemptReport_RUNNING:
		return api.Running
	case mrpb.AttemptReport_SUCCEEDED:
		return api.Succeeded
	case mrpb.AttemptReport_FAILED:
		return api.Failed
	default:
		return api.Killed
	}
}

func failure(attempt *mrpb.AttemptReport) *api.Failure {
	if attempt.GetFailure() == nil {
		return nil
	}
	return &api.Failure{
		Attempt: attempt.Id,
		Message: attempt.Failure.Message,
		Detail:  attempt.Failure.Detail,
		Path:    attempt.Failure.Position.GetPath(),
		Offset:  attempt.Failure.Position.GetOffset(),
	}
}

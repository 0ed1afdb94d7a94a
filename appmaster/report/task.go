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

// Task describes a task. The journal holds no progress, so running attempts
// take theirs from the live status, which may be nil.
func Task(task *mrpb.TaskReport, live *mrpb.Status) api.Task {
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
		if recorded.State != mrpb.AttemptReport_RUNNING {
			continue
		}
		for _, running := range live.GetRunning() {
			if running.Id == recorded.Id {
				described.Attempts[i] = attempt(running)
				described.Progress = max(described.Progress, running.Progress)
			}
		}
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
		Counters:    counters(report.Counters),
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
	if attempt.Failure == nil {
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

package yarn

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/rm"
)

func (r jobRequest) task() (api.Task, error) {
	tasks, err := r.tasks("")
	if i := slices.IndexFunc(tasks, func(task api.Task) bool { return task.ID == r.Vars["task"] }); i >= 0 {
		return tasks[i], nil
	}
	return api.Task{}, cmp.Or[error](err, api.CodeNotFound.Errorf("%s has no task %.100s", r.job.ID, r.Vars["task"]))
}

func (r jobRequest) attempt() (api.Task, api.Attempt, error) {
	task, err := r.task()
	if i := slices.IndexFunc(task.Attempts, func(attempt api.Attempt) bool { return attempt.ID == r.Vars["attempt"] }); i >= 0 {
		return task, task.Attempts[i], nil
	}
	return task, api.Attempt{}, cmp.Or[error](err, api.CodeNotFound.Errorf("%s has no attempt %.100s", task.ID, r.Vars["attempt"]))
}

// foremost is the attempt that speaks for a task: the one that succeeded, or
// else the running one that is furthest on. It is zero if there is neither.
func foremost(task api.Task) (best api.Attempt) {
	for _, attempt := range slices.Backward(task.Attempts) {
		if attempt.State == api.Succeeded && task.State == api.Succeeded {
			return attempt
		}
		if attempt.State == api.Running && attempt.Progress >= best.Progress {
			best = attempt
		}
	}
	return best
}

func describeTask(task api.Task) object {
	var start, finish time.Time
	if len(task.Attempts) > 0 {
		start = task.Attempts[0].Started
	}
	state, winner := string(task.State), ""
	switch {
	case task.State == api.Pending:
		state = "SCHEDULED"
	case task.State == api.Succeeded:
		winner, finish = foremost(task).ID, foremost(task).Finished
	case task.State.Finished() && len(task.Attempts) > 0:
		finish = task.Attempts[len(task.Attempts)-1].Finished
	}
	return object{
		"id": task.ID, "type": strings.ToUpper(string(task.Type)), "state": state, "progress": 100 * task.Progress,
		"startTime": millis(start), "finishTime": millis(finish), "elapsedTime": elapsed(start, finish), "successfulAttempt": winner,
	}
}

func listTasks(r jobRequest) (any, error) {
	letter := r.URL.Query().Get("type")
	taskType, known := map[string]api.TaskType{"": "", "m": api.MapTask, "r": api.ReduceTask}[letter]
	if !known {
		return nil, api.CodeInvalid.Errorf("type is %.100q, but it must be m or r", letter)
	}
	tasks, err := r.tasks(taskType)
	return object{"tasks": listOf("task", tasks, describeTask)}, err
}

func getTask(r jobRequest) (any, error) {
	task, err := r.task()
	return object{"task": describeTask(task)}, err
}

func describeAttempt(task api.Task, attempt api.Attempt, node rm.Node) object {
	return object{
		"id": attempt.ID, "type": strings.ToUpper(string(task.Type)), "state": attempt.State, "progress": 100 * attempt.Progress,
		"status": attempt.Status, "diagnostics": cmp.Or(attempt.Failure, new(api.Failure)).Message,
		"startTime": millis(attempt.Started), "finishTime": millis(attempt.Finished), "elapsedTime": elapsed(attempt.Started, attempt.Finished),
		"assignedContainerId": attempt.Container, "nodeHttpAddress": address(node), "rack": rack(node),
	}
}

func listAttempts(r jobRequest) (any, error) {
	task, err := r.task()
	nodes, nodesErr := r.nodesByID(r.Context())
	return object{"taskAttempts": listOf("taskAttempt", task.Attempts, func(attempt api.Attempt) object {
		return describeAttempt(task, attempt, nodes[attempt.Node])
	})}, cmp.Or(err, nodesErr)
}

func getAttempt(r jobRequest) (any, error) {
	task, attempt, err := r.attempt()
	nodes, nodesErr := r.nodesByID(r.Context())
	return object{"taskAttempt": describeAttempt(task, attempt, nodes[attempt.Node])}, cmp.Or(err, nodesErr)
}

func attemptState(r jobRequest) (any, error) {
	_, attempt, err := r.attempt()
	return object{"state": attempt.State}, err
}

// killAttempt stops the attempt's container, which costs its task nothing.
func killAttempt(r jobRequest) (any, error) {
	_, attempt, err := r.attempt()
	if err := cmp.Or(r.wantsKill(), err); err != nil {
		return nil, err
	}
	if attempt.State != api.Running {
		return object{"state": attempt.State}, nil
	}
	err = r.RM.StopContainer(r.Context(), appOf(r.job), attempt.Container)
	return Accepted{r.Origin + r.URL.Path, object{"state": attempt.State}}, err
}

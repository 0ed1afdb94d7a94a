package yarn

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/weftmr/weft/api"
)

// jobRequest is a request about one job, to its AppMaster or to history. The
// leader answers for both, whether or not the job has ended.
type jobRequest struct {
	*Request
	*API
	job *api.Job
}

func (a *API) onJob(serve func(jobRequest) (any, error)) func(*Request) (any, error) {
	return func(r *Request) (any, error) {
		job, err := a.Jobs.Job(r.Context(), cmp.Or(r.Vars["id"], r.Vars["app"]), 0, "")
		if err != nil {
			return nil, err
		}
		if app := r.Vars["app"]; app != "" && app != appOf(job) {
			return nil, api.CodeNotFound.Errorf("%s does not belong to %.100s", job.ID, app)
		}
		return serve(jobRequest{r, a, job})
	}
}

func appOf(job *api.Job) string {
	id, _ := api.ParseAppID(job.ID) // the ResourceManager made it
	return id.String()
}

// tasks lists those of one type, or with "" of both.
func (r jobRequest) tasks(taskType api.TaskType) ([]api.Task, error) {
	page, err := r.Jobs.Tasks(r.Context(), r.job.ID, taskType, "", math.MaxInt32)
	if err != nil {
		return nil, err
	}
	return page.Tasks, nil
}

var jobStates = []string{"NEW", "INITED", "RUNNING", "SUCCEEDED", "FAILED", "KILL_WAIT", "KILLED", "ERROR"}

func describeJob(job *api.Job) object {
	state := string(job.State)
	if job.State == api.Pending {
		state = "NEW"
	}
	return object{
		"id": job.ID, "name": job.Name, "user": job.User, "queue": queuePath(job.Queue), "state": state,
		"startTime": millis(job.Started), "finishTime": millis(job.Finished),
		"mapsTotal": job.Maps.Total, "mapsCompleted": job.Maps.Succeeded,
		"reducesTotal": job.Reduces.Total, "reducesCompleted": job.Reduces.Succeeded,
	}
}

func (a *API) finishedJobs(r *Request) (any, error) {
	filter, filterErr := r.filter()
	states, statesErr := r.choices(jobStates, "state")
	if err := cmp.Or(filterErr, statesErr); err != nil {
		return nil, err
	}
	var found []api.Job
	for after := ""; len(found) < filter.limit; {
		page, err := a.Jobs.List(r.Context(), after, 100)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(page.Jobs, func(job api.Job) bool {
			return !job.State.Finished() || !among(states, string(job.State)) ||
				!filter.admits(job.User, job.Queue, millis(job.Started), millis(job.Finished))
		})...)
		if after = page.Next; after == "" {
			break
		}
	}
	return object{"jobs": listOf("job", found[:min(len(found), filter.limit)], func(job api.Job) object {
		described := describeJob(&job)
		described["submitTime"] = millis(job.Submitted)
		return described
	})}, nil
}

// attemptTally sums up the attempts at one type of task.
type attemptTally struct {
	states map[api.State]int
	// succeededMS is how long those that succeeded took together.
	succeededMS int64
}

func (t attemptTally) averageMS() int64 {
	return t.succeededMS / int64(max(t.states[api.Succeeded], 1))
}

// detail is what both an AppMaster and history say of a job.
func (r jobRequest) detail() (described object, ofMaps, ofReduces attemptTally, err error) {
	tasks, err := r.tasks("")
	ofMaps.states, ofReduces.states = map[api.State]int{}, map[api.State]int{}
	for _, task := range tasks {
		tally := &ofMaps
		if task.Type == api.ReduceTask {
			tally = &ofReduces
		}
		for _, attempt := range task.Attempts {
			if tally.states[attempt.State]++; attempt.State == api.Succeeded {
				tally.succeededMS += elapsed(attempt.Started, attempt.Finished)
			}
		}
	}
	described = describeJob(r.job)
	maps.Copy(described, object{
		"uberized": r.job.Uber, "diagnostics": r.job.Diagnostics,
		"successfulMapAttempts": ofMaps.states[api.Succeeded], "successfulReduceAttempts": ofReduces.states[api.Succeeded],
		"failedMapAttempts": ofMaps.states[api.Failed], "failedReduceAttempts": ofReduces.states[api.Failed],
		"killedMapAttempts": ofMaps.states[api.Killed], "killedReduceAttempts": ofReduces.states[api.Killed],
	})
	return described, ofMaps, ofReduces, err
}

func historyJob(r jobRequest) (any, error) {
	described, ofMaps, ofReduces, err := r.detail()
	maps.Copy(described, object{"submitTime": millis(r.job.Submitted), "avgMapTime": ofMaps.averageMS(), "avgReduceTime": ofReduces.averageMS()})
	return object{"job": described}, err
}

func (r jobRequest) liveDetail() (object, error) {
	described, ofMaps, ofReduces, err := r.detail()
	pending := func(counts api.TaskCounts) int { return counts.Total - counts.Running - counts.Succeeded }
	maps.Copy(described, object{
		"elapsedTime": elapsed(r.job.Started, r.job.Finished),
		"mapProgress": 100 * r.job.MapProgress, "reduceProgress": 100 * r.job.ReduceProgress,
		"mapsPending": pending(r.job.Maps), "reducesPending": pending(r.job.Reduces),
		"mapsRunning": r.job.Maps.Running, "reducesRunning": r.job.Reduces.Running,
		"runningMapAttempts": ofMaps.states[api.Running], "runningReduceAttempts": ofReduces.states[api.Running],
		// An attempt exists only once it has a container.
		"newMapAttempts": 0, "newReduceAttempts": 0,
	})
	return described, err
}

func masterJob(r jobRequest) (any, error) {
	described, err := r.liveDetail()
	return object{"job": described}, err
}

func masterJobs(r jobRequest) (any, error) {
	described, err := r.liveDetail()
	return object{"jobs": object{"job": []object{described}}}, err
}

func masterInfo(r jobRequest) (any, error) {
	return object{"info": object{
		"appId": appOf(r.job), "name": r.job.Name, "user": r.job.User,
		"startedOn": millis(r.job.Started), "elapsedTime": elapsed(r.job.Started, r.job.Finished),
	}}, nil
}

func jobAttempts(r jobRequest) (any, error) {
	nodes, err := r.nodesByID(r.Context())
	return object{"jobAttempts": listOf("jobAttempt", started(r.job.AppMasters), func(master api.AppMaster) object {
		return describeMaster(r.Request, appOf(r.job), master, nodes)
	})}, err
}

func jobConf(r jobRequest) (any, error) {
	conf, err := r.Jobs.Conf(r.Context(), r.job.ID, 0)
	described := listOf("property", slices.Sorted(maps.Keys(conf)), func(key string) object {
		return object{"name": key, "value": conf[key], "source": []string{r.job.JobFile}}
	})
	described["path"] = r.job.JobFile
	return object{"conf": described}, err
}

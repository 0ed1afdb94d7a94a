package yarn

import (
	"maps"
	"slices"

	"github.com/weftmr/weft/api"
)

// describeCounters lists the groups under listName, and has describe spell each counter.
func describeCounters(id, listName string, all api.Counters, describe func(group, name string) object) object {
	described := listOf(listName, slices.Sorted(maps.Keys(all)), func(group string) object {
		counters := listOf("counter", slices.Sorted(maps.Keys(all[group])), func(name string) object { return describe(group, name) })
		counters["counterGroupName"] = group
		return counters
	})
	described["id"] = id
	return described
}

func plainCounters(id, listName string, all api.Counters) object {
	return describeCounters(id, listName, all, func(group, name string) object { return object{"name": name, "value": all[group][name]} })
}

func jobCounters(r jobRequest) (any, error) {
	type key struct {
		taskType    api.TaskType
		group, name string
	}
	sums := map[key]int64{}
	tasks, err := r.tasks("")
	for _, task := range tasks {
		for group, values := range foremost(task).Counters {
			for name, value := range values {
				sums[key{task.Type, group, name}] += value
			}
		}
	}
	return object{"jobCounters": describeCounters(r.job.ID, "counterGroup", r.job.Counters, func(group, name string) object {
		return object{
			"name": name, "totalCounterValue": r.job.Counters[group][name],
			"mapCounterValue": sums[key{api.MapTask, group, name}], "reduceCounterValue": sums[key{api.ReduceTask, group, name}],
		}
	})}, err
}

func taskCounters(r jobRequest) (any, error) {
	task, err := r.task()
	return object{"jobTaskCounters": plainCounters(task.ID, "taskCounterGroup", foremost(task).Counters)}, err
}

func attemptCounters(r jobRequest) (any, error) {
	_, attempt, err := r.attempt()
	return object{"jobTaskAttemptCounters": plainCounters(attempt.ID, "taskAttemptCounterGroup", attempt.Counters)}, err
}

package report

import (
	"cmp"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
)

// Selection picks some of a job's tasks. An empty Type or State picks all.
type Selection struct {
	Type  api.TaskType
	State api.State
	// Retried picks those with more than one attempt.
	Retried bool
	// Slowest orders them by their longest attempt, rather than by step, type and index.
	Slowest bool
	// First and Limit cut a page from the result.
	First, Limit int
}

// Select returns a page of tasks, and how many there are on all pages.
func Select(history *journal.History, wanted Selection) (tasks []api.Task, total int) {
	var refs []journal.TaskRef
	state := mrpb.TaskReport_State(mrpb.TaskReport_State_value[string(wanted.State)])
	for ref := range history.TaskRefs() {
		if (wanted.Type == "" || wanted.Type == TaskType(ref.Type)) && (wanted.State == "" || state == ref.State) && (!wanted.Retried || ref.Attempts > 1) {
			refs = append(refs, ref)
		}
	}
	if wanted.Slowest {
		slices.SortFunc(refs, func(a, b journal.TaskRef) int {
			return cmp.Or(cmp.Compare(b.Took, a.Took), int(a.Step-b.Step), int(a.Type-b.Type), int(a.Index-b.Index))
		})
	}
	page := refs[min(wanted.First, len(refs)):]
	tasks = []api.Task{}
	for _, ref := range page[:min(wanted.Limit, len(page))] {
		tasks = append(tasks, Task(history.Task(ref.Step, ref.Type, ref.Index)))
	}
	return tasks, len(refs)
}

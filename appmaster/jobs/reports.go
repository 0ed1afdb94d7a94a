package jobs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strconv"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/rm"
)

// Spec returns a job's definition.
func (s *Service) Spec(ctx context.Context, id string) (*mrpb.JobSpec, error) {
	app, err := s.application(ctx, id)
	if err != nil {
		return nil, err
	}
	return files{s.store, app.Application}.spec(ctx)
}

// Plan returns the plan of a step.
func (s *Service) Plan(ctx context.Context, id string, step int) (*mrpb.Plan, error) {
	_, history, err := s.history(ctx, id)
	if err != nil {
		return nil, err
	}
	if plan := findPlan(history, step); plan != nil {
		return plan, nil
	}
	return nil, noPlan(id, step)
}

// Conf returns every setting and parameter of a step. Before any plan, which
// adds those of the job's code, it returns the submission's.
func (s *Service) Conf(ctx context.Context, id string, step int) (map[string]string, error) {
	app, history, err := s.history(ctx, id)
	if err != nil {
		return nil, err
	}
	defaults := settings.Conf{}
	for _, row := range settings.Table() {
		defaults[row.Key] = row.Default
	}
	if plan := findPlan(history, step); plan != nil {
		return settings.Merge(defaults, plan.Conf), nil
	}
	if step > 0 {
		return nil, noPlan(id, step)
	}
	spec, err := files{s.store, app.Application}.spec(ctx)
	return settings.Merge(defaults, spec.GetSiteConf(), spec.GetConf()), err
}

// Tasks returns a page of a job's tasks of one type, or with "" of both.
func (s *Service) Tasks(ctx context.Context, id string, wanted api.TaskType, page string, limit int) (*api.TaskPage, error) {
	// Steps are only ever added, so a position stays good while the job runs.
	first, err := strconv.ParseUint(cmp.Or(page, "0"), 10, 31)
	if err != nil {
		return nil, badPage(page)
	}
	app, history, err := s.history(ctx, id)
	if err != nil {
		return nil, err
	}
	list, live, position := &api.TaskPage{Tasks: []api.Task{}}, liveStatus(app), uint64(0)
	for _, plan := range history.Plans() {
		for _, taskType := range []mrpb.TaskType{mrpb.TaskType_MAP, mrpb.TaskType_REDUCE} {
			if wanted != "" && wanted != report.TaskType(taskType) {
				continue
			}
			for task := range history.Tasks(plan.Step, taskType) {
				if len(list.Tasks) == limit {
					list.Next = strconv.FormatUint(position, 10)
					return list, nil
				}
				if position++; position > first {
					list.Tasks = append(list.Tasks, report.Task(task, live))
				}
			}
		}
	}
	return list, nil
}

// Output describes a succeeded job's output, with up to this many first lines.
func (s *Service) Output(ctx context.Context, id string, lines int) (*api.Output, error) {
	app, err := s.application(ctx, id)
	if err != nil {
		return nil, err
	}
	if state := stateOf(app.Application); state != api.Succeeded {
		return nil, api.CodeConflict.Errorf("%s has no output, since its state is %s", id, state)
	}
	output, err := files{s.store, app.Application}.preview(ctx, lines)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, api.CodeNotFound.Errorf("the output of %s is no longer in %s", id, outputOf(app.Application))
	}
	return output, err
}

func (s *Service) history(ctx context.Context, id string) (rm.Application, *journal.History, error) {
	app, err := s.application(ctx, id)
	if err != nil {
		return app, nil, err
	}
	history, err := files{s.store, app.Application}.history(ctx)
	return app, history, err
}

// findPlan searches, because a resumed job's plans do not start at step 0.
func findPlan(history *journal.History, step int) *mrpb.Plan {
	for _, plan := range history.Plans() {
		if int(plan.Step) == step {
			return plan
		}
	}
	return nil
}

func noPlan(id string, step int) error {
	return api.CodeNotFound.Errorf("%s has not planned a step %d (the first is 0)", id, step)
}

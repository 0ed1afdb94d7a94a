package jobs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/apps"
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
	_, plan, err := s.findPlan(ctx, id, step)
	if plan == nil && err == nil {
		return nil, noPlan(id, step)
	}
	return plan, err
}

// Conf returns every setting and parameter of a step. Before any plan, which
// adds those of the job's code, it returns the submission's.
func (s *Service) Conf(ctx context.Context, id string, step int) (map[string]string, error) {
	app, plan, err := s.findPlan(ctx, id, step)
	if err != nil {
		return nil, err
	}
	defaults := settings.Conf{}
	for _, row := range settings.Table() {
		defaults[row.Key] = row.Default
	}
	if plan != nil {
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
		return nil, apps.BadPage(page)
	}
	tasks, total, err := s.SelectTasks(ctx, id, report.Selection{Type: wanted, First: int(first), Limit: limit})
	list := &api.TaskPage{Tasks: tasks}
	if next := int(first) + limit; next < total {
		list.Next = strconv.Itoa(next)
	}
	return list, err
}

// Output describes a succeeded job's output, with up to this many first lines.
func (s *Service) Output(ctx context.Context, id string, lines int) (*api.Output, error) {
	app, err := s.application(ctx, id)
	if err != nil {
		return nil, err
	}
	if state := apps.State(app.Application); state != api.Succeeded {
		return nil, api.CodeConflict.Errorf("%s has no output, since its state is %s", id, state)
	}
	if ctx, err = s.forOutput(ctx, outputOf(app.Application)); err != nil {
		return nil, err
	}
	output, err := files{s.store, app.Application}.preview(ctx, lines)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, api.CodeNotFound.Errorf("the output of %s is no longer in %s", id, outputOf(app.Application))
	}
	if err != nil {
		return nil, err
	}
	// A client on another machine reaches the store only by this name.
	if rest, inStore := strings.CutPrefix(output.Path, s.paths.data+"/"); inStore {
		output.Path = api.StoreScheme + "/" + rest
	} else if rest, private := strings.CutPrefix(output.Path, s.store.UserDir(app.Spec.User)+"/"); private {
		output.Path = api.PrivateArea + "/" + rest
	}
	return output, nil
}

// findPlan searches, because a resumed job's plans do not start at step 0. It may find none.
func (s *Service) findPlan(ctx context.Context, id string, step int) (app rm.Application, found *mrpb.Plan, err error) {
	if app, err = s.application(ctx, id); err == nil {
		err = s.withHistory(ctx, app, func(history *journal.History) {
			for _, plan := range history.Plans() {
				if int(plan.Step) == step {
					found = plan
				}
			}
		})
	}
	return app, found, err
}

func noPlan(id string, step int) error {
	return api.CodeNotFound.Errorf("%s has not planned a step %d (the first is 0)", id, step)
}

package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/rm"
)

// Job returns a job's status. For up to wait it first holds on until the job
// ends or, if a revision is given, until the job has another.
func (s *Service) Job(ctx context.Context, id string, wait time.Duration, seen string) (*api.Job, error) {
	app, err := s.application(ctx, id)
	if err != nil {
		return nil, err
	}
	if app, err = s.apps.Await(ctx, app, wait, seen); err != nil {
		return nil, err
	}
	return s.describe(ctx, app), nil
}

// List returns a page of jobs, newest first, without their counters.
func (s *Service) List(ctx context.Context, page string, limit int) (*api.JobPage, error) {
	found, next, err := s.apps.List(ctx, Type, page, limit)
	if err != nil {
		return nil, err
	}
	list := &api.JobPage{Jobs: make([]api.Job, len(found)), Next: next}
	for i, app := range found {
		list.Jobs[i] = *s.describe(ctx, app)
		clear(list.Jobs[i].Counters)
	}
	return list, nil
}

// Kill asks for a job to end. One whose outcome is already fixed keeps it.
func (s *Service) Kill(ctx context.Context, id string) (*api.Job, error) {
	app, err := s.application(ctx, id)
	if err != nil {
		return nil, err
	}
	if app, err = s.apps.Kill(ctx, app); err != nil {
		return nil, err
	}
	return s.describe(ctx, app), nil
}

// describe cannot fail: the outcome is known even when the journal is unreadable.
func (s *Service) describe(ctx context.Context, app rm.Application) *api.Job {
	stored := files{s.store, app.Application}
	status := liveStatus(app)
	var unreadable error
	if status == nil && len(app.Attempts) > 0 {
		status, unreadable = s.storedStatus(ctx, app)
	}
	general := apps.Describe(app)
	job := report.Job(status, general.State)
	if unreadable != nil {
		job.Notes = append(job.Notes, fmt.Sprintf("the job's tasks and counters cannot be shown: %v", unreadable))
	}
	job.ID = appID(app.Application).Job()
	job.Name = cmp.Or(app.Spec.Name, job.Name)
	job.User, job.Queue, job.Priority = general.User, general.Queue, general.Priority
	job.Output = outputOf(app.Application)
	job.JobFile = s.store.Path(store.ArtifactDir + stored.specSHA256())
	job.Waiting = waitingFor(app)
	job.Diagnostics = app.Diagnostics
	job.Submitted, job.Finished = general.Submitted, general.Finished
	job.Revision, job.AppMasters = general.Revision, general.AppMasters
	if len(job.Steps) == 0 {
		// Until there is a plan, the decision made at submission stands.
		spec, err := stored.spec(ctx)
		job.Uber = err == nil && spec.Uber
	}
	if len(job.AppMasters) > 0 {
		job.Started = job.AppMasters[0].Started
	}
	job.Notes = append(growthNotes(app.Attempts), job.Notes...)
	if s.rm.CheckControl(ctx, app.Application) != nil {
		dropDetail(job.Failure)
	}
	return &job
}

// dropDetail is for a viewer, who may not read the log that a failure quotes.
func dropDetail(failure *api.Failure) {
	if failure != nil {
		failure.Message, _, _ = strings.Cut(failure.Message, "\n")
		failure.Detail = ""
	}
}

// hideLogs drops the details of these tasks' failures, unless ctx's user may read the job's logs.
func (s *Service) hideLogs(ctx context.Context, app rm.Application, tasks ...api.Task) {
	if s.rm.CheckControl(ctx, app.Application) == nil {
		return
	}
	for _, task := range tasks {
		for _, attempt := range task.Attempts {
			dropDetail(attempt.Failure)
		}
	}
}

// growthNotes says where an AppMaster's container had to be made larger.
func growthNotes(attempts []*platformpb.ApplicationAttempt) (notes []string) {
	for i := 1; i < len(attempts); i++ {
		had, got := attempts[i-1].Container.GetResources().GetMemoryMb(), attempts[i].Container.GetResources().GetMemoryMb()
		if got > had {
			notes = append(notes, fmt.Sprintf("the AppMaster's container, where a tiny job's tasks also run, "+
				"ran out of memory with %d MB and was retried with %d MB; set %s to start with more", had, got, settings.MasterMemoryMB.Key))
		}
	}
	return notes
}

// liveStatus is nil unless an AppMaster has reported to this leader.
func liveStatus(app rm.Application) *mrpb.Status {
	status := new(mrpb.Status)
	if detail := app.Report.GetDetail(); len(detail) == 0 || proto.Unmarshal(detail, status) != nil {
		return nil
	}
	return status
}

func waitingFor(app rm.Application) string {
	switch {
	case app.Waiting != "" || app.State != platformpb.Application_FINISHING:
		return app.Waiting
	case app.Outcome == platformpb.Outcome_SUCCEEDED:
		return "" // the ordinary last moment of a job
	}
	return "stopping its tasks and removing their output"
}

// outputOf needs no spec from the store: the output is a job's first claim.
func outputOf(app *platformpb.Application) string {
	if claims := app.Spec.GetClaims(); len(claims) > 0 {
		return claims[0]
	}
	return ""
}

func endTime(app *platformpb.Application) time.Time {
	if app.FinishedUnixMs == 0 {
		return time.Now()
	}
	return time.UnixMilli(app.FinishedUnixMs)
}

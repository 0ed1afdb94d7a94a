package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/report"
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
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for waiting.Err() == nil && app.State != platformpb.Application_FINISHED && (seen == "" || seen == revision(app)) {
		switch next, err := s.rm.Wait(waiting, app.Id, app.Revision); {
		case err == nil:
			app = next
		case waiting.Err() == nil:
			return nil, err
		}
	}
	return s.describe(ctx, app), ctx.Err()
}

// List returns a page of jobs, newest first, without their counters.
func (s *Service) List(ctx context.Context, page string, limit int) (*api.JobPage, error) {
	if _, err := api.ParseAppID(page); err != nil && page != "" {
		return nil, badPage(page)
	}
	apps, next, err := s.rm.Applications(ctx, rm.Page{
		After: page,
		Limit: limit,
		Match: func(app *platformpb.Application) bool { return app.Spec.GetType() == Type },
	})
	if err != nil {
		return nil, err
	}
	list := &api.JobPage{Jobs: make([]api.Job, len(apps)), Next: next}
	for i, app := range apps {
		list.Jobs[i] = *s.describe(ctx, app)
		clear(list.Jobs[i].Counters)
	}
	return list, nil
}

func badPage(page string) error {
	return api.CodeInvalid.Errorf(`page is %.100q, but it must be the "next" of the page before`, page)
}

// Kill asks for a job to end. One whose outcome is already fixed keeps it.
func (s *Service) Kill(ctx context.Context, user, id string) (*api.Job, error) {
	app, err := s.application(ctx, id)
	if err != nil {
		return nil, err
	}
	if _, err := s.rm.Kill(ctx, app.Id, "killed by "+user); err != nil && !errors.Is(err, rm.ErrTooLate) {
		return nil, err
	}
	return s.Job(ctx, id, 0, "")
}

// describe cannot fail: the outcome is known even when the journal is unreadable.
func (s *Service) describe(ctx context.Context, app rm.Application) *api.Job {
	stored := files{s.store, app.Application}
	status := liveStatus(app)
	var unreadable error
	if status == nil && len(app.Attempts) > 0 {
		status, unreadable = stored.status(ctx)
	}
	job := report.Job(status, stateOf(app.Application))
	if unreadable != nil {
		job.Notes = append(job.Notes, fmt.Sprintf("the job's tasks and counters cannot be shown: %v", unreadable))
	}
	job.ID = appID(app.Application).Job()
	job.Name = cmp.Or(app.Spec.Name, job.Name)
	job.User, job.Queue, job.Priority = app.Spec.User, app.Spec.Queue, int(app.Spec.Priority)
	job.Output = outputOf(app.Application)
	job.JobFile = s.store.Path(store.ArtifactDir + stored.specSHA256())
	job.Waiting = waitingFor(app)
	job.Diagnostics = app.Diagnostics
	job.Submitted, job.Finished = report.Time(app.SubmittedUnixMs), report.Time(app.FinishedUnixMs)
	job.Revision = revision(app)
	if len(job.Steps) == 0 {
		// Until there is a plan, the decision made at submission stands.
		spec, err := stored.spec(ctx)
		job.Uber = err == nil && spec.Uber
	}
	for i, attempt := range app.Attempts {
		job.AppMasters = append(job.AppMasters, api.AppMaster{
			Attempt:     int(attempt.Number),
			Container:   attempt.Container.GetId(),
			Node:        attempt.Container.GetNodeId(),
			Started:     report.Time(attempt.StartedUnixMs),
			Finished:    report.Time(attempt.EndedUnixMs),
			Diagnostics: attempt.Diagnostics,
		})
		if i == 0 {
			job.Started = report.Time(attempt.StartedUnixMs)
		}
	}
	job.Notes = append(growthNotes(app.Attempts), job.Notes...)
	return &job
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

// stateOf never goes back to pending, and shows an outcome only after the finalizer.
func stateOf(app *platformpb.Application) api.State {
	switch {
	case app.State == platformpb.Application_FINISHED:
		return api.State(app.Outcome.String())
	case len(app.Attempts) == 0:
		return api.Pending
	}
	return api.Running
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

func revision(app rm.Application) string { return strconv.FormatUint(app.Revision, 10) }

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

package jobs

import (
	"context"
	"encoding/json"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/diagnosis"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm"
)

const (
	// overviewFile saves replaying the journal of a finished job with many attempts.
	overviewFile = "overview.v1"
	manyAttempts = 2000
	keptNames    = 100_000
)

// Overview returns a job's status, with its diagnosis and what else its attempts show.
func (s *Service) Overview(ctx context.Context, id string) (*api.Job, *report.Overview, error) {
	app, err := s.application(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	job, overview := s.describe(ctx, app), files{s.store, app.Application}.overview(ctx)
	if overview == nil {
		err = s.withHistory(ctx, app, func(history *journal.History) { overview = report.Overlook(job, history, time.Now()) })
		if err != nil {
			return nil, nil, err
		}
	}
	if s.rm.CheckControl(ctx, app.Application) != nil {
		overview.Findings = diagnosis.Public(overview.Findings)
	}
	return job, overview, nil
}

// overview is nil unless one is stored, and was made for the outcome that stands.
func (f files) overview(ctx context.Context) *report.Overview {
	var stored storedOverview
	if f.app.State != platformpb.Application_FINISHED {
		return nil
	}
	if content, err := f.Get(ctx, overviewFile); err != nil || json.Unmarshal(content, &stored) != nil || stored.Outcome != f.app.Outcome {
		return nil
	}
	return stored.Overview
}

type storedOverview struct {
	Outcome  platformpb.Outcome
	Overview *report.Overview
}

func (f files) putOverview(ctx context.Context, history *journal.History) error {
	if history.Size() < manyAttempts {
		return nil
	}
	job := report.Job(history.Status(), api.State(f.app.Outcome.String()))
	job.ID, job.Diagnostics = appID(f.app).Job(), f.app.Diagnostics
	content, err := json.Marshal(storedOverview{f.app.Outcome, report.Overlook(&job, history, time.Now())})
	if err != nil {
		return err
	}
	return f.store.Put(ctx, store.ApplicationFile(f.app.Id, overviewFile), content)
}

// SelectTasks returns a page of a job's tasks, and how many there are on all pages.
func (s *Service) SelectTasks(ctx context.Context, id string, wanted report.Selection) (tasks []api.Task, total int, err error) {
	app, err := s.application(ctx, id)
	if err == nil {
		err = s.withHistory(ctx, app, func(history *journal.History) { tasks, total = report.Select(history, wanted) })
		s.hideLogs(ctx, app, tasks...)
	}
	return tasks, total, err
}

// TaskOf returns the task that an attempt is at, and its split if it is a map.
func (s *Service) TaskOf(ctx context.Context, id, attemptID string) (*api.Task, *mrpb.Split, error) {
	app, err := s.application(ctx, id)
	var found *mrpb.TaskReport
	if err == nil {
		err = s.withHistory(ctx, app, func(history *journal.History) { found = history.TaskOf(attemptID) })
	}
	if err != nil {
		return nil, nil, err
	}
	if found == nil {
		return nil, nil, api.CodeNotFound.Errorf("%s has no attempt %.100s", id, attemptID)
	}
	task := report.Task(found)
	s.hideLogs(ctx, app, task)
	return &task, found.Split, nil
}

// NameOf gives an application's name, which for a job may be the one in its code.
func (s *Service) NameOf(ctx context.Context, app *platformpb.Application) string {
	if app.Spec.Name != "" || app.Spec.Type != Type || len(app.Attempts) == 0 {
		return app.Spec.Name
	}
	name, known := s.names.Get(app.Id)
	if !known {
		status, err := s.storedStatus(ctx, rm.Application{Application: app})
		if name = status.GetName(); err == nil && (name != "" || app.State == platformpb.Application_FINISHED) {
			s.names.Add(app.Id, name)
		}
	}
	return name
}

// Resubmission returns what would run a job again, less its secrets.
func (s *Service) Resubmission(ctx context.Context, id string) (*api.Submission, error) {
	app, err := s.application(ctx, id)
	if err == nil {
		err = s.rm.CheckControl(ctx, app.Application)
	}
	if err != nil {
		return nil, err
	}
	spec, err := files{s.store, app.Application}.spec(ctx)
	if err != nil {
		return nil, err
	}
	again := &api.Submission{
		Job: spec.Builtin, Program: spec.ProgramSha256, Name: spec.Name, Queue: app.Spec.Queue,
		Output: spec.Output, Overwrite: spec.Overwrite, Conf: spec.Conf, Env: spec.Env,
	}
	for _, input := range spec.Inputs {
		again.NamedInputs = append(again.NamedInputs, api.Input{Name: input.Name, Path: input.Path})
	}
	for _, file := range spec.Files {
		list := &again.Files
		if file.Archive {
			list = &again.Archives
		}
		*list = append(*list, api.File{Name: file.Name, SHA256: file.Sha256, Executable: file.Executable})
	}
	if app.Spec.TimeoutMs > 0 {
		again.Timeout = (time.Duration(app.Spec.TimeoutMs) * time.Millisecond).String()
	}
	return again, nil
}

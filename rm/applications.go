package rm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm/state"
)

// finalRevision is no unfinished application's, since theirs hold a term.
const finalRevision = 1

// Submit records an application. If LookupKey would find one for the spec, it
// attaches to that one instead.
func (s *Server) Submit(ctx context.Context, spec *platformpb.ApplicationSpec) (app Application, attached bool, err error) {
	if err := cmp.Or(validateSpec(spec), s.CheckSubmit(ctx, spec.GetQueue())); err != nil {
		return Application{}, false, err
	}
	result := state.Result{Err: state.ErrStale}
	for errors.Is(result.Err, state.ErrStale) {
		result = s.trySubmit(ctx, spec)
	}
	if result.Err != nil {
		return Application{}, false, result.Err
	}
	if !result.Attached {
		s.metrics.submitted.Inc()
		s.config.Log.Info("an application was submitted", "application", result.Application.Id, "name", spec.Name, "user", spec.User)
	}
	return s.latest(ctx, result.Application), result.Attached, nil
}

func (s *Server) trySubmit(ctx context.Context, spec *platformpb.ApplicationSpec) state.Result {
	l, err := s.leading(ctx)
	if err != nil {
		return state.Result{Err: err}
	}
	submit := &statepb.Submit{
		Spec: spec, FinishedSeen: s.machine.Finished(), UserLimit: s.config.UserApplications, ClusterLimit: s.config.ClusterApplications,
	}
	if earlier, err := s.findByKey(ctx, spec); earlier != nil || err != nil {
		return state.Result{Application: earlier, Attached: true, Err: err}
	}
	if err := s.CheckFit(ctx, spec); err != nil {
		return state.Result{Err: err}
	}
	s.submissions.RLock()
	defer s.submissions.RUnlock()
	if err := s.checkArtifacts(ctx, spec); err != nil {
		return state.Result{Err: err}
	}
	return l.commit(ctx, &statepb.Entry{Change: &statepb.Entry_Submit{Submit: submit}})
}

// latest describes the application that a change has just been made to. The
// change stands even if this member can no longer say more than its record.
func (s *Server) latest(ctx context.Context, record *platformpb.Application) Application {
	if app, err := s.Application(ctx, record.Id); err == nil {
		return app
	}
	return Application{Application: record, Revision: finalRevision}
}

func (s *Server) checkArtifacts(ctx context.Context, spec *platformpb.ApplicationSpec) error {
	for _, artifact := range spec.Master.Artifacts {
		switch _, err := s.config.Store.FindArtifact(ctx, artifact.Sha256); {
		case errors.Is(err, store.ErrBadHash):
			return invalid("artifact %s: %v", artifact.Name, err)
		case errors.Is(err, fs.ErrNotExist):
			return invalid("artifact %s (%s) has not been uploaded", artifact.Name, artifact.Sha256)
		case err != nil:
			return err
		}
	}
	return nil
}

// CheckFit gives the ErrTooLarge that Submit would, and creates nothing.
func (s *Server) CheckFit(ctx context.Context, spec *platformpb.ApplicationSpec) error {
	if err := validateNeeds(spec); err != nil {
		return err
	}
	var refusal error
	err := s.inspect(ctx, func(l *leader) { refusal = l.roster.checkFit(spec, spec.LargestContainer) })
	return cmp.Or(err, refusal)
}

// LookupKey returns the user's application with this key that the same request
// made, or else one that has not failed or been killed, or else ErrNotFound.
// Either the key or the request ID may be empty.
func (s *Server) LookupKey(ctx context.Context, user, key, requestID string) (Application, error) {
	if _, err := s.leading(ctx); err != nil {
		return Application{}, err
	}
	record, err := s.findByKey(ctx, &platformpb.ApplicationSpec{User: user, Key: key, RequestId: requestID})
	if err != nil {
		return Application{}, err
	}
	if record == nil {
		return Application{}, fmt.Errorf("an application with the key %q was %w", key, ErrNotFound)
	}
	return s.latest(ctx, record), nil
}

// findByKey reads Raft first, because an application moves from there to history.
func (s *Server) findByKey(ctx context.Context, spec *platformpb.ApplicationSpec) (*platformpb.Application, error) {
	candidates := s.machine.WithKey(spec)
	archived, err := s.archive.WithKey(ctx, spec)
	return state.Attach(spec, append(candidates, archived...)), err
}

// Application returns one, live or from history.
func (s *Server) Application(ctx context.Context, id string) (Application, error) {
	return s.Wait(ctx, id, 0)
}

// Wait returns an application once its revision is not the one given or it is
// FINISHED. If ctx ends first, it gives ctx's error.
func (s *Server) Wait(ctx context.Context, id string, revision uint64) (Application, error) {
	parsed, err := api.ParseAppID(id)
	if err != nil {
		return Application{}, fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	id = parsed.String()
	l, err := s.leading(ctx)
	for err == nil {
		var app Application
		var changed <-chan struct{}
		err = l.inspect(ctx, func() {
			if a := l.sync(id); a != nil {
				if app = l.describe(a); app.Revision == revision {
					changed = a.changed.wait()
				}
			}
		})
		switch {
		case err != nil:
		case app.Application == nil:
			return s.finished(ctx, id)
		case !s.mayView(ctx, app.Application):
			err = s.checkView(ctx, app.Application)
		case changed == nil:
			return s.shown(ctx, app), nil
		default:
			err = l.await(ctx, changed)
		}
	}
	return Application{}, err
}

func (s *Server) finished(ctx context.Context, id string) (Application, error) {
	record, err := s.record(ctx, id)
	if err == nil {
		err = s.checkView(ctx, record)
	}
	if err != nil {
		return Application{}, err
	}
	return s.shown(ctx, Application{Application: record, Revision: finalRevision}), nil
}

func (s *Server) record(ctx context.Context, id string) (*platformpb.Application, error) {
	if record := s.machine.Application(id); record != nil {
		return record, nil
	}
	return s.archive.Get(ctx, id)
}

// Kill fixes the outcome as KILLED, without waiting for FINISHED. It may be
// repeated, and gives ErrTooLate after the commit decision or another outcome.
func (s *Server) Kill(ctx context.Context, id, reason string) (Application, error) {
	app, err := s.controlled(ctx, id)
	switch {
	case err != nil || app.Outcome == platformpb.Outcome_KILLED:
		return app, err
	case app.Outcome != platformpb.Outcome_UNDECIDED:
		return app, state.TooLate(app.Application)
	}
	l, err := s.leading(ctx)
	if err != nil {
		return app, err
	}
	result := l.commit(ctx, conclusion(app.Id, 0, platformpb.Outcome_KILLED, reason))
	if result.Err != nil {
		return app, result.Err
	}
	return s.latest(ctx, result.Application), nil
}

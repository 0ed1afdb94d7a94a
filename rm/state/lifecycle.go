package state

import (
	"cmp"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
)

const (
	// MaxAttempts is the most that an application may ask for.
	MaxAttempts     = 20
	defaultAttempts = 2
	// maxLostAttempts bounds the attempts that do not count, so that an
	// application which takes its nodes down still ends.
	maxLostAttempts = 20
)

// RunningAttempt returns nil unless the application is RUNNING.
func RunningAttempt(app *platformpb.Application) *platformpb.ApplicationAttempt {
	if app.GetState() != platformpb.Application_RUNNING {
		return nil
	}
	return app.Attempts[len(app.Attempts)-1]
}

// NextAttempt is the number of the attempt after the last.
func NextAttempt(app *platformpb.Application) int32 {
	if len(app.Attempts) == 0 {
		return 1
	}
	return app.Attempts[len(app.Attempts)-1].Number + 1
}

// CheckAttempt gives ErrSuperseded unless this attempt is running.
func CheckAttempt(app *platformpb.Application, attempt int32) error {
	switch running := RunningAttempt(app); {
	case running != nil && running.Number == attempt:
		return nil
	case app.GetOutcome() != platformpb.Outcome_UNDECIDED:
		return fmt.Errorf("%w: %s has %s", ErrSuperseded, app.Id, pastTense(app.Outcome))
	}
	return fmt.Errorf("%w: attempt %d is not the one running", ErrSuperseded, attempt)
}

func pastTense(outcome platformpb.Outcome) string {
	if outcome == platformpb.Outcome_KILLED {
		return "been killed"
	}
	return strings.ToLower(outcome.String())
}

// advance moves one application along:
//
//	PENDING ⇄ RUNNING, and from either → FINISHING → FINISHED
func (m *Machine) advance(entry *statepb.Entry) Result {
	before := m.apps[entry.ApplicationId]
	if before == nil {
		return Result{Err: fmt.Errorf("%s was %w", entry.ApplicationId, ErrNotFound)}
	}
	app := proto.CloneOf(before)
	var err error
	switch change := entry.Change.(type) {
	case *statepb.Entry_StartAttempt:
		err = startAttempt(app, change.StartAttempt, entry.UnixMs)
	case *statepb.Entry_EndAttempt:
		err = endAttempt(app, change.EndAttempt, entry.UnixMs)
	case *statepb.Entry_Commit:
		err = commit(app, change.Commit)
	case *statepb.Entry_Conclude:
		err = conclude(app, change.Conclude, entry.UnixMs)
	case *statepb.Entry_MoveToQueue:
		err = m.move(app, change.MoveToQueue)
	case *statepb.Entry_SetPriority:
		err = setPriority(app, change.SetPriority)
	case *statepb.Entry_Finish:
		return m.finish(before, change.Finish)
	}
	if err != nil {
		return Result{Application: before, Err: err}
	}
	m.apps[app.Id] = app
	return Result{Application: app}
}

func startAttempt(app *platformpb.Application, container *platformpb.Container, now int64) error {
	if app.State != platformpb.Application_PENDING || container.ApplicationAttempt != NextAttempt(app) {
		return ErrStale
	}
	app.State = platformpb.Application_RUNNING
	app.Attempts = append(app.Attempts, &platformpb.ApplicationAttempt{
		Number: container.ApplicationAttempt, Container: container, StartedUnixMs: now,
	})
	return nil
}

func endAttempt(app *platformpb.Application, end *statepb.EndAttempt, now int64) error {
	if err := CheckAttempt(app, end.Attempt); err != nil {
		return err
	}
	closeAttempt(app, now, end.Diagnostics, end.Lost)
	app.State = platformpb.Application_PENDING
	if end.NextMemoryMb > 0 {
		app.Spec.MasterResources.MemoryMb = end.NextMemoryMb
	}
	var failed, lost int32
	for _, attempt := range app.Attempts {
		if attempt.Lost {
			lost++
		} else {
			failed++
		}
	}
	switch {
	case failed >= cmp.Or(app.Spec.MaxAttempts, defaultAttempts):
		fix(app, platformpb.Outcome_FAILED, fmt.Sprintf("the AppMaster failed on attempt %d, its last: %s", end.Attempt, end.Diagnostics))
	case lost >= maxLostAttempts:
		fix(app, platformpb.Outcome_FAILED, fmt.Sprintf("the AppMaster was lost %d times; the last time, %s", lost, end.Diagnostics))
	}
	return nil
}

func closeAttempt(app *platformpb.Application, now int64, diagnostics string, lost bool) {
	if attempt := RunningAttempt(app); attempt != nil {
		attempt.EndedUnixMs, attempt.Diagnostics, attempt.Lost = now, diagnostics, lost
	}
}

func commit(app *platformpb.Application, c *statepb.Commit) error {
	if err := CheckAttempt(app, c.Attempt); err != nil {
		return err
	}
	if app.CommitDecision != "" && app.CommitDecision != c.Decision {
		return fmt.Errorf("%w: %s has already decided to commit %s", ErrTooLate, app.Id, app.CommitDecision)
	}
	app.CommitDecision = c.Decision
	return nil
}

func conclude(app *platformpb.Application, c *statepb.Conclude, now int64) error {
	fixed, committed := app.Outcome != platformpb.Outcome_UNDECIDED, app.CommitDecision != ""
	if c.Attempt != 0 {
		if fixed && c.Attempt == NextAttempt(app)-1 && (committed || app.Outcome == c.Outcome) {
			return nil // repeated
		}
		if err := CheckAttempt(app, c.Attempt); err != nil {
			return err
		}
	}
	switch {
	case fixed && app.Outcome == c.Outcome:
		return nil
	case fixed:
		return TooLate(app)
	case committed && c.Attempt == 0 && c.Outcome != platformpb.Outcome_SUCCEEDED:
		return fmt.Errorf("%w: %s is already committing its output", ErrTooLate, app.Id)
	}
	closeAttempt(app, now, c.Diagnostics, false)
	fix(app, c.Outcome, c.Diagnostics)
	return nil
}

// TooLate is the error for changing an outcome that is fixed.
func TooLate(app *platformpb.Application) error {
	return fmt.Errorf("%w: %s has already %s", ErrTooLate, app.Id, pastTense(app.Outcome))
}

// fix sets the outcome. After a commit decision only the finalizer can fail.
func fix(app *platformpb.Application, outcome platformpb.Outcome, diagnostics string) {
	if app.CommitDecision != "" && outcome != platformpb.Outcome_SUCCEEDED {
		outcome, diagnostics = platformpb.Outcome_SUCCEEDED, ""
	}
	app.State, app.Outcome, app.Diagnostics = platformpb.Application_FINISHING, outcome, diagnostics
}

func (m *Machine) finish(before, record *platformpb.Application) Result {
	if before.State != platformpb.Application_FINISHING {
		return Result{Application: before, Err: ErrStale}
	}
	m.apps[before.Id] = record
	m.claims.free(before)
	m.finished++
	if m.recent = append(m.recent, before.Id); len(m.recent) > recentLimit {
		m.forgetOldest()
	}
	return Result{Application: record}
}

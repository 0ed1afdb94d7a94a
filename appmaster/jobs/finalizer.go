package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/commit"
	"github.com/weftmr/weft/rm"
)

// Finalizer is the rm.Finalizer for Type.
type Finalizer struct{ Store *store.Store }

// Finalize publishes all of a job's output or leaves none of it.
func (f Finalizer) Finalize(ctx context.Context, app rm.Application) error {
	ctx = withAccessOf(ctx, app.Application, app.Secrets)
	stored := files{f.Store, app.Application}
	history, unreadable := stored.history(ctx)
	switch {
	case app.CommitDecision == "":
		if err := f.abort(ctx, app.Application); err != nil {
			return err
		}
	case unreadable != nil:
		return fmt.Errorf("reading the list of files to publish: %w", unreadable)
	default:
		err := commit.Complete(ctx, history.CommitList(), app.CommitDecision)
		if errors.Is(err, commit.ErrImpossible) {
			abortErr := commit.Abort(ctx, outputOf(app.Application), appID(app.Application).Job())
			return fmt.Errorf("%w: %w", rm.ErrPermanent, errors.Join(err, abortErr))
		}
		if err != nil {
			return err
		}
		_ = stored.putPreview(ctx) // asking for it says that it is missing
	}
	if unreadable == nil {
		// The outcome must not hang on a summary. Without one, readers replay the journal.
		_ = stored.putSummary(ctx, history.Status())
		_ = stored.putOverview(ctx, history)
	}
	return nil
}

// abort keeps a failed pipeline's intermediate data, for a job that resumes it.
func (f Finalizer) abort(ctx context.Context, app *platformpb.Application) error {
	err := commit.Abort(ctx, outputOf(app), appID(app).Job())
	if storage.IsPermanent(err) {
		err = fmt.Errorf("%w: %w", rm.ErrPermanent, err)
	}
	if err != nil || app.Outcome == platformpb.Outcome_FAILED {
		return err
	}
	return f.removeScratch(ctx, app)
}

// Expire removes a pipeline's intermediate data, and whatever an attempt on a
// cut-off node staged after the job had ended.
func (f Finalizer) Expire(ctx context.Context, app *platformpb.Application) error {
	if output := outputOf(app); output != "" && app.Outcome != platformpb.Outcome_UNDECIDED {
		// The directory is its user's again, who may have made it read-only,
		// and the job's secrets are gone.
		_ = commit.Abort(withAccessOf(ctx, app, nil), output, appID(app).Job())
	}
	return f.removeScratch(ctx, app)
}

// removeScratch acts for the cluster, whose directory it is, long after the job's secrets have gone.
func (f Finalizer) removeScratch(ctx context.Context, app *platformpb.Application) error {
	ctx = storage.WithAccess(ctx, f.Store.Access())
	dir := storage.Join(scratchRoot(f.Store), appID(app).Job())
	fsys, err := storage.For(ctx, dir)
	if err != nil {
		return err
	}
	return fsys.Delete(ctx, dir)
}

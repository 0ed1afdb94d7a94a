package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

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
	if err := checkUnmoved(outputOf(app.Application)); err != nil {
		return fmt.Errorf("%w: %w", rm.ErrPermanent, err)
	}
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
		err := f.complete(ctx, app.Application, history.CommitList())
		if errors.Is(err, commit.ErrImpossible) {
			abortErr := dropStaging(ctx, app.Application)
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

// complete trusts the list no further than the application's claims.
func (f Finalizer) complete(ctx context.Context, app *platformpb.Application, list []byte) error {
	scope := commit.Scope{JobID: appID(app).Job(), Output: outputOf(app), Scratch: append([]string{f.scratch(app)}, app.Spec.Claims...)}
	if err := scope.Check(list, app.CommitDecision); err != nil {
		return err
	}
	return commit.Complete(ctx, list, app.CommitDecision)
}

func dropStaging(ctx context.Context, app *platformpb.Application) error {
	output := outputOf(app)
	err := commit.Abort(ctx, output, appID(app).Job())
	if !storage.IsRemote(output) {
		// A confined Abort cannot remove an empty output that lies beside a private path.
		_ = syscall.Rmdir(output)
	}
	return err
}

// abort keeps a failed pipeline's intermediate data, for a job that resumes it.
func (f Finalizer) abort(ctx context.Context, app *platformpb.Application) error {
	err := dropStaging(ctx, app)
	if storage.IsPermanent(err) {
		err = fmt.Errorf("%w: %w", rm.ErrPermanent, err)
	}
	if err != nil || app.Outcome == platformpb.Outcome_FAILED {
		return err
	}
	return f.removeScratch(ctx, app)
}

// Tidy removes what an attempt or AppMaster on a cut-off node staged after the job had ended.
func (Finalizer) Tidy(ctx context.Context, app rm.Application) error {
	output, job := outputOf(app.Application), appID(app.Application).Job()
	if err := checkUnmoved(output); err != nil {
		return err
	}
	ctx = withAccessOf(ctx, app.Application, app.Secrets)
	fsys, err := storage.For(ctx, output)
	if err != nil {
		return err
	}
	// The directory is its user's again, and Abort would remove it if it were empty.
	if _, err := fsys.Stat(ctx, storage.Join(output, storage.StagingDir, job)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return commit.Abort(ctx, output, job)
}

// Expire removes a pipeline's intermediate data, and tidies after nodes that never came back.
func (f Finalizer) Expire(ctx context.Context, app *platformpb.Application) error {
	if outputOf(app) != "" && app.Outcome != platformpb.Outcome_UNDECIDED {
		_ = f.Tidy(ctx, rm.Application{Application: app}) // its user may have made the output read-only
	}
	return f.removeScratch(ctx, app)
}

// removeScratch acts for the cluster, whose directory it is, long after the job's secrets have gone.
func (f Finalizer) removeScratch(ctx context.Context, app *platformpb.Application) error {
	ctx = storage.WithAccess(ctx, f.Store.Access())
	dir := f.scratch(app)
	fsys, err := storage.For(ctx, dir)
	if err != nil {
		return err
	}
	return fsys.Delete(ctx, dir)
}

func (f Finalizer) scratch(app *platformpb.Application) string {
	area := cmp.Or(f.Store.AreaHolding(app.Spec.GetUser(), app.Spec.GetClaims()), f.Store.DataDir())
	return storage.Join(scratchIn(area), appID(app).Job())
}

package driver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/commit"
)

// Each half of the commit is tried this often before it is left to a successor.
const (
	commitTries = 4
	commitPause = 100 * time.Millisecond
)

func (d *driver) prepareCommit(ctx context.Context) error {
	// The journal refuses a superseded AppMaster, which would otherwise stage
	// its marker in an output that its successor has finished.
	if err := d.flush(ctx); err != nil {
		return err
	}
	request := commit.Request{
		JobID:     d.Job.Job(),
		Master:    d.Master,
		Output:    d.Spec.Output,
		Overwrite: d.Spec.Overwrite,
		Files:     d.history.Files(),
		Scratch:   d.scratchDirs(),
	}
	return d.persist(ctx, func() error {
		list, err := commit.Prepare(ctx, request)
		if err != nil {
			return fmt.Errorf("every task succeeded, but %w", err)
		}
		d.record(&mrpb.Record{Body: &mrpb.Record_CommitPrepared{CommitPrepared: list}})
		return nil
	})
}

// persist rides out a storage that is briefly out of order. Only an error that
// no later try could cure fails the job.
func (d *driver) persist(ctx context.Context, step func() error) error {
	for try := 1; ; try++ {
		err := step()
		if errors.Is(err, commit.ErrImpossible) {
			return d.fail(ctx, err)
		}
		if err == nil || try == commitTries {
			return err
		}
		slog.Warn("the commit will be tried again", "error", err)
		select {
		case <-time.After(commitPause << try):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// scratchDirs includes those of the failed jobs that this one carried on from.
func (d *driver) scratchDirs() (dirs []string) {
	if plan, _ := d.history.Step(); len(plan.StepNames) < 2 {
		return nil
	}
	jobs := []string{d.Job.Job()}
	if resume := d.Spec.Resume; resume != nil {
		jobs = slices.Concat(jobs, []string{resume.JobId}, resume.EarlierJobIds)
	}
	for _, job := range jobs {
		if _, err := api.ParseAppID(job); err == nil {
			dirs = append(dirs, storage.Join(d.Spec.ScratchRoot, job))
		}
	}
	return dirs
}

// commit proposes the journal's list. The list is durable before the decision,
// so if a predecessor's was decided, this is the same one.
func (d *driver) commit(ctx context.Context) error {
	if err := d.flush(ctx); err != nil {
		return err
	}
	list := d.history.CommitList()
	decision := commit.Decision(list)
	if err := d.Decide(ctx, decision); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // it is too late to stop
	if d.Spec.RecordCommit {
		if err := d.persist(ctx, func() error { return commit.Record(ctx, list, decision) }); err != nil {
			return err
		}
	}
	return d.persist(ctx, func() error { return commit.Complete(ctx, list, decision) })
}

func (d *driver) flush(ctx context.Context) error {
	if d.writer == nil {
		return nil
	}
	return d.writer.Flush(ctx)
}

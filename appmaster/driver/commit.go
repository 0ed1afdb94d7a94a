package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/commit"
)

// A decided commit is tried this often before it is left to a successor.
const (
	completeTries = 4
	completePause = 100 * time.Millisecond
)

func (d *driver) prepareCommit(ctx context.Context) error {
	list, err := commit.Prepare(ctx, commit.Request{
		JobID:     d.Job.Job(),
		Master:    d.Master,
		Output:    d.Spec.Output,
		Overwrite: d.Spec.Overwrite,
		Files:     d.history.Files(),
		Scratch:   d.scratchDirs(),
	})
	if err != nil {
		return d.fail(ctx, fmt.Errorf("every task succeeded, but the output cannot be committed: %w", err))
	}
	d.record(&mrpb.Record{Body: &mrpb.Record_CommitPrepared{CommitPrepared: list}})
	return nil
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
	if d.writer != nil {
		if err := d.writer.Flush(ctx); err != nil {
			return err
		}
	}
	list := d.history.CommitList()
	decision := commit.Decision(list)
	if err := d.Decide(ctx, decision); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // it is too late to stop
	for try := 1; ; try++ {
		err := commit.Complete(ctx, list, decision)
		if errors.Is(err, commit.ErrImpossible) {
			return d.fail(ctx, err)
		}
		if err == nil || try == completeTries {
			return err
		}
		time.Sleep(completePause << try)
	}
}

package task

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/counters"
)

// MaxFiles is how many output files one attempt may write.
const MaxFiles = 10_000

// finishedAtOnce hides the syncs or round trips that end each of many files.
const finishedAtOnce = 16

// stagedFiles are the files that an attempt has started.
type stagedFiles struct {
	fs      storage.FS
	started int
	// finished are filled in by finishing.
	finished  []*storage.Staged
	finishing errgroup.Group
}

func (a *Attempt) staging() storage.Staging {
	return storage.Staging{Root: a.Spec.Output, Owner: a.Spec.JobId + "/" + a.Spec.Id}
}

// stage starts a file under the output, and returns the function that ends it.
// That goes on in the background, and fails the attempt if it must.
func (a *Attempt) stage(name string) (w io.Writer, finish func() error, err error) {
	if a.rehearsal {
		return io.Discard, func() error { return nil }, nil
	}
	files := &a.files
	if files.started++; files.started > MaxFiles {
		return nil, nil, Permanent(fmt.Errorf(
			"%s is past the limit of %d files for one task; route to fewer directories, or use more reducers", name, MaxFiles))
	}
	if files.fs == nil {
		if files.fs, err = storage.For(a, a.Spec.Output); err != nil {
			return nil, nil, err
		}
		files.finishing.SetLimit(finishedAtOnce)
	}
	writer, err := files.fs.Stage(a, a.staging(), name)
	if err != nil {
		return nil, nil, err
	}
	a.Defer(func() {
		_ = files.finishing.Wait()
		writer.Close()
	})
	return writer, func() error {
		staged := new(storage.Staged)
		files.finished = append(files.finished, staged)
		files.finishing.Go(func() (err error) {
			if *staged, err = writer.Finish(); err != nil {
				a.Fail(fmt.Errorf("writing %s: %w", name, err))
			}
			return nil
		})
		a.KeepAlive()
		return context.Cause(a)
	}, nil
}

func (a *Attempt) finishFiles() ([]*mrpb.StagedFile, error) {
	for _, output := range a.outputs {
		if err := a.firstError(output.close()); err != nil {
			return nil, err
		}
	}
	if err := a.firstError(a.files.finishing.Wait()); err != nil {
		return nil, err
	}
	var manifest []*mrpb.StagedFile
	var staged []storage.Staged
	for _, file := range a.files.finished {
		a.Counters.Get(counters.BytesWritten).Add(file.Size)
		staged = append(staged, *file)
		manifest = append(manifest, &mrpb.StagedFile{Path: file.Path, Size: file.Size, Handle: file.Handle})
	}
	if a.Spec.Intermediate && len(manifest) > 0 {
		return manifest, a.files.fs.Publish(a, staged...)
	}
	return manifest, nil
}

// dropFiles only frees space early: all of a job's staging goes when it ends.
func (a *Attempt) dropFiles() {
	if a.files.fs != nil {
		_ = a.files.fs.Abort(context.WithoutCancel(a), a.staging())
	}
}

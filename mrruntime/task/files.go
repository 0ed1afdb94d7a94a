package task

import (
	"context"
	"fmt"
	"io"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/counters"
)

// MaxFiles is how many output files one attempt may write.
const MaxFiles = 10_000

// stagedFiles are the files that an attempt has started.
type stagedFiles struct {
	fs       storage.FS
	started  int
	finished []storage.Staged
}

func (a *Attempt) staging() storage.Staging {
	return storage.Staging{Root: a.Spec.Output, Owner: a.Spec.JobId + "/" + a.Spec.Id}
}

// stage starts a file under the output, and returns the function that ends it.
func (a *Attempt) stage(name string) (w io.Writer, finish func() error, err error) {
	if a.rehearsal {
		return io.Discard, func() error { return nil }, nil
	}
	files := &a.files
	if files.started++; files.started > MaxFiles {
		return nil, nil, Permanent(fmt.Errorf(
			"%s is past the limit of %d files for one task; route to fewer directories, or use more reducers", name, MaxFiles))
	}
	if files.fs, err = storage.For(a, a.Spec.Output); err != nil {
		return nil, nil, err
	}
	writer, err := files.fs.Stage(a, a.staging(), name)
	if err != nil {
		return nil, nil, err
	}
	a.Defer(func() { writer.Close() })
	return writer, func() error {
		staged, err := writer.Finish()
		files.finished = append(files.finished, staged)
		a.Counters.Get(counters.BytesWritten).Add(staged.Size)
		a.KeepAlive()
		return err
	}, nil
}

func (a *Attempt) finishFiles() ([]*mrpb.StagedFile, error) {
	for _, output := range a.outputs {
		if err := a.firstError(output.close()); err != nil {
			return nil, err
		}
	}
	var manifest []*mrpb.StagedFile
	for _, file := range a.files.finished {
		manifest = append(manifest, &mrpb.StagedFile{Path: file.Path, Size: file.Size, Handle: file.Handle})
	}
	if a.Spec.Intermediate && len(manifest) > 0 {
		return manifest, a.files.fs.Publish(a, a.files.finished...)
	}
	return manifest, nil
}

// dropFiles only frees space early: all of a job's staging goes when it ends.
func (a *Attempt) dropFiles() {
	if a.files.fs != nil {
		_ = a.files.fs.Abort(context.WithoutCancel(a), a.staging())
	}
}

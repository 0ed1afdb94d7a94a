package commit

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"syscall"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/internal/storage"
)

// recordName is where a job's decided list lies in its output. It goes with the staging.
func recordName(jobID string) string { return path.Join(storage.StagingDir, jobID, "decided") }

// Record leaves a decided list in the output, for a job that has no
// ResourceManager to outlive it. If the job dies in Complete, the next Check or
// Abort of that output carries on. Every job begins with Check, so a record is
// never older than the files that it replaces.
func Record(ctx context.Context, encoded []byte, decision string) error {
	list, err := decode(encoded, decision)
	if err != nil {
		return err
	}
	list.Scratch = nil // a reader of the record touches only the output
	record, err := proto.Marshal(list)
	if err != nil {
		return err
	}
	fsys, err := storage.For(ctx, list.Output)
	if err != nil {
		return err
	}
	staging := storage.Staging{Root: list.Output, Owner: list.Owner + "_" + rand.Text()}
	return fsys.Put(ctx, staging, recordName(list.JobId), bytes.NewReader(record), true)
}

// finishAllRecorded completes the commits that jobs have recorded in an output.
func finishAllRecorded(ctx context.Context, fsys storage.FS, output string) error {
	stagings, err := fsys.List(ctx, storage.Join(output, storage.StagingDir))
	if err != nil && !isAbsent(err) {
		return fmt.Errorf("output: %w", err)
	}
	for _, staging := range stagings {
		if err := finishRecorded(ctx, fsys, output, path.Base(staging.Path)); err != nil {
			return err
		}
	}
	return nil
}

// finishRecorded completes a job's commit, if the job has recorded one.
func finishRecorded(ctx context.Context, fsys storage.FS, output, jobID string) error {
	name := storage.Join(output, recordName(jobID))
	record, err := storage.ReadFile(ctx, fsys, name)
	if isAbsent(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("output: %w", err)
	}
	if err = errors.Join(checkOwn(name), Scope{JobID: jobID, Output: output}.Check(record, Decision(record))); err == nil {
		err = resume(ctx, fsys, record)
	}
	if err != nil {
		return fmt.Errorf("%s was interrupted while it published %s, and finishing that failed: %w", jobID, output, err)
	}
	slog.Info("finished publishing the output of a job that was interrupted", "job", jobID, "output", output)
	return nil
}

// resume keeps the staging where Complete would give it up, as long as it is
// whole. It may be all that there is of either output.
func resume(ctx context.Context, fsys storage.FS, record []byte) error {
	list, err := decode(record, Decision(record))
	if err != nil {
		return err
	}
	if err = publish(ctx, fsys, list); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(err, fsys.Abort(ctx, storage.Staging{Root: list.Output, Owner: list.JobId}))
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// checkOwn refuses another Unix user's record, which could name paths through that user's links.
func checkOwn(name string) error {
	if storage.IsRemote(name) {
		return nil
	}
	if info, err := os.Lstat(name); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return errors.New("it was another user's, who must first run a job with this output")
	}
	return nil
}

package commit

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
)

// maxRecordBytes holds about a million files.
const maxRecordBytes = 256 << 20

// recordName is where a job's decided list lies in its output. It goes with the staging.
func recordName(jobID string) string { return path.Join(storage.StagingDir, jobID, "decided") }

// Record leaves a decided list in the output, for a job that has no
// ResourceManager to outlive it. If the job dies in Complete, the next Check or
// Abort of that output carries on.
func Record(ctx context.Context, encoded []byte, decision string) error {
	list, err := decode(encoded, decision)
	if err != nil {
		return err
	}
	fsys, err := storage.For(ctx, list.Output)
	if err != nil {
		return err
	}
	if len(list.Retire) > 0 {
		entries, err := fsys.List(ctx, list.Output)
		if err != nil {
			return err
		}
		list.Stamps = make(map[string]string, len(entries))
		for _, entry := range entries {
			list.Stamps[entry.Path] = stamp(entry)
		}
	}
	list.Scratch = nil // a reader of the record touches only the output
	record, err := proto.Marshal(list)
	if err != nil {
		return err
	}
	staging := storage.Staging{Root: list.Output, Owner: list.Owner + "_" + rand.Text()}
	return fsys.Put(ctx, staging, recordName(list.JobId), bytes.NewReader(record), true)
}

// stamp adds the time, as on S3 every empty marker has the same version.
func stamp(file storage.File) string {
	return fmt.Sprint(file.Version, " ", file.Modified.UnixNano())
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
	record, err := readRecord(ctx, fsys, name)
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
		return fmt.Errorf("%s was interrupted while it published %s, and finishing that failed: %w; to give that job up, delete %s",
			jobID, output, err, storage.Join(output, storage.StagingDir, jobID))
	}
	return nil
}

func readRecord(ctx context.Context, fsys storage.FS, name string) ([]byte, error) {
	stream, err := storage.OpenStream(ctx, fsys, name)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	if stream.Size() > maxRecordBytes {
		return nil, fmt.Errorf("%s is too large for the record of a commit: %w", name, fs.ErrInvalid)
	}
	return io.ReadAll(stream)
}

// resume keeps the staging where Complete would give it up, as long as it is
// whole. It may be all that there is of either output.
func resume(ctx context.Context, fsys storage.FS, record []byte) error {
	list, err := decode(record, Decision(record))
	if err != nil {
		return err
	}
	staging := storage.Staging{Root: list.Output, Owner: list.JobId}
	entries, err := fsys.List(ctx, list.Output)
	if err != nil {
		return err
	}
	switch obsolete, err := isObsolete(ctx, fsys, list, entries); {
	case err != nil:
		return err
	case obsolete:
		return fsys.Abort(ctx, staging)
	}
	if err := spareNewer(list, entries); err != nil {
		return err
	}
	if err = publish(ctx, fsys, list); err == nil {
		slog.Info("finished publishing the output of a job that was interrupted", "job", list.JobId, "output", list.Output)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(err, fsys.Abort(ctx, staging))
}

// isObsolete reports whether an output is whole, and must stay as it is.
func isObsolete(ctx context.Context, fsys storage.FS, list *mrpb.CommitList, entries []storage.File) (bool, error) {
	i := slices.IndexFunc(entries, func(entry storage.File) bool { return entry.Path == list.Success.Path })
	if i < 0 {
		return false, nil
	}
	if marker := entries[i]; stamp(marker) != list.Stamps[marker.Path] {
		return true, nil // it is the job's own, or one that has been put there since
	}
	return storage.Expired(ctx, fsys, append(stagedAll(list.Files), staged(list.Success)))
}

// spareNewer keeps a list from removing, or passing off as the job's, a file
// that has come or changed since it was recorded. Where the job has one of that
// name, publishing will tell whose it is.
func spareNewer(list *mrpb.CommitList, entries []storage.File) error {
	own, condemned, spared := map[string]bool{storage.StagingDir: true}, map[string]bool{}, map[string]bool{}
	for _, file := range list.Files {
		top, _, _ := strings.Cut(strings.TrimPrefix(file.Path, storage.Join(list.Output)), "/")
		own[top] = true
	}
	for _, old := range list.Retire {
		condemned[old] = true
	}
	for _, entry := range entries {
		switch {
		case condemned[entry.Path] && (entry.IsDir || stamp(entry) == list.Stamps[entry.Path]):
		case own[path.Base(entry.Path)]:
			spared[entry.Path] = true
		default:
			return fmt.Errorf("%s has been written since", entry.Path)
		}
	}
	list.Retire = slices.DeleteFunc(list.Retire, func(old string) bool { return spared[old] })
	return nil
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

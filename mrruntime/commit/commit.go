// Package commit makes a job's output appear exactly once.
//
// Prepare lists the files to publish and changes nothing that a reader sees.
// The caller stores the list and has its Decision recorded. From then on anyone
// may Complete it, any number of times and even at once. A job without a
// decision is cleaned up by Abort.
package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
)

// SuccessFile marks a complete output. It is published last and retired first.
const SuccessFile = "_SUCCESS"

const formatVersion = 1

// ErrImpossible is matched by the errors of Prepare and Complete that trying
// again would not cure.
var ErrImpossible = errors.New("the output cannot be committed")

// Request describes a job whose tasks have all succeeded.
type Request struct {
	JobID string
	// Master is the AppMaster's attempt.
	Master    int32
	Output    string
	Overwrite bool
	// Files are the winners' files.
	Files []*mrpb.StagedFile
	// Scratch names directories to delete once the output is published.
	Scratch []string
}

// Prepare returns an encoded mrpb.CommitList. After an error that does not match
// ErrImpossible it may be called again.
func Prepare(ctx context.Context, request Request) ([]byte, error) {
	fsys, err := storage.For(ctx, request.Output)
	if err := cmp.Or(err, checkPaths(request.Output, request.Files)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrImpossible, err)
	}
	list, err := prepare(ctx, fsys, request)
	if errors.Is(err, ErrExists) || storage.IsPermanent(err) {
		return nil, fmt.Errorf("%w: %w", ErrImpossible, err)
	}
	return list, err
}

func prepare(ctx context.Context, fsys storage.FS, request Request) ([]byte, error) {
	// Each try has its own staging, so neither a superseded AppMaster nor what a
	// failed try left can disturb it.
	staging := storage.Staging{Root: request.Output, Owner: fmt.Sprintf("%s/commit_%d_%s", request.JobID, request.Master, rand.Text())}
	success, err := stageMarker(ctx, fsys, staging)
	if err != nil {
		return nil, err
	}
	old, _, err := oldOutput(ctx, fsys, request.Output, request.Overwrite)
	if err != nil {
		return nil, err
	}
	if len(old) > 0 {
		if err := fsys.Condemn(ctx, staging); err != nil {
			return nil, err
		}
	}
	return proto.Marshal(&mrpb.CommitList{
		FormatVersion: formatVersion,
		JobId:         request.JobID,
		Output:        request.Output,
		Owner:         staging.Owner,
		Retire:        old,
		Files:         request.Files,
		Success:       &mrpb.StagedFile{Path: success.Path, Size: success.Size, Handle: success.Handle},
		Scratch:       request.Scratch,
	})
}

// checkPaths refuses files that could not all be published.
func checkPaths(output string, files []*mrpb.StagedFile) error {
	names := make(map[string]bool, len(files))
	for _, file := range files {
		name, inside := strings.CutPrefix(file.Path, storage.Join(output))
		top, _, _ := strings.Cut(name, "/")
		switch {
		case !inside || name != path.Clean(name) || top == "..":
			return fmt.Errorf("a task wrote %s, which is not inside the output %s", file.Path, output)
		case top == SuccessFile || top == storage.StagingDir:
			return fmt.Errorf("a task wrote %s, but the name %s is reserved", file.Path, top)
		case names[name]:
			return fmt.Errorf("two tasks both wrote %s", file.Path)
		}
		names[name] = true
	}
	for name := range names {
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			if names[dir] {
				return fmt.Errorf("tasks wrote %s both as a file and as a directory", storage.Join(output, dir))
			}
		}
	}
	return nil
}

func stageMarker(ctx context.Context, fsys storage.FS, staging storage.Staging) (storage.Staged, error) {
	writer, err := fsys.Stage(ctx, staging, SuccessFile)
	if err != nil {
		return storage.Staged{}, err
	}
	defer writer.Close()
	return writer.Finish()
}

// Decision names a list, in few enough bytes for the ResourceManager to record.
func Decision(list []byte) string { return fmt.Sprintf("%x", sha256.Sum256(list)) }

// Complete carries out a recorded decision, and removes the job's staging and
// scratch data. After an error that does not match ErrImpossible it should be
// called again.
func Complete(ctx context.Context, encoded []byte, decision string) error {
	list, err := decode(encoded, decision)
	if err != nil {
		return err
	}
	fsys, err := storage.For(ctx, list.Output)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrImpossible, err)
	}
	return complete(ctx, fsys, list)
}

func decode(encoded []byte, decision string) (*mrpb.CommitList, error) {
	if Decision(encoded) != decision {
		return nil, fmt.Errorf("%w: the stored list of its files is missing or is not the one decided on", ErrImpossible)
	}
	list := new(mrpb.CommitList)
	if err := proto.Unmarshal(encoded, list); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrImpossible, err)
	}
	if list.FormatVersion != formatVersion {
		return nil, fmt.Errorf("%w: the list of its files has format version %d, and this weft reads version %d",
			ErrImpossible, list.FormatVersion, formatVersion)
	}
	return list, nil
}

func complete(ctx context.Context, fsys storage.FS, list *mrpb.CommitList) error {
	err := publish(ctx, fsys, list)
	if err != nil && !storage.IsPermanent(err) {
		return err
	}
	cleanup := fsys.Abort(ctx, storage.Staging{Root: list.Output, Owner: list.JobId})
	if err != nil {
		return fmt.Errorf("%w, and %s is incomplete: %w", ErrImpossible, list.Output, err)
	}
	for _, dir := range list.Scratch {
		cleanup = errors.Join(cleanup, deleteDir(ctx, dir))
	}
	if storage.IsPermanent(cleanup) {
		slog.Warn("temporary data was left behind", "job", list.JobId, "error", cleanup)
		return nil
	}
	return cleanup
}

func publish(ctx context.Context, fsys storage.FS, list *mrpb.CommitList) error {
	files := stagedAll(list.Files)
	if len(list.Retire) > 0 {
		if err := fsys.Retire(ctx, storage.Staging{Root: list.Output, Owner: list.Owner}, list.Retire, files...); err != nil {
			return err
		}
	}
	if err := fsys.Publish(ctx, files...); err != nil {
		return err
	}
	marker := staged(list.Success)
	marker.FollowsRetired = len(list.Retire) > 0
	return fsys.Publish(ctx, marker)
}

func staged(file *mrpb.StagedFile) storage.Staged {
	return storage.Staged{Path: file.Path, Size: file.Size, Handle: file.Handle}
}

func stagedAll(files []*mrpb.StagedFile) []storage.Staged {
	all := make([]storage.Staged, len(files))
	for i, file := range files {
		all[i] = staged(file)
	}
	return all
}

func deleteDir(ctx context.Context, dir string) error {
	fsys, err := storage.For(ctx, dir)
	if err != nil {
		return err
	}
	return fsys.Delete(ctx, dir)
}

// Abort drops all that a job has staged, and leaves an earlier output as it
// was. But if the job has recorded a decision, Abort completes it. None of the
// job's attempts or AppMasters may still be at work.
func Abort(ctx context.Context, output, jobID string) error {
	fsys, err := storage.For(ctx, output)
	if err != nil {
		return err
	}
	if err := finishRecorded(ctx, fsys, output, jobID); err != nil {
		return err
	}
	return fsys.Abort(ctx, storage.Staging{Root: output, Owner: jobID})
}

// Package storage is the one interface to input, output and the cluster store.
// It is shaped like an object store: a file is staged where no reader looks,
// then published whole. There is no append and no rename.
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// StagingDir is the directory under a Staging's root that holds staged data.
const StagingDir = "_temporary"

// FS is one kind of storage. Paths are absolute, or start with a scheme and a
// host. Missing files give errors that match fs.ErrNotExist.
type FS interface {
	Stat(ctx context.Context, path string) (File, error)
	// List returns what is directly in a directory, ordered by path.
	List(ctx context.Context, dir string) ([]File, error)
	Open(ctx context.Context, path string) (Reader, error)
	// Delete removes a file or a whole directory. A missing one is no error.
	Delete(ctx context.Context, path string) error
	// Put stages and publishes a file at once, which costs less, and leaves
	// nothing staged. If reading fails, nothing appears. A file in the way gives
	// fs.ErrExist, unless it may be replaced. The owner must have staged nothing else.
	Put(ctx context.Context, staging Staging, name string, content io.Reader, replace bool) error

	// Stage starts a file that will appear at name, relative to the staging's root.
	Stage(ctx context.Context, staging Staging, name string) (Writer, error)
	// Publish makes staged files visible and durable. It may be repeated, and
	// never overwrites: another file in the way gives fs.ErrExist.
	Publish(ctx context.Context, files ...Staged) error
	// Abort drops all that the owner, and owners below it, have staged. What
	// was published stays; a root that this leaves empty goes.
	Abort(ctx context.Context, staging Staging) error

	// Condemn prepares for Retire, changing nothing that readers see.
	Condemn(ctx context.Context, staging Staging) error
	// Retire removes files and directories under the staging's root, the first
	// before the rest, to make way for new ones. Once one call has succeeded,
	// no call with the same staging removes anything, however late it runs, so
	// a caller that was paused cannot remove the replacements. Every staged file
	// that takes an old one's name must be among those, unless it FollowsRetired.
	// Retire may publish them, after it has removed the rest.
	Retire(ctx context.Context, staging Staging, paths []string, replacements ...Staged) error
}

// File describes a file or directory.
type File struct {
	Path string
	Size int64
	// Version changes when the content does.
	Version  string
	Modified time.Time
	IsDir    bool
	// IsLink marks a symbolic link. The rest describes its target.
	IsLink bool
	// IsSpecial marks a pipe, socket or device, which Open refuses.
	IsSpecial bool
}

// Reader reads one file from any position, from several goroutines at once.
type Reader interface {
	io.ReaderAt
	io.Closer
	// Stat gives another version than before if what was read may have changed.
	Stat() (File, error)
}

// Staging names the data that one owner has staged for the directory Root.
type Staging struct {
	Root string
	// Owner is a relative path, such as "JOB/ATTEMPT".
	Owner string
}

// Writer writes one staged file.
type Writer interface {
	io.Writer
	// Finish makes the data durable and closes the writer.
	Finish() (Staged, error)
	// Close gives up a file that was not finished. After Finish it does nothing.
	io.Closer
}

// Staged is a finished file that any process can publish.
type Staged struct {
	Path   string
	Size   int64
	Handle string
	// FollowsRetired is for an empty file whose namesake Retire may have removed since it was staged.
	FollowsRetired bool
}

func (s Staging) dir() string { return Join(s.Root, StagingDir, s.Owner) }

func (s Staging) retiredDir() string { return Join(s.dir(), "retired") }

func (s Staging) checkName(name string) error {
	if !filepath.IsLocal(name) {
		return explain(fs.ErrInvalid, "%q is not a name inside %s", name, s.Root)
	}
	return nil
}

func errGone(path string) error {
	return explain(fs.ErrNotExist, "the data staged for %s is gone", path)
}

// IsPermanent tells a file that is in the way, gone or forbidden from a storage
// that is out of order for now.
func IsPermanent(err error) bool {
	return slices.ContainsFunc([]error{
		fs.ErrExist, fs.ErrNotExist, fs.ErrPermission, fs.ErrInvalid, errors.ErrUnsupported,
		syscall.ENOTDIR, syscall.ENAMETOOLONG, syscall.EINVAL, syscall.EXDEV, syscall.ELOOP,
	}, func(cause error) bool { return errors.Is(err, cause) })
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func byPath(a, b File) int { return strings.Compare(a.Path, b.Path) }

// Join appends relative names to a path. Unlike path.Join it keeps "scheme://".
func Join(dir string, names ...string) string {
	return strings.TrimSuffix(dir, "/") + "/" + strings.Join(names, "/")
}

// Within reports whether the canonical path is dir or lies under it.
func Within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, Join(dir))
}

// Package storage is the one interface to input, output and the cluster store.
// It is shaped like an object store: a file is staged where no reader looks,
// then published whole. There is no append and no rename.
package storage

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
)

// StagingDir is the directory under a Staging's root that holds staged data.
const StagingDir = "_temporary"

// FS is one kind of storage. Paths are absolute, with forward slashes. Missing
// files give errors that match fs.ErrNotExist.
type FS interface {
	// Canonical returns the one spelling of a path, which need not exist.
	Canonical(ctx context.Context, path string) (string, error)
	Stat(ctx context.Context, path string) (File, error)
	// List returns what is directly in a directory, ordered by path.
	List(ctx context.Context, dir string) ([]File, error)
	Open(ctx context.Context, path string) (Reader, error)
	// Delete removes a file or a whole directory. A missing one is no error.
	Delete(ctx context.Context, path string) error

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
	// Retire removes files to make way for new ones. Once one call has
	// returned, no call with the same staging removes anything, however late
	// it runs, so a caller that was paused cannot remove the replacements.
	Retire(ctx context.Context, staging Staging, paths []string) error
}

// File describes a file or directory.
type File struct {
	Path string
	Size int64
	// Version changes when the content does.
	Version  string
	Modified time.Time
	IsDir    bool
}

// Reader reads one file from any position, from several goroutines at once.
type Reader interface {
	io.ReaderAt
	io.Closer
	// Stat describes the open file as it is now.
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
}

// For returns the storage that a path is on.
func For(path string) (FS, error) {
	if scheme, _, found := strings.Cut(path, "://"); found && !strings.Contains(scheme, "/") {
		return nil, fmt.Errorf("%s: there is no storage for %s:// paths", path, scheme)
	}
	return Local{}, nil
}

// Join appends relative names to a path. Unlike path.Join it keeps "scheme://".
func Join(dir string, names ...string) string {
	return strings.TrimSuffix(dir, "/") + "/" + strings.Join(names, "/")
}

// Within reports whether the canonical path is dir or lies under it.
func Within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, Join(dir))
}

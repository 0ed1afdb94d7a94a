package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/zeebo/xxh3"
)

const (
	// writebackBytes is enough to keep the disk busy, so that the final sync is short.
	writebackBytes = 4 << 20
	// cachedBytes is the most of a file that stays in the page cache. A large one
	// so reuses its own pages, and does not push out what tasks have yet to read.
	cachedBytes = 4 * writebackBytes
	// prunedTries allow for other owners who prune a shared parent just as it is needed.
	prunedTries = 100
)

// Stage implements FS.
func (Local) Stage(_ context.Context, staging Staging, name string) (Writer, error) {
	// Staged files lie flat, whatever directories their names hold.
	return newLocalWriter(staging, name, filepath.Join(staging.dir(), flatName(name)), true)
}

func newLocalWriter(staging Staging, name, stagedAt string, durableName bool) (Writer, error) {
	if err := staging.checkName(name); err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		if err := makeDirs(filepath.Dir(stagedAt)); err != nil {
			return nil, err
		}
		file, err := os.OpenFile(stagedAt, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return &localWriter{file: file, staging: staging, path: filepath.Join(staging.Root, name), durableName: durableName}, nil
		}
		if !errors.Is(err, fs.ErrNotExist) || try == prunedTries {
			return nil, err
		}
	}
}

func flatName(name string) string { return fmt.Sprintf("%x", xxh3.HashString128(name).Bytes()) }

func makeDirs(dir string) error {
	var err error
	for range prunedTries {
		if err = os.MkdirAll(dir, 0o777); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

type localWriter struct {
	file             *os.File
	staging          Staging
	path             string
	written, flushed int64
	closed           bool
	// durableName is set if the file must still be found in its staging after a crash.
	durableName bool
}

func (w *localWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.written += int64(n)
	if w.written-w.flushed >= writebackBytes {
		startWriteback(w.file, w.flushed, w.written-w.flushed)
		if old := w.written - cachedBytes; old > 0 {
			forget(w.file, 0, old)
		}
		w.flushed = w.written
	}
	return n, err
}

func (w *localWriter) Finish() (Staged, error) {
	w.closed = true
	if err := errors.Join(w.file.Sync(), w.file.Close()); err != nil {
		return Staged{}, err
	}
	for dir := w.staging.dir(); w.durableName && Within(dir, w.staging.Root) && dir != "/"; dir = filepath.Dir(dir) {
		if err := syncDir(dir); err != nil {
			return Staged{}, err
		}
	}
	return Staged{Path: w.path, Size: w.written, Handle: w.file.Name()}, nil
}

func (w *localWriter) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	return errors.Join(w.file.Close(), os.Remove(w.file.Name()))
}

// Publish links each file into place, which cannot overwrite.
func (Local) Publish(_ context.Context, files ...Staged) error {
	changedDirs := map[string]bool{}
	for _, file := range files {
		if err := link(file); err != nil {
			return err
		}
		// Up to and including the parent of the staging's root, which may be new too.
		for dir := filepath.Dir(file.Path); !changedDirs[dir]; dir = filepath.Dir(dir) {
			changedDirs[dir] = true
			if Within(file.Handle, dir) && !Within(file.Handle, filepath.Join(dir, StagingDir)) {
				break
			}
		}
	}
	for dir := range changedDirs {
		if err := syncDir(dir); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func link(file Staged) error {
	staged, err := os.Stat(file.Handle)
	if err == nil {
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o777); err != nil {
			return err
		}
		err = os.Link(file.Handle, file.Path)
	}
	if err == nil || (!errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	published, err := os.Stat(file.Path)
	switch {
	case err != nil:
		return cmp.Or(ignoreMissing(err), errGone(file.Path))
	case staged != nil && os.SameFile(staged, published):
		return nil
	case staged == nil && published.Size() == file.Size:
		return nil // published, and the staging dropped since
	}
	return &fs.PathError{Op: "publish", Path: file.Path, Err: fs.ErrExist}
}

// Put gives a replacement the old file's permissions, so a private file stays so.
func (l Local) Put(ctx context.Context, staging Staging, name string, content io.Reader, replace bool) error {
	defer drop(staging, filepath.Join(staging.Root, StagingDir)) //nolint:errcheck // the outcome does not depend on it
	// The file takes the place of its owner's directory, which would cost more than it does.
	writer, err := newLocalWriter(staging, name, staging.dir(), false)
	if err != nil {
		return err
	}
	staged, err := writeAll(writer, content)
	if err != nil {
		return err
	}
	if err = l.Publish(ctx, staged); !replace || !errors.Is(err, fs.ErrExist) {
		return err
	}
	if old, err := os.Stat(staged.Path); err == nil {
		if err := os.Chmod(staged.Handle, old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := os.Rename(staged.Handle, staged.Path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(staged.Path))
}

// Abort implements FS.
func (Local) Abort(_ context.Context, staging Staging) error { return drop(staging, staging.Root) }

// drop removes a staging's directory, and its parents up to top while they are empty.
func drop(staging Staging, top string) error {
	if err := os.RemoveAll(staging.dir()); err != nil {
		return err
	}
	pruneEmpty(filepath.Dir(staging.dir()), top)
	return nil
}

// pruneEmpty removes dir and its parents up to top while they are empty.
func pruneEmpty(dir, top string) {
	for ; Within(dir, top) && dir != "/"; dir = filepath.Dir(dir) {
		if err := syscall.Rmdir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}

// Condemn makes the directory that Retire moves files into.
func (Local) Condemn(_ context.Context, staging Staging) error {
	if err := makeDirs(staging.retiredDir()); err != nil {
		return err
	}
	return syncDir(staging.dir())
}

// Retire moves the files into a directory and then removes it, after which
// the kernel refuses every late move.
func (Local) Retire(_ context.Context, staging Staging, paths []string, _ ...Staged) error {
	for _, path := range paths {
		err := os.Rename(path, filepath.Join(staging.retiredDir(), flatName(path)))
		if err == nil {
			pruneEmpty(filepath.Dir(path), staging.Root)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.RemoveAll(staging.retiredDir()); err != nil {
		return err
	}
	if err := syncDir(staging.dir()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

const hdfsDirMode, hdfsFileMode = 0o755, 0o644

// MakeHDFSDir creates a directory with a mode, unless it exists or is on another storage.
func MakeHDFSDir(ctx context.Context, fsys FS, dir string, mode fs.FileMode) error {
	if h, ok := fsys.(*hdfsFS); ok {
		return h.makeDir(ctx, h.name(dir), mode)
	}
	return nil
}

func (h *hdfsFS) makeDir(ctx context.Context, name string, mode fs.FileMode) error {
	return h.call(ctx, "make the directory", name, func(client *hdfs.Client) error { return client.MkdirAll(name, mode) })
}

func (h *hdfsFS) Stage(ctx context.Context, staging Staging, name string) (Writer, error) {
	if err := staging.checkName(name); err != nil {
		return nil, err
	}
	dir := h.name(staging.dir())
	if err := h.makeDir(ctx, dir, hdfsDirMode); err != nil {
		return nil, err
	}
	w := &hdfsWriter{ctx: ctx, hdfs: h, name: path.Join(dir, flatName(name)), path: h.path(path.Join(h.name(staging.Root), name))}
	err := h.call(ctx, "create", w.name, func(client *hdfs.Client) error {
		defaults, err := h.defaults()
		if err == nil {
			w.file, err = client.CreateFile(w.name, defaults.Replication, defaults.BlockSize, hdfsFileMode)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

type hdfsWriter struct {
	ctx  context.Context
	hdfs *hdfsFS
	file *hdfs.FileWriter
	// name is where the file is staged, and path where it will appear.
	name, path string
	written    int64
	closed     bool
}

func (w *hdfsWriter) Write(p []byte) (int, error) {
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	if len(p) == 0 {
		return 0, nil // the library would open a block, and with that empty the file could never be closed
	}
	defer w.limitWait()()
	n, err := w.file.Write(p)
	w.written += int64(n)
	return n, pathError("write", w.path, hdfsCause(err))
}

// limitWait gives up on silent data nodes, until lift is called. A deadline that
// stayed would break the connection of a writer that pauses.
func (w *hdfsWriter) limitWait() (lift func()) {
	_ = w.file.SetDeadline(time.Now().Add(hdfsReplyTimeout))
	return func() { _ = w.file.SetDeadline(time.Time{}) }
}

func (w *hdfsWriter) Finish() (Staged, error) {
	defer w.limitWait()()
	// The name node refuses to close a file until the data nodes have told it of the last block.
	if err := w.hdfs.call(w.ctx, "write", w.name, func(*hdfs.Client) error { return w.file.Close() }); err != nil {
		return Staged{}, pathError("write", w.path, err)
	}
	info, err := w.hdfs.stat(w.ctx, w.name)
	if err != nil {
		return Staged{}, err
	}
	if info.Size() != w.written {
		return Staged{}, pathError("write", w.path, fmt.Errorf("HDFS kept %d of %d bytes", info.Size(), w.written))
	}
	w.closed = true
	return Staged{Path: w.path, Size: w.written, Handle: fileID(info) + " " + w.name}, nil
}

func (w *hdfsWriter) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	_ = w.file.Abandon() // it fails if no block is open, and the blocks go with the file
	return pathError("abort", w.path, hdfsCause(w.hdfs.client.RemoveAll(w.name)))
}

func (h *hdfsFS) Publish(ctx context.Context, files ...Staged) error {
	for _, file := range files {
		if err := h.move(ctx, file, false); err != nil {
			return err
		}
	}
	return nil
}

// move looks before it renames, as the library's rename replaces. A late
// caller can replace nothing, since the file it would move has gone.
func (h *hdfsFS) move(ctx context.Context, file Staged, replace bool) error {
	id, staged, _ := strings.Cut(file.Handle, " ")
	target := h.name(file.Path)
	check := func() error {
		info, err := h.stat(ctx, target)
		switch {
		case err != nil || fileID(info) == id:
			return err
		case replace && !info.IsDir():
			return fs.ErrNotExist
		}
		return pathError("publish", file.Path, fs.ErrExist)
	}
	if err := check(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := h.makeDir(ctx, path.Dir(target), hdfsDirMode); err != nil {
		return err
	}
	err := h.call(ctx, "publish", target, func(client *hdfs.Client) error { return client.Rename(staged, target) })
	if errors.Is(err, fs.ErrNotExist) {
		if err = check(); errors.Is(err, fs.ErrNotExist) {
			return errGone(file.Path)
		}
	}
	return err
}

func (h *hdfsFS) Put(ctx context.Context, staging Staging, name string, content io.Reader, replace bool) error {
	defer h.drop(context.WithoutCancel(ctx), staging, Join(staging.Root, StagingDir)) //nolint:errcheck // the outcome does not depend on it
	writer, err := h.Stage(ctx, staging, name)
	if err != nil {
		return err
	}
	staged, err := writeAll(writer, content)
	if err != nil {
		return err
	}
	return h.move(ctx, staged, replace)
}

func (h *hdfsFS) Abort(ctx context.Context, staging Staging) error {
	return h.drop(ctx, staging, staging.Root)
}

// drop removes a staging's directory, and its parents up to top while they are empty.
func (h *hdfsFS) drop(ctx context.Context, staging Staging, top string) error {
	if err := h.Delete(ctx, staging.dir()); err != nil {
		return err
	}
	dir := path.Dir(h.name(staging.dir()))
	for Within(dir, h.name(top)) && dir != "/" && ignoreMissing(h.client.Remove(dir)) == nil {
		dir = path.Dir(dir)
	}
	return nil
}

func (h *hdfsFS) Condemn(ctx context.Context, staging Staging) error {
	return h.makeDir(ctx, h.name(staging.retiredDir()), hdfsDirMode)
}

// Retire works as Local's does: the name node refuses a move into a directory that has gone.
func (h *hdfsFS) Retire(ctx context.Context, staging Staging, paths []string, _ ...Staged) error {
	for _, old := range paths {
		name, grave := h.name(old), path.Join(h.name(staging.retiredDir()), flatName(old))
		if err := ignoreMissing(h.call(ctx, "delete", name, func(client *hdfs.Client) error { return client.Rename(name, grave) })); err != nil {
			return err
		}
	}
	return h.Delete(ctx, staging.retiredDir())
}

package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// name returns a path as the name node knows it.
func (h *hdfsFS) name(path string) string {
	at, _ := parseURL(path) // For has accepted it
	return "/" + at.key
}

func (h *hdfsFS) path(name string) string {
	return address{hdfsScheme, h.service.name, name[1:]}.String()
}

// fileID stays with a file when it is renamed, and is never used again.
func fileID(info os.FileInfo) string { return fmt.Sprint(info.Sys().(*hdfs.FileStatus).GetFileId()) }

func (h *hdfsFS) describe(name string, info os.FileInfo) File {
	file := describe(h.path(name), info)
	file.Version += "-" + fileID(info)
	return file
}

func (h *hdfsFS) stat(ctx context.Context, name string) (info os.FileInfo, err error) {
	err = h.call(ctx, "stat", name, func(client *hdfs.Client) (err error) {
		info, err = client.Stat(name)
		return err
	})
	return info, err
}

func (h *hdfsFS) Stat(ctx context.Context, path string) (File, error) {
	info, err := h.stat(ctx, h.name(path))
	if err != nil {
		return File{}, err
	}
	return h.describe(h.name(path), info), nil
}

func (h *hdfsFS) List(ctx context.Context, dir string) (files []File, err error) {
	name := h.name(dir)
	err = h.call(ctx, "list", name, func(client *hdfs.Client) error {
		open, err := client.Open(name)
		if err != nil {
			return err
		}
		defer open.Close()
		if !open.Stat().IsDir() {
			return syscall.ENOTDIR
		}
		entries, err := open.Readdir(0)
		files = nil
		for _, entry := range entries {
			files = append(files, h.describe(Join(name, entry.Name()), entry))
		}
		return err
	})
	slices.SortFunc(files, byPath)
	return files, err
}

func (h *hdfsFS) Delete(ctx context.Context, path string) error {
	return h.call(ctx, "delete", h.name(path), func(client *hdfs.Client) error { return client.RemoveAll(h.name(path)) })
}

// hdfsReader takes turns at one stream, which a data node sends ahead.
type hdfsReader struct {
	ctx  context.Context
	hdfs *hdfsFS
	name string

	mu   sync.Mutex
	file *hdfs.FileReader
	// next is where the stream stands.
	next  int64
	began bool
}

func (h *hdfsFS) Open(ctx context.Context, path string) (Reader, error) {
	r := &hdfsReader{ctx: ctx, hdfs: h, name: h.name(path)}
	err := h.call(ctx, "open", r.name, func(client *hdfs.Client) (err error) {
		if r.file, err = client.Open(r.name); err != nil {
			return err
		}
		if r.file.Stat().IsDir() {
			return explain(fs.ErrInvalid, "it is a directory")
		}
		// This asks where the blocks are, so that no read needs a name node.
		_, err = r.file.Read(nil)
		return ignoreEOF(err)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// ReadAt tries twice, as a data node hangs up on a stream that has long been idle.
func (r *hdfsReader) ReadAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := r.file.Stat().Size()
	if offset >= size {
		return 0, io.EOF
	}
	r.began = true
	for range 2 {
		if offset != r.next {
			// The library's shortcut for a near seek confuses offsets in the file and in
			// the block, and then reads the wrong bytes. From the end it is never taken.
			_, _ = r.file.Seek(0, io.SeekEnd)
		}
		// Without a deadline, a silent data node would not be given up for another.
		_ = r.file.SetDeadline(time.Now().Add(hdfsReplyTimeout))
		n, err = r.file.ReadAt(p, offset)
		if r.next = offset + int64(n); err == nil || errors.Is(err, io.EOF) && r.next >= size {
			return n, err
		}
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the data nodes' answer broke off")
	}
	return n, pathError("read", r.hdfs.path(r.name), hdfsCause(err))
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Stat needs no request before the first read.
func (r *hdfsReader) Stat() (File, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.began {
		return r.hdfs.describe(r.name, r.file.Stat()), nil
	}
	return r.hdfs.Stat(r.ctx, r.hdfs.path(r.name))
}

func (r *hdfsReader) Close() error { return r.file.Close() }

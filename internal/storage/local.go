package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Local is a mounted file system. Publishing needs hard links.
type Local struct{}

// resolveLinks follows those in the part of the path that exists.
func resolveLinks(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%s is not an absolute path", path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	path = filepath.Clean(path)
	if target, err := os.Readlink(path); err == nil {
		return "", fmt.Errorf("%s is a link to %s: %w", path, target, fs.ErrNotExist)
	}
	parent, err := resolveLinks(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// Stat follows links.
func (Local) Stat(_ context.Context, path string) (File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return File{}, err
	}
	return describe(path, info), nil
}

// List follows links. A dangling one is listed as it is, and fails when opened.
func (Local) List(_ context.Context, dir string) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := make([]File, 0, len(entries))
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			info, err = os.Lstat(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue // removed since the directory was read
		}
		if err != nil {
			return nil, err
		}
		file := describe(path, info)
		file.IsLink = entry.Type() == fs.ModeSymlink
		files = append(files, file)
	}
	return files, nil
}

// Open refuses pipes and devices, which cannot be read twice or in ranges.
func (Local) Open(_ context.Context, path string) (Reader, error) {
	// Without O_NONBLOCK, opening a pipe waits for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return localReader{file}, nil
}

// Delete implements FS.
func (Local) Delete(_ context.Context, path string) error { return os.RemoveAll(path) }

type localReader struct{ *os.File }

func (r localReader) Stat() (File, error) {
	info, err := r.File.Stat()
	if err != nil {
		return File{}, err
	}
	return describe(r.Name(), info), nil
}

func describe(path string, info fs.FileInfo) File {
	return File{
		Path:      path,
		Size:      info.Size(),
		Version:   fmt.Sprintf("%x-%x", info.ModTime().UnixNano(), info.Size()),
		Modified:  info.ModTime(),
		IsDir:     info.IsDir(),
		IsSpecial: info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0,
	}
}

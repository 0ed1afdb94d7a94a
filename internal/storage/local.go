package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	info, err := os.Lstat(path)
	isLink := err == nil && info.Mode().Type() == fs.ModeSymlink
	if isLink {
		info, err = os.Stat(path)
	}
	if err != nil {
		return File{}, err
	}
	file := describe(path, info)
	file.IsLink = isLink
	return file, nil
}

// statsPerTurn are worth a goroutine. Several hide a file server's round trips,
// and a Confiner would not limit what they do anyway.
const statsPerTurn = 256

// List follows links. A dangling one is listed as it is, and fails when opened.
func (l Local) List(ctx context.Context, dir string) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i].Path = filepath.Join(dir, entry.Name())
	}
	if len(files) <= statsPerTurn {
		err = l.describeAll(ctx, files)
	} else {
		err = inParallel(ctx, slices.Collect(slices.Chunk(files, statsPerTurn)), l.describeAll)
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, func(file File) bool { return file.Path == "" }), nil
}

// describeAll completes files that have only paths, and clears those that have been removed.
func (l Local) describeAll(ctx context.Context, files []File) (err error) {
	for i, file := range files {
		if files[i], err = l.Stat(ctx, file.Path); !errors.Is(err, fs.ErrNotExist) {
			if err != nil {
				return err
			}
		} else if info, err := os.Lstat(file.Path); err == nil {
			files[i] = describe(file.Path, info)
			files[i].IsLink = info.Mode().Type() == fs.ModeSymlink
		}
	}
	return nil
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

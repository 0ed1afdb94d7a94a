// Package input finds a job's input files, plans their splits and opens them.
package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/treelist"
	"github.com/weftmr/weft/mrruntime/settings"
)

// List returns the files that paths name, in order. Each is a file, a directory
// or, if nothing has that very name, a glob. Names that start with "_" or "."
// are left out of directories and never match a wildcard. As in Hadoop, a file
// that two paths name is listed twice.
//
// An error for a path that names nothing matches fs.ErrNotExist.
func List(ctx context.Context, paths []string, conf settings.Conf) ([]storage.File, error) {
	var files []storage.File
	for _, name := range paths {
		fsys, err := storage.For(ctx, name)
		if err != nil {
			return nil, err
		}
		l := lister{
			ctx: ctx, fsys: fsys, dirs: storage.NewLister(ctx, fsys, hidden), files: files,
			recursive: settings.InputRecursive.Get(conf), limit: settings.MaxInputFiles.Get(conf),
			entered: map[string]string{}, added: map[string]bool{},
		}
		err = l.list(name)
		if l.dirs.Close(); err != nil {
			return nil, fmt.Errorf("input %s: %w", name, err)
		}
		files = l.files
	}
	return files, nil
}

// lister adds the files of one path.
type lister struct {
	ctx       context.Context
	fsys      storage.FS
	dirs      *treelist.Lister[storage.File]
	recursive bool
	limit     int
	files     []storage.File

	// root is the canonical directory that the listing starts from.
	root string
	// entered maps each canonical directory to the one path it is read by, so
	// that links can neither loop nor multiply the work.
	entered map[string]string
	// added keeps a glob that matches a directory and its files from listing them twice.
	added map[string]bool
}

func (l *lister) list(name string) error {
	file, err := l.fsys.Stat(l.ctx, name)
	switch {
	case err == nil:
		return l.add(file)
	case strings.ContainsAny(name, "*?[{"):
		return l.glob(name)
	case errors.Is(err, fs.ErrNotExist):
		return missing("no such file or directory")
	}
	return err
}

// missing is fs.ErrNotExist in other words.
type missing string

func (m missing) Error() string { return string(m) }
func (missing) Unwrap() error   { return fs.ErrNotExist }

func (l *lister) add(file storage.File) error {
	if l.added[file.Path] {
		return nil
	}
	l.added[file.Path] = true
	if file.IsSpecial {
		return fmt.Errorf("%s is not a regular file, so tasks cannot read it; save its content to one", file.Path)
	}
	if !file.IsDir {
		if len(l.files) == l.limit {
			return fmt.Errorf("more than the limit of %d files (%s)", l.limit, settings.MaxInputFiles.Key)
		}
		l.files = append(l.files, file)
		return nil
	}
	entries, err := l.visible(file.Path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir && !l.recursive {
			continue
		}
		if err := l.add(entry); err != nil {
			return err
		}
	}
	return nil
}

// visible returns a directory's entries that are not hidden, or none if it is
// a link to a directory already read or to one above the root.
func (l *lister) visible(dir string) ([]storage.File, error) {
	if err := l.ctx.Err(); err != nil {
		return nil, err
	}
	canonical, err := storage.Canonical(dir)
	if err != nil {
		return nil, err
	}
	if l.root == "" {
		l.root = canonical
	}
	if first, seen := l.entered[canonical]; seen && first != dir || !seen && canonical != l.root && storage.Within(l.root, canonical) {
		return nil, nil
	}
	l.entered[canonical] = dir
	return l.dirs.List(dir)
}

func hidden(file storage.File) bool {
	name := path.Base(file.Path)
	return name[0] == '_' || name[0] == '.'
}

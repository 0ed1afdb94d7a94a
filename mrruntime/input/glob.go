package input

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weftmr/weft/internal/storage"
)

func (l *lister) glob(name string) error {
	base, pattern := doublestar.SplitPattern(name)
	var matches []storage.File
	err := doublestar.GlobWalk(globFS{l, base}, pattern, func(_ string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err == nil {
			matches = append(matches, info.(fileInfo).file)
		}
		return err
	}, doublestar.WithFailOnIOErrors())
	if errors.Is(err, doublestar.ErrBadPattern) {
		return missing("no such file or directory, and it is not a valid pattern")
	}
	if err != nil {
		return err
	}
	if len(matches) == 0 {
		return missing("no file matches the pattern")
	}
	slices.SortFunc(matches, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	for _, match := range matches {
		if err := l.add(match); err != nil {
			return err
		}
	}
	return nil
}

// globFS shows doublestar what a lister may see under a directory.
type globFS struct {
	lister *lister
	base   string
}

func (g globFS) resolve(name string) string {
	if name = path.Clean(name); name == "." {
		return g.base
	}
	return storage.Join(g.base, name)
}

func (globFS) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (g globFS) Stat(name string) (fs.FileInfo, error) {
	file, err := g.lister.fsys.Stat(g.lister.ctx, g.resolve(name))
	return fileInfo{file}, err
}

func (g globFS) ReadDir(name string) ([]fs.DirEntry, error) {
	files, err := g.lister.visible(g.resolve(name))
	entries := make([]fs.DirEntry, len(files))
	for i, file := range files {
		entries[i] = fs.FileInfoToDirEntry(fileInfo{file})
	}
	return entries, err
}

type fileInfo struct{ file storage.File }

func (i fileInfo) Name() string       { return path.Base(i.file.Path) }
func (i fileInfo) Size() int64        { return i.file.Size }
func (i fileInfo) ModTime() time.Time { return i.file.Modified }
func (i fileInfo) IsDir() bool        { return i.file.IsDir }
func (fileInfo) Sys() any             { return nil }

func (i fileInfo) Mode() fs.FileMode {
	if i.file.IsDir {
		return fs.ModeDir
	}
	return 0
}

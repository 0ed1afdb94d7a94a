package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
)

const maxNameBytes = 4096

// entry is one member of an archive of any format.
type entry struct {
	name     string
	mode     fs.FileMode
	modified time.Time
	// size is binding: both formats' readers fail rather than give more.
	size     uint64
	content  io.Reader
	link     string
	hardLink bool
}

// tree writes entries under a root, within limits.
type tree struct {
	ctx     context.Context
	root    *os.Root
	limits  Limits
	dirs    map[string]bool
	bytes   int64
	entries int
}

func (t *tree) add(e entry) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	name := path.Clean(e.name)
	if !filepath.IsLocal(name) {
		return errors.New("it lies outside the archive's directory")
	}
	if len(name) > maxNameBytes || len(e.link) > maxNameBytes {
		return fmt.Errorf("its name or link is longer than %d bytes", maxNameBytes)
	}
	if e.mode.IsDir() {
		return t.makeDir(name)
	}
	if err := t.makeDir(path.Dir(name)); err != nil {
		return err
	}
	if err := t.countEntry(); err != nil {
		return err
	}
	err := t.create(name, e)
	if errors.Is(err, fs.ErrExist) && !t.dirs[name] {
		// As in tar, the last entry of a name wins.
		if err = t.root.Remove(name); err == nil {
			err = t.create(name, e)
		}
	}
	return err
}

func (t *tree) countEntry() error {
	if t.entries++; t.entries > t.limits.Entries {
		return fmt.Errorf("the archive has more than %d entries", t.limits.Entries)
	}
	return nil
}

// makeDir also counts the directories that a name only implies.
func (t *tree) makeDir(name string) error {
	if t.dirs[name] {
		return nil
	}
	if err := t.makeDir(path.Dir(name)); err != nil {
		return err
	}
	if err := t.countEntry(); err != nil {
		return err
	}
	t.dirs[name] = true
	return t.root.MkdirAll(name, 0o755)
}

func (t *tree) create(name string, e entry) error {
	switch {
	case e.hardLink:
		return t.root.Link(e.link, name)
	case e.mode.Type() == fs.ModeSymlink:
		return t.root.Symlink(e.link, name)
	case e.mode.IsRegular():
		return t.writeFile(name, e)
	default:
		return errors.New("it is a device, pipe or socket")
	}
}

func (t *tree) writeFile(name string, e entry) error {
	if e.size > uint64(t.limits.Bytes-t.bytes) {
		return fmt.Errorf("the archive unpacks to more than %s", humanize.IBytes(uint64(t.limits.Bytes)))
	}
	mode := fs.FileMode(0o644)
	if e.mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	written, err := io.Copy(file, e.content)
	t.bytes += written
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	// Python trusts a compiled file only while its source keeps its time.
	return t.root.Chtimes(name, e.modified, e.modified)
}

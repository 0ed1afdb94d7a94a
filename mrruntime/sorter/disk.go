package sorter

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
)

// fileSystem is all that sorting needs of a disk, so that tests can break it.
type fileSystem interface {
	Create(path string) (file, error)
	Open(path string) (file, error)
	Remove(path string) error
}

type file interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

type disk struct{}

func (disk) Create(path string) (file, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.Create(path)
}

func (disk) Open(path string) (file, error) { return os.Open(path) }

func (disk) Remove(path string) error { return os.Remove(path) }

var scratchSerial atomic.Int64

// scratch names the temporary files of one Collector or Stash, and removes them.
type scratch struct {
	files fileSystem
	dir   string
	paths map[string]bool
}

func newScratch(options Options) *scratch {
	return &scratch{files: options.files, dir: options.Dir, paths: map[string]bool{}}
}

func (s *scratch) newPath() string {
	path := filepath.Join(s.dir, fmt.Sprintf("spill-%d", scratchSerial.Add(1)))
	s.paths[path] = true
	return path
}

// remove deletes a file if it is a temporary one. Failing to is harmless, as
// the directory goes when the attempt ends.
func (s *scratch) remove(path string) {
	if s.paths[path] {
		delete(s.paths, path)
		_ = s.files.Remove(path)
	}
}

func (s *scratch) removeAll() {
	for path := range s.paths {
		s.remove(path)
	}
}

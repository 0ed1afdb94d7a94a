package container

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// OutputLog is the file that gets the command's standard output and error.
const OutputLog = "container.log"

// MinLogBytes is the smallest cap: it leaves room beside the note of what was cut.
const MinLogBytes = 1 << 10

// Logs is a directory whose files are capped, whoever writes them.
//
// A file over the cap reads as its head, a note and its tail. The shim punches
// a hole where the rest was, which frees the disk and disturbs no writer.
type Logs struct {
	Dir string
	// FileBytes is the cap, at least MinLogBytes.
	FileBytes int64
	// Output names the file that takes the command's output, unless that is OutputLog.
	Output string
}

// OutputName names the file that takes the command's output.
func (l Logs) OutputName() string { return cmp.Or(l.Output, OutputLog) }

// LogInfo describes a log as Open would read it.
type LogInfo struct {
	// Name is relative to the directory.
	Name string
	Size int64
}

func (l Logs) createOutput() (*os.File, error) {
	if err := os.MkdirAll(l.Dir, 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(l.Dir, l.OutputName()), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

// List returns the regular files that hold anything, in order.
func (l Logs) List() []LogInfo {
	var logs []LogInfo
	l.each(func(name string, size int64) {
		if size > 0 {
			logs = append(logs, LogInfo{name, min(size, l.FileBytes)})
		}
	})
	return logs
}

// each passes over what the container removes or hides meanwhile.
func (l Logs) each(visit func(name string, size int64)) {
	_ = fs.WalkDir(os.DirFS(l.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				visit(name, info.Size())
			}
		}
		return nil
	})
}

// openFile neither follows a link out of the directory nor waits on a pipe.
func (l Logs) openFile(name string, flag int) (*os.File, error) {
	root, err := os.OpenRoot(l.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
}

func (l Logs) headBytes() int64 { return l.FileBytes / 2 }

// trim keeps twice the tail, for the sake of readers that are part-way through it.
func (l Logs) trim() {
	l.each(func(name string, size int64) {
		excess := size - l.headBytes() - l.FileBytes
		if excess <= 0 {
			return
		}
		if file, err := l.openFile(name, os.O_WRONLY); err == nil {
			// Where holes are not supported, the cap still binds what is read.
			_ = discard(file, l.headBytes(), excess)
			file.Close()
		}
	})
}

// Open reads a log from offset to its present end. A negative offset counts
// back from the end.
func (l Logs) Open(name string, offset int64) (io.ReadCloser, error) {
	file, err := l.openFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, file.Close(), fmt.Errorf("log %s: %w", name, fs.ErrNotExist))
	}
	if offset < 0 {
		offset = max(min(info.Size(), l.FileBytes)+offset, 0)
	}
	var rest []io.Reader
	for _, part := range l.keptParts(file, info.Size()) {
		skip := min(offset, part.Size())
		rest = append(rest, io.NewSectionReader(part, skip, part.Size()-skip))
		offset -= skip
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(rest...), file}, nil
}

// keptParts add up to the file's size or to the cap, whichever is less.
func (l Logs) keptParts(file io.ReaderAt, size int64) []*io.SectionReader {
	if size <= l.FileBytes {
		return []*io.SectionReader{io.NewSectionReader(file, 0, size)}
	}
	note := strings.NewReader(fmt.Sprintf("\n[weft: this log grew to %d bytes, and its middle was dropped]\n", size))
	tail := l.FileBytes - l.headBytes() - note.Size()
	return []*io.SectionReader{
		io.NewSectionReader(file, 0, l.headBytes()),
		io.NewSectionReader(note, 0, note.Size()),
		io.NewSectionReader(file, size-tail, tail),
	}
}

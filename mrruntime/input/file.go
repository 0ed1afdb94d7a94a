package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync/atomic"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/format"
)

// ErrChanged marks an input file that is not as it was planned. No retry can succeed.
var ErrChanged = errors.New("input changed after the job started")

// File is an open input file, safe for concurrent use.
type File struct {
	ctx     context.Context
	planned format.Range
	extent  Extent
	reader  storage.Reader
	read    atomic.Int64
	// head was read ahead, from the range's start.
	head []byte
}

// Open opens the file of a range that has a Path. Reads fail once ctx is done.
func Open(ctx context.Context, r format.Range) (*File, error) { return open(ctx, r, Start) }

func open(ctx context.Context, r format.Range, extent Extent) (*File, error) {
	fsys, err := storage.For(ctx, r.Path)
	if err != nil {
		return nil, err
	}
	reader, lazy, err := storage.OpenListed(ctx, fsys, storage.File{Path: r.Path, Size: r.FileSize, Version: r.FileVersion})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s is gone, or is a link to nothing", ErrChanged, r.Path)
	}
	if err != nil {
		return nil, err
	}
	storage.Expect(reader, storage.Span{Start: r.Start, End: r.End()}, extent == Whole)
	file := &File{ctx: ctx, planned: r, extent: extent, reader: reader}
	if lazy {
		return file, nil
	}
	if err := file.checkUnchanged(); err != nil {
		reader.Close()
		return nil, err
	}
	return file, nil
}

// readHead leaves any error to come again when it matters.
func (f *File) readHead() {
	head := make([]byte, headLength(f.planned))
	n, _ := f.reader.ReadAt(head, f.planned.Start)
	f.head = head[:n]
}

func (f *File) readThroughHead(p []byte, offset int64) (int, error) {
	into := offset - f.planned.Start
	if into < 0 || into >= int64(len(f.head)) {
		return f.reader.ReadAt(p, offset)
	}
	copied := copy(p, f.head[into:])
	if copied == len(p) {
		return copied, nil
	}
	n, err := f.reader.ReadAt(p[copied:], offset+int64(copied))
	return copied + n, err
}

// ReadAt implements io.ReaderAt. A read that fails or falls short because the
// file has changed gives ErrChanged.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.ctx.Err() != nil {
		return 0, context.Cause(f.ctx)
	}
	n, err := f.readThroughHead(p, offset)
	f.read.Add(int64(n))
	if errors.Is(err, io.EOF) && offset+int64(n) < f.planned.FileSize {
		err = fmt.Errorf("%w: %s has shrunk", ErrChanged, f.planned.Path)
	} else if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(f.checkUnchanged(), err)
	}
	return n, err
}

// ExpectColumns says which parts of the file will be read next, each in order and all by turns.
func (f *File) ExpectColumns(spans []storage.Span) {
	storage.ExpectColumns(f.reader, spans, f.extent == Whole)
}

// BytesRead is how many stored bytes have been read so far. It can pass the
// range's length, since a record may end beyond its range.
func (f *File) BytesRead() int64 { return f.read.Load() }

// Close fails with ErrChanged if the file changed while it was open, in which
// case what was read cannot be trusted.
func (f *File) Close() error { return errors.Join(f.checkUnchanged(), f.reader.Close()) }

func (f *File) checkUnchanged() error {
	now, err := f.reader.Stat()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w: %s is gone", ErrChanged, f.planned.Path)
	case err != nil:
		return err
	case now.Size != f.planned.FileSize:
		return fmt.Errorf("%w: %s had %d bytes and now has %d", ErrChanged, f.planned.Path, f.planned.FileSize, now.Size)
	case now.Version != f.planned.FileVersion:
		return fmt.Errorf("%w: %s was modified", ErrChanged, f.planned.Path)
	}
	return nil
}

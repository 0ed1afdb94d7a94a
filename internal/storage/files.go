package storage

import (
	"context"
	"io"
	"slices"

	"github.com/weftmr/weft/internal/treelist"
)

// ReadFile returns a whole file.
func ReadFile(ctx context.Context, fsys FS, path string) ([]byte, error) {
	stream, err := OpenStream(ctx, fsys, path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	content := make([]byte, stream.Size())
	_, err = io.ReadFull(stream, content)
	return content, err
}

func writeAll(writer Writer, content io.Reader) (Staged, error) {
	defer writer.Close()
	if _, err := io.Copy(writer, content); err != nil {
		return Staged{}, err
	}
	return writer.Finish()
}

// Stream reads an open file in order.
type Stream struct {
	*io.SectionReader
	io.Closer
}

// OpenStream opens a file for reading from its start.
func OpenStream(ctx context.Context, fsys FS, path string) (*Stream, error) {
	reader, err := fsys.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	file, err := reader.Stat()
	if err != nil {
		reader.Close()
		return nil, err
	}
	return &Stream{io.NewSectionReader(reader, 0, file.Size), reader}, nil
}

// NewLister lists a tree without the files and directories for which skip, if any, is true.
func NewLister(ctx context.Context, fsys FS, skip func(File) bool) *treelist.Lister[File] {
	return treelist.New(ctx, func(ctx context.Context, dir string) ([]File, error) {
		entries, err := fsys.List(ctx, dir)
		if skip != nil {
			entries = slices.DeleteFunc(entries, skip)
		}
		return entries, err
	}, func(entry File) (string, bool) { return entry.Path, entry.IsDir && !entry.IsLink })
}

// Walk returns every file under dir, in order, leaving out the files and
// directories for which skip is true. It calls skip from several goroutines.
func Walk(ctx context.Context, fsys FS, dir string, skip func(File) bool) ([]File, error) {
	lister := NewLister(ctx, fsys, skip)
	defer lister.Close()
	return appendFiles(nil, lister, dir)
}

func appendFiles(files []File, lister *treelist.Lister[File], dir string) ([]File, error) {
	entries, err := lister.List(dir)
	if err != nil {
		return files, err
	}
	for _, entry := range entries {
		if !entry.IsDir {
			files = append(files, entry)
		} else if files, err = appendFiles(files, lister, entry.Path); ignoreMissing(err) != nil { // it may have gone since it was listed
			return nil, err
		}
	}
	return files, nil
}

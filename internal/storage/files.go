package storage

import (
	"context"
	"io"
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

func stageAll(ctx context.Context, fsys FS, staging Staging, name string, content io.Reader) (Staged, error) {
	writer, err := fsys.Stage(ctx, staging, name)
	if err != nil {
		return Staged{}, err
	}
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

// Walk returns every file under dir, in order, leaving out the files and
// directories for which skip is true.
func Walk(ctx context.Context, fsys FS, dir string, skip func(File) bool) ([]File, error) {
	entries, err := fsys.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		switch {
		case skip != nil && skip(entry):
		case entry.IsDir:
			below, err := Walk(ctx, fsys, entry.Path, skip)
			if ignoreMissing(err) != nil { // it may have gone since it was listed
				return nil, err
			}
			files = append(files, below...)
		default:
			files = append(files, entry)
		}
	}
	return files, nil
}

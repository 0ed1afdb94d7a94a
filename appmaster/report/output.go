package report

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/compression"
)

const (
	maxPreviewBytes = 256 << 10
	maxLineBytes    = 500
)

// Output describes a job's output directory, with up to this many first lines.
func Output(ctx context.Context, dir string, lines int) (*api.Output, error) {
	fsys, err := storage.For(ctx, dir)
	if err != nil {
		return nil, err
	}
	files, err := storage.Walk(ctx, fsys, dir, func(file storage.File) bool {
		// No job publishes a link, and one could lead to what its reader may not see.
		return file.IsLink || strings.IndexAny(path.Base(file.Path), "_.") == 0
	})
	if err != nil {
		return nil, err
	}
	output := &api.Output{Path: dir, Files: len(files), Lines: []string{}}
	for _, file := range files {
		output.Bytes += file.Size
	}
	for _, file := range files {
		if len(output.Lines) == lines {
			break
		}
		if file.Size == 0 {
			continue
		}
		start, err := readStart(ctx, fsys, file.Path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		if bytes.IndexByte(start, 0) >= 0 {
			break // not text
		}
		whole := len(start) < maxPreviewBytes
		for line := range bytes.Lines(start) {
			// A line that the preview's end cut would pass for a shorter one.
			cut := !whole && line[len(line)-1] != '\n' && len(line) <= maxLineBytes
			if cut || len(output.Lines) == lines {
				break
			}
			output.Lines = append(output.Lines, shorten(bytes.TrimRight(line, "\r\n")))
		}
		if !whole {
			break
		}
	}
	return output, nil
}

func readStart(ctx context.Context, fsys storage.FS, file string) ([]byte, error) {
	stream, err := storage.OpenStream(ctx, fsys, file)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	var content io.Reader = stream
	if codec := compression.ForPath(file); codec != nil {
		content = codec.NewReader(stream)
	}
	return io.ReadAll(io.LimitReader(content, maxPreviewBytes))
}

func shorten(line []byte) string {
	if len(line) <= maxLineBytes {
		return string(line)
	}
	return strings.ToValidUTF8(string(line[:maxLineBytes]), "") + "…"
}

package fileops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/storage"
)

// Transfer is one file to copy.
type Transfer struct {
	From string `json:"from"`
	To   string `json:"to"`
	Size int64  `json:"size"`
}

// CopyOptions may be zero.
type CopyOptions struct {
	Overwrite bool
	// Progress is told of each piece that has been copied, from several goroutines.
	Progress func(bytes int)
}

// Copy plans and carries out a copy.
func (f Files) Copy(ctx context.Context, from, to string, options CopyOptions) error {
	transfers, err := f.Plan(ctx, []string{from}, f, to)
	if err != nil {
		return err
	}
	return f.Send(ctx, transfers, f, options)
}

// Plan lists the files to copy, as cp -r would. The sources go inside the
// destination if it is a directory or ends in a slash, or if there are several.
func (f Files) Plan(ctx context.Context, patterns []string, target Volume, to string) ([]Transfer, error) {
	var sources []api.FileInfo
	for _, pattern := range patterns {
		matches, err := f.Glob(ctx, pattern)
		if err != nil {
			return nil, err
		}
		sources = append(sources, matches...)
	}
	existing, err := target.Stat(ctx, to)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	inside := existing.IsDir || strings.HasSuffix(to, "/") || len(sources) > 1
	if inside && err == nil && !existing.IsDir {
		return nil, fmt.Errorf("%s is a file, and this copy needs a directory", to)
	}
	transfers, taken := []Transfer{}, map[string]string{}
	for _, source := range sources {
		top := to
		if base := path.Base(source.Path); inside && base != "." && base != ".." && !strings.HasSuffix(base, ":") {
			top = storage.Join(to, base)
		}
		add := func(file api.FileInfo) error {
			name := top
			if source.IsDir {
				name = storage.Join(top, strings.TrimPrefix(file.Path, storage.Join(source.Path)))
			}
			switch {
			case file.IsDir && file.IsLink:
				return fmt.Errorf("%s is a link to a directory: copy that by its own name", file.Path)
			case file.IsDir && path.Base(file.Path) == storage.StagingDir:
				return fs.SkipDir
			case file.IsDir:
				return nil
			case taken[name] != "":
				return fmt.Errorf("%s and %s would both become %s", taken[name], file.Path, name)
			}
			transfers, taken[name] = append(transfers, Transfer{file.Path, name, file.Size}), file.Path
			return nil
		}
		if source.IsDir {
			err = f.Walk(ctx, source.Path, add)
		} else {
			err = add(source)
		}
		if err != nil {
			return nil, err
		}
	}
	return transfers, nil
}

// Send copies several files at a time, and stops at the first error. A job's
// success markers go last, so that a partial copy never passes for an output.
func (f Files) Send(ctx context.Context, transfers []Transfer, target Volume, options CopyOptions) error {
	for _, markers := range []bool{false, true} {
		turn := slices.DeleteFunc(slices.Clone(transfers), func(t Transfer) bool { return markers != (path.Base(t.To) == "_SUCCESS") })
		err := sideBySide(ctx, turn, func(t Transfer) bool { return t.Size > smallFileBytes },
			func(ctx context.Context, t Transfer) error { return f.send(ctx, t, target, options) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (f Files) send(ctx context.Context, transfer Transfer, target Volume, options CopyOptions) error {
	reader, writer := io.Pipe()
	defer context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })()
	read := make(chan error, 1)
	go func() {
		err := f.Read(ctx, transfer.From, counted{writer, options.Progress})
		writer.CloseWithError(err)
		read <- err
	}()
	writeErr := target.Write(ctx, transfer.To, reader, options.Overwrite)
	reader.Close()
	if readErr := <-read; readErr != nil && !errors.Is(readErr, io.ErrClosedPipe) {
		return readErr
	}
	return writeErr
}

type counted struct {
	io.Writer
	progress func(bytes int)
}

func (c counted) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	if c.progress != nil {
		c.progress(n)
	}
	return n, err
}

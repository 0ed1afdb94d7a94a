package fileops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/weftmr/weft/api"
)

const (
	// A small file's time goes to round trips, so many are handled at once.
	smallFileBytes = 1 << 20
	smallAtOnce    = 32
	// A large file has several connections and buffers of its own.
	largeAtOnce = 8
)

// sideBySide starts on the items in order, and stops at the first error.
func sideBySide[T any](ctx context.Context, items []T, isLarge func(T) bool, do func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	room := semaphore.NewWeighted(smallAtOnce)
	for _, item := range items {
		weight := int64(1)
		if isLarge(item) {
			weight = smallAtOnce / largeAtOnce
		}
		if room.Acquire(groupCtx, weight) != nil {
			break
		}
		group.Go(func() error {
			err := do(groupCtx, item)
			if err == nil { // or another could start before the group knows
				room.Release(weight)
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// Concatenate writes the files to w in order. It reads small ones before their turn.
func (f Files) Concatenate(ctx context.Context, files []api.FileInfo, w io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	early := map[int]func() ([]byte, error){}
	for i, ahead := 0, 1; i < len(files); i++ {
		for ; ahead < min(i+smallAtOnce, len(files)); ahead++ {
			if file := files[ahead]; file.Size <= smallFileBytes {
				read := sync.OnceValues(func() ([]byte, error) { return f.readSmall(ctx, file) })
				early[ahead] = read
				go read() //nolint:errcheck // it keeps its result
			}
		}
		var content []byte
		err := errNotRead
		if read := early[i]; read != nil {
			content, err = read()
			delete(early, i)
		}
		if err == nil {
			_, err = w.Write(content)
		} else {
			err = f.Read(ctx, files[i].Path, w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errNotRead = errors.New("the file is left for its turn")

// readSmall fails on a file that has grown since it was listed.
func (f Files) readSmall(ctx context.Context, file api.FileInfo) ([]byte, error) {
	content := fixedBuffer{bytes.NewBuffer(make([]byte, 0, file.Size))}
	err := f.Read(ctx, file.Path, content)
	return content.buffer.Bytes(), err
}

type fixedBuffer struct{ buffer *bytes.Buffer }

func (b fixedBuffer) Write(p []byte) (int, error) {
	if len(p) > b.buffer.Available() {
		return 0, errNotRead
	}
	return b.buffer.Write(p)
}

// RemoveEach removes the files, and directories if recursive. It stops at the
// first error, and takes a directory only once all before it are gone.
func (f Files) RemoveEach(ctx context.Context, files []api.FileInfo, recursive bool) error {
	remove := func(ctx context.Context, file api.FileInfo) error {
		err := f.Remove(ctx, file.Path, recursive)
		if file.IsDir && !recursive && err != nil {
			return fmt.Errorf("%s: %w", file.Path, syscall.EISDIR)
		}
		// A match may have gone with its directory, or with a request that was sent twice.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	for len(files) > 0 {
		count := len(files)
		if dir := slices.IndexFunc(files, func(file api.FileInfo) bool { return file.IsDir }); dir >= 0 {
			count = max(dir, 1)
		}
		if err := sideBySide(ctx, files[:count], func(api.FileInfo) bool { return false }, remove); err != nil {
			return err
		}
		files = files[count:]
	}
	return nil
}

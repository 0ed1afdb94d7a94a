package store

import (
	"context"
	"io"
	"io/fs"
	"testing"

	"github.com/weftmr/weft/internal/storage"
)

// obstructed finds something in the way of a directory.
type obstructed struct{ storage.Local }

func (obstructed) Put(context.Context, storage.Staging, string, io.Reader, bool) error {
	return &fs.PathError{Op: "mkdir", Path: "dir", Err: fs.ErrExist}
}

func TestPutSucceedsOnlyIfTheNameItselfExists(t *testing.T) {
	s := &Store{fs: obstructed{}, root: t.TempDir()}
	if err := s.Put(t.Context(), "dir/name", nil); err == nil {
		t.Error("nothing was stored, and Put gave no error")
	}
}

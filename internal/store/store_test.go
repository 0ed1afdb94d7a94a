package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func open(t *testing.T) *Store {
	s, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestConcurrentPutsAllLandAndTheFirstContentStays(t *testing.T) {
	s, ctx := open(t), t.Context()
	var writers errgroup.Group
	for i := range 100 {
		writers.Go(func() error { return s.Put(ctx, fmt.Sprint("dir/", i), []byte("first")) })
	}
	if err := errors.Join(writers.Wait(), s.Put(ctx, "dir/0", []byte("second"))); err != nil {
		t.Fatal(err)
	}
	files, _ := s.List(ctx, "dir/")
	if content, _ := s.Get(ctx, "dir/0"); string(content) != "first" || len(files) != 100 || files[0].Path != "0" {
		t.Errorf("got %q among %d files", content, len(files))
	}
}

func TestArtifactsAreCheckedBothWays(t *testing.T) {
	s, ctx, sha := open(t), t.Context(), fmt.Sprintf("%x", sha256.Sum256([]byte("job")))
	if err := s.PutArtifact(ctx, sha, strings.NewReader("other")); !errors.Is(err, ErrBadHash) {
		t.Errorf("storing other content gave: %v", err)
	}
	if err := errors.Join(s.PutArtifact(ctx, sha, strings.NewReader("job")), s.CopyArtifact(ctx, io.Discard, sha)); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(s.Path(ArtifactDir+sha), []byte("rot"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := s.CopyArtifact(ctx, io.Discard, sha); !errors.Is(err, ErrBadHash) {
		t.Errorf("reading a corrupt artifact gave: %v", err)
	}
}

func TestALaterLayoutIsRefused(t *testing.T) {
	s := open(t)
	if err := os.MkdirAll(s.SystemDir()+"/v2", 0o777); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), s.Root()); err == nil || !strings.Contains(err.Error(), "v2, and this weft reads layout v1") {
		t.Errorf("got: %v", err)
	}
}

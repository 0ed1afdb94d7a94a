package storage

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPathsHaveOneSpelling(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	check(t, os.Symlink(dir, dir+"/link"))
	if got := must(Canonical(dir + "/link/./new//out/")); got != dir+"/new/out" {
		t.Errorf("got %s", got)
	}
	if _, err := (Local{}).Stage(t.Context(), Staging{dir, "o"}, "../outside"); err == nil {
		t.Error("staged a file outside the root")
	}
}

func TestOpeningAPipeIsRefusedWithoutWaiting(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(pipe, 0o600))
	if _, err := (Local{}).Open(t.Context(), pipe); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got: %v", err)
	}
}

func TestAReplacedFileStaysPrivate(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/key", []byte("old"), 0o600))
	check(t, Local{}.Put(t.Context(), Staging{dir, "o"}, "key", strings.NewReader("newer"), true))
	if info := must(os.Stat(dir + "/key")); info.Mode() != 0o600 || info.Size() != 5 {
		t.Errorf("it has mode %v and %d bytes", info.Mode(), info.Size())
	}
}

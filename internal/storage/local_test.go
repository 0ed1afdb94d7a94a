package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

func stage(t *testing.T, staging Staging, name, content string) Staged {
	writer := must(Local{}.Stage(t.Context(), staging, name))
	defer writer.Close()
	must(writer.Write([]byte(content)))
	return must(writer.Finish())
}

// wantVisible compares what a reader would see with NAME=CONTENT pairs.
func wantVisible(t *testing.T, root string, want ...string) {
	t.Helper()
	var got []string
	for _, file := range must(Walk(t.Context(), Local{}, root, func(f File) bool { return filepath.Base(f.Path) == StagingDir })) {
		got = append(got, strings.TrimPrefix(file.Path, root+"/")+"="+string(must(ReadFile(t.Context(), Local{}, file.Path))))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPublishIsRepeatableAndNeverOverwrites(t *testing.T) {
	ctx, root := t.Context(), filepath.Join(t.TempDir(), "out")
	winner := stage(t, Staging{root, "job/1"}, "dt=1/part", "one")
	loser := stage(t, Staging{root, "job/2"}, "dt=1/part", "two")
	wantVisible(t, root)
	check(t, Local{}.Publish(ctx, winner))
	check(t, Local{}.Publish(ctx, winner))
	if err := (Local{}).Publish(ctx, loser); !errors.Is(err, fs.ErrExist) {
		t.Errorf("the loser got: %v", err)
	}
	check(t, Local{}.Abort(ctx, Staging{root, "job"}))
	check(t, Local{}.Publish(ctx, winner))
	wantVisible(t, root, "dt=1/part=one")
	if entries := must(os.ReadDir(root)); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

func TestAbortTouchesOnlyItsOwner(t *testing.T) {
	ctx, root := t.Context(), filepath.Join(t.TempDir(), "out")
	dropped, kept := stage(t, Staging{root, "a"}, "a", "a"), stage(t, Staging{root, "b"}, "b", "b")
	check(t, Local{}.Abort(ctx, Staging{root, "a"}))
	if err := (Local{}).Publish(ctx, dropped); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("publishing aborted data gave: %v", err)
	}
	must(os.Stat(kept.Handle))
	check(t, Local{}.Abort(ctx, Staging{root, "b"}))
	if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the empty root is still there: %v", err)
	}
}

func TestALateRetireSparesTheReplacements(t *testing.T) {
	ctx, root := t.Context(), t.TempDir()
	old := stage(t, Staging{root, "old"}, "part", "old")
	check(t, Local{}.Publish(ctx, old))
	staging := Staging{root, "new"}
	replacement := stage(t, staging, "part", "new")
	check(t, Local{}.Condemn(ctx, staging))
	wantVisible(t, root, "part=old")
	check(t, Local{}.Retire(ctx, staging, []string{old.Path}))
	check(t, Local{}.Publish(ctx, replacement))
	check(t, Local{}.Retire(ctx, staging, []string{old.Path}))
	wantVisible(t, root, "part=new")
}

func TestPathsHaveOneSpelling(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	check(t, os.Symlink(dir, dir+"/link"))
	if got := must(Canonical(dir+"/link/./new//out/")); got != dir+"/new/out" {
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

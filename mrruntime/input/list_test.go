package input_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/settings"
)

// tree makes files, and links written "name->target", in a new directory.
func tree(t *testing.T, names ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, name := range names {
		name, target, isLink := strings.Cut(name, "->")
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(name), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func list(t *testing.T, root string, conf settings.Conf, names ...string) (string, error) {
	var paths, found []string
	for _, name := range names {
		paths = append(paths, root+"/"+name)
	}
	files, err := input.List(t.Context(), paths, conf)
	for _, file := range files {
		found = append(found, strings.TrimPrefix(file.Path, root+"/"))
	}
	return strings.Join(found, " "), err
}

func TestListRefusesAPipe(t *testing.T) {
	root := tree(t, "in/a")
	if err := syscall.Mkfifo(root+"/in/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"in/pipe", "in", "in/*"} {
		if _, err := list(t, root, nil, path); err == nil || !strings.Contains(err.Error(), "in/pipe is not a regular file") {
			t.Errorf("%q gave %v", path, err)
		}
	}
}

func TestList(t *testing.T) {
	root := tree(t,
		"in/a.txt", "in/b.log", "in/_SUCCESS", "in/.a.crc", "in/_temporary/x.txt", "in/dt=1/p.txt", "in/dt=2/p.txt",
		"odd/[a].txt", "odd/a.txt", "odd/{x},*\n", "empty/_SUCCESS", "d[1]/f",
		"loop/a/f", "loop/a/up->..", "loop/a/b->../b", "loop/b/a->../a", "loop/b/g", "loop/top->..", "loop/to-file->a/f")
	for path, want := range map[string]string{
		"in":                  "in/a.txt in/b.log in/dt=1/p.txt in/dt=2/p.txt",
		"in/b.log":            "in/b.log",
		"in/_SUCCESS":         "in/_SUCCESS",
		"in/*":                "in/a.txt in/b.log in/dt=1/p.txt in/dt=2/p.txt",
		"in/**":               "in/a.txt in/b.log in/dt=1/p.txt in/dt=2/p.txt",
		"in/**/*.txt":         "in/a.txt in/dt=1/p.txt in/dt=2/p.txt",
		"in/*/?.txt":          "in/dt=1/p.txt in/dt=2/p.txt",
		"in/dt=[^1]":          "in/dt=2/p.txt",
		"in/dt=*/":            "in/dt=1/p.txt in/dt=2/p.txt",
		"{odd/a,in/dt=1/p}.*": "in/dt=1/p.txt odd/a.txt",
		"{in,empty}/*.log":    "in/b.log",
		"*/a.txt":             "in/a.txt odd/a.txt",
		"in/*/p.txt":          "in/dt=1/p.txt in/dt=2/p.txt",
		"odd/[a].txt":         "odd/[a].txt",
		"odd/{x},*\n":         "odd/{x},*\n",
		`d\[1\]/*`:            "d[1]/f",
		"empty":               "",
		"loop":                "loop/a/b/g loop/a/f loop/to-file",
		"loop/**/f":           "loop/a/f",
	} {
		if got, err := list(t, root, nil, path); err != nil || got != want {
			t.Errorf("%q lists %q, want %q: %v", path, got, want, err)
		}
	}
	if got, _ := list(t, root, nil, "in/b.log", "in/*.*"); got != "in/b.log in/a.txt in/b.log" {
		t.Errorf("two paths list %q", got)
	}
	if got, _ := list(t, root, settings.Conf{settings.InputRecursive.Key: "false"}, "in"); got != "in/a.txt in/b.log" {
		t.Errorf("without subdirectories, listed %q", got)
	}
	for _, path := range []string{"nothing", "nothing/*", "in/*.csv", "in/_*", "in/["} {
		if _, err := list(t, root, nil, path); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), root+"/"+path) {
			t.Errorf("%q gave %v", path, err)
		}
	}
	if _, err := list(t, root, settings.Conf{settings.MaxInputFiles.Key: "3"}, "in"); err == nil || !strings.Contains(err.Error(), "limit of 3 files") {
		t.Errorf("too many files gave %v", err)
	}
}

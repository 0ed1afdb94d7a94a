package fileops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weftmr/weft/api"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inTree moves to a new directory, whose files hold their own names. weft:/// is "data" in it.
func inTree(t *testing.T, names ...string) Files {
	dir, tree := t.TempDir(), fstest.MapFS{}
	for _, name := range names {
		tree[name] = &fstest.MapFile{Data: []byte(name)}
	}
	check(t, os.CopyFS(dir, tree))
	t.Chdir(dir)
	return New(nil, filepath.Join(dir, "data"))
}

// wantFiles compares what is under a directory with NAME=CONTENT pairs.
func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			got = append(got, name+"="+string(content))
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %q", err, phrase)
	}
}

func TestGlob(t *testing.T) {
	files := inTree(t, "a/1.txt", "a/b/2.txt", "c/3.log", "[x]", "x")
	for pattern, want := range map[string]string{
		"*/*.txt": "a/1.txt", "a/**/*.txt": "a/1.txt a/b/2.txt", "{a/b,c}/*": "a/b/2.txt c/3.log", "[x]": "[x]", "[xy]": "x",
	} {
		matches, err := files.Glob(t.Context(), pattern)
		var got []string
		for _, match := range matches {
			got = append(got, filepath.Clean(match.Path))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gave %q and %v", pattern, got, err)
		}
	}
	_, err := files.Glob(t.Context(), "a/*.gz")
	wantError(t, err, "nothing matches")
}

func TestCopyPlacesFilesAsCpDoes(t *testing.T) {
	files := inTree(t, "a/1", "a/b/2", "a/_temporary/staged", "c/1")
	for _, c := range [][2]string{{"a", "weft:///new"}, {"c", "weft:///new"}, {"c/1", "weft:///slash/"}, {"c/1", "weft:///named"}} {
		check(t, files.Copy(t.Context(), c[0], c[1], CopyOptions{}))
	}
	wantError(t, files.Copy(t.Context(), "a/1", "weft:///named", CopyOptions{}), "exists")
	wantError(t, files.Copy(t.Context(), "*/1", "weft:///both", CopyOptions{}), "would both become")
	wantError(t, files.Copy(t.Context(), "a/1", "weft:///../escaped", CopyOptions{}), "leads out of the store's data area")
	wantFiles(t, "data", "named=c/1", "new/1=a/1", "new/b/2=a/b/2", "new/c/1=c/1", "slash/1=c/1")
}

// breaking cannot read a file named "part" to its end.
type breaking struct{ Volume }

func (b breaking) Read(ctx context.Context, name string, w io.Writer) error {
	err := b.Volume.Read(ctx, name, w)
	if filepath.Base(name) == "part" {
		return errors.New("the disk broke")
	}
	return err
}

func TestABrokenCopyNeverPassesForAnOutput(t *testing.T) {
	files := Files{breaking{inTree(t, "out/_SUCCESS", "out/part")}}
	wantError(t, files.Copy(t.Context(), "out", "copy", CopyOptions{}), "the disk broke")
	wantFiles(t, ".", "out/_SUCCESS=out/_SUCCESS", "out/part=out/part")
}

func TestRemoveTakesOnlyWhatIsNamed(t *testing.T) {
	files := inTree(t, "kept/file", "data/file")
	check(t, os.Symlink("kept", "link"))
	check(t, files.Remove(t.Context(), "link/", true))
	wantError(t, files.Remove(t.Context(), "kept", false), "is a directory")
	for _, name := range []string{".", "kept/..", api.StoreScheme + "/", "s3://bucket"} {
		if err := files.Remove(t.Context(), name, true); err == nil {
			t.Errorf("removed %s", name)
		}
	}
	wantFiles(t, ".", "data/file=data/file", "kept/file=kept/file")
}

func TestConcatenateKeepsTheOrderAndStopsAtAnError(t *testing.T) {
	var names []string
	for i := range 3 * smallAtOnce {
		names = append(names, fmt.Sprintf("in/%03d", i))
	}
	files := inTree(t, append(names, "in/gone", "in/last")...)
	listed, err := files.Glob(t.Context(), "in/*")
	grown := strings.Repeat("x", 100)
	check(t, errors.Join(err, os.WriteFile(names[5], []byte(grown), 0o666), os.Remove("in/gone")))
	names[5] = grown
	var got strings.Builder
	wantError(t, files.Concatenate(t.Context(), listed, &got), "in/gone")
	if got.String() != strings.Join(names, "") {
		t.Errorf("got %s", &got)
	}
}

func TestRemoveEachStopsAtADirectory(t *testing.T) {
	files := inTree(t, "a", "b", "c/file", "d")
	listed, err := files.Glob(t.Context(), "**")
	check(t, err)
	wantError(t, files.RemoveEach(t.Context(), listed, false), "c: is a directory")
	wantFiles(t, ".", "c/file=c/file", "d=d")
	check(t, files.RemoveEach(t.Context(), listed, true))
	wantFiles(t, ".")
}

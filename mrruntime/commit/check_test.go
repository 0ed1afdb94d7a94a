package commit

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	tree{"file": "", "job/_SUCCESS": "", "job/part": "", "photos/cat": "", "crashed/_temporary/x": ""}.write(dir)
	check(os.Mkdir(dir+"/empty", 0o777))
	check(os.Symlink("job", dir+"/link"))
	for _, c := range []struct {
		output    string
		overwrite bool
		input     string
		refusal   string
	}{
		{"new", false, "", ""},
		{"new", true, "file", ""},
		{"crashed", false, "file", ""},
		{"empty", true, "file", ""},
		{"job", true, "*.txt", ""},
		{"job", true, "jobs", ""},
		{"empty", false, "file", "already exists"},
		{"job", false, "file", "add --overwrite"},
		{"file", true, "job", "is a file"},
		{"photos", true, "file", "not a job's output"},
		{"job", true, "", "never replaces an input"},
		{"job", true, "job/part", "never replaces an input"},
		{"job", true, "link/p*", "never replaces an input"},
		{"job", true, "*/part", "never replaces an input"},
		{"job", true, "**/part", "never replaces an input"},
	} {
		err := Check(t.Context(), filepath.Join(dir, c.output), c.overwrite, []string{filepath.Join(dir, c.input)})
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestOutputThatAppearsDuringTheJobIsRefused(t *testing.T) {
	request := stagedJob(t, nil)
	oldTree.write(request.Output)
	if _, err := Prepare(t.Context(), request); !errors.Is(err, ErrExists) {
		t.Errorf("Prepare gave %v", err)
	}
}

func TestOverwriteDoesNotFollowLinks(t *testing.T) {
	request, elsewhere := stagedJob(t, oldTree), t.TempDir()
	tree{"precious": ""}.write(elsewhere)
	check(os.Symlink(elsewhere, request.Output+"/link"))
	list := must(Prepare(t.Context(), request))
	check(Complete(t.Context(), list, Decision(list)))
	if wantCommitted(t, request); !exists(elsewhere + "/precious") {
		t.Error("a file outside the output was removed")
	}
}

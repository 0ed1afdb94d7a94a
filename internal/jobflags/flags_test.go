package jobflags

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/weftmr/weft/mrruntime/settings"
)

func parse(t *testing.T, args ...string) (*Job, error) {
	t.Helper()
	set := pflag.NewFlagSet("job", pflag.ContinueOnError)
	flags := Register(set)
	if err := set.Parse(args); err != nil {
		t.Fatal(err)
	}
	return flags.Job()
}

// workIn makes a directory holding some files, and enters it through a link.
func workIn(t *testing.T, name string, files ...string) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir, link := filepath.Join(top, "deep", name), filepath.Join(top, "link")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	t.Chdir(link)
	for _, file := range files {
		if err := os.WriteFile(file, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestEveryFlag(t *testing.T) {
	dir := workIn(t, "work", "stop.txt", "c#.txt", "lib.tgz")
	got, err := parse(t, "-i", "a,b.txt", "-i", "weft:///logs", "-I", "users=/data/k=v", "-o", "../out", "-r", "3",
		"-D", "list=x,y=z", "-Dempty=", "--env", "A=1,2", "--name", "nightly", "--overwrite", "--timeout", "2m",
		"--file", "stop.txt", "--file", "c#.txt", "--archive", "lib.tgz#lib")
	if err != nil {
		t.Fatal(err)
	}
	want := &Job{
		Name:      "nightly",
		Inputs:    []Input{{Path: dir + "/a,b.txt"}, {Path: "weft:///logs"}, {Name: "users", Path: "/data/k=v"}},
		Output:    filepath.Dir(dir) + "/out",
		Overwrite: true,
		Conf:      settings.Conf{"list": "x,y=z", "empty": "", "mapreduce.job.reduces": "3"},
		Env:       map[string]string{"A": "1,2"},
		Files: []SideFile{
			{Path: dir + "/stop.txt", Name: "stop.txt"},
			{Path: dir + "/c#.txt", Name: "c#.txt"},
			{Path: dir + "/lib.tgz", Name: "lib", Archive: true},
		},
		Timeout: 2 * time.Minute,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWorkingDirectoryIsNoPartOfAGlob(t *testing.T) {
	dir := workIn(t, "run[1]", "odd[name]")
	job, err := parse(t, "-i", "*.txt", "-i", "odd[name]", "-o", "out")
	if err != nil {
		t.Fatal(err)
	}
	want := []Input{{Path: filepath.Dir(dir) + `/run\[1\]/*.txt`}, {Path: dir + "/odd[name]"}}
	if diff := cmp.Diff(want, job.Inputs); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	workIn(t, "work", "a", "b")
	for args, want := range map[string]string{
		"-i a":                               "add -o DIR",
		"-o out --input=":                    "path is empty",
		"-o out -I users":                    `-I takes NAME=PATH, not "users"`,
		"-o out -r -1":                       `-r is "-1"`,
		"-o out -D =1":                       "-D takes KEY=VALUE",
		"-o out -D mapreduce.task.timeout=x": `mapreduce.task.timeout is "x"`,
		"-o out --env HOME":                  "--env takes NAME=VALUE",
		"-o out --timeout -1s":               "cannot be negative",
		"-o out --file missing":              "--file missing: there is no such file",
		"-o out --file .":                    "it is a directory",
		"-o out --file /dev/null":            "not a regular file",
		"-o out --file a#../b":               "not a plain file name",
		"-o out --file a#":                   "not a plain file name",
		"-o out --file a --archive b#a":      "would both be called a",
	} {
		if _, err := parse(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

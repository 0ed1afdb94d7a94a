package jobflags

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
)

func parse(t *testing.T, args ...string) *Flags {
	t.Helper()
	set := pflag.NewFlagSet("job", pflag.ContinueOnError)
	flags := Register(set)
	if err := set.Parse(args); err != nil {
		t.Fatal(err)
	}
	return flags
}

func TestEveryFlag(t *testing.T) {
	t.Setenv("KEY", "hush")
	typed := parse(t, "-i", "a,b.txt", "-i", "-dash", "-I", "users=/data/k=v", "-o", "../out", "-r", "3",
		"-D", `list=x,"y"=z`, "-Dempty=", "--env", "A=1,2", "--name", "nightly", "--overwrite", "--timeout", "2m",
		"--file", "stop.txt", "--archive", "lib.tgz#lib", "--secret", "KEY", "--json")
	want := client.Request{
		Name:        "nightly",
		Inputs:      []string{"a,b.txt", "-dash"},
		NamedInputs: []api.Input{{Name: "users", Path: "/data/k=v"}},
		Output:      "../out",
		Overwrite:   true,
		Conf:        map[string]string{"list": `x,"y"=z`, "empty": "", "mapreduce.job.reduces": "3"},
		Env:         map[string]string{"A": "1,2"},
		Secrets:     map[string]string{"KEY": "hush"},
		Files:       []string{"stop.txt"},
		Archives:    []string{"lib.tgz#lib"},
		Timeout:     2 * time.Minute,
	}
	for name, flags := range map[string]*Flags{"as typed": typed, "handed on": parse(t, typed.Args()...)} {
		got, err := flags.Request()
		if diff := cmp.Diff(want, got); err != nil || diff != "" || !flags.JSON {
			t.Errorf("%s: error %v, JSON %t\n%s", name, err, flags.JSON, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"-i a":                               "add -o DIR",
		"-o out --input=":                    "path is empty",
		"-o out -I users=":                   "path is empty",
		"-o - -i a":                          "standard input or output",
		"-o out -i -":                        "standard input or output",
		"-o out -I users":                    `-I takes NAME=PATH, not "users"`,
		"-o out -r -1":                       `-r is "-1"`,
		"-o out --reducers=":                 `-r is ""`,
		"-o out -D =1":                       "-D takes KEY=VALUE",
		"-o out -D mapreduce.task.timeout=x": `mapreduce.task.timeout is "x"`,
		"-o out --env HOME":                  "--env takes NAME=VALUE",
		"-o out --timeout -1s":               "cannot be negative",
	} {
		if _, err := parse(t, strings.Fields(args)...).Request(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestATildeIsTheHomeDirectory(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	got, err := parse(t, "-i", "~/logs/*.gz", "-i", "a/~/b", "-I", "users=~/users", "--output=~/out").Request()
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"/home/ada/logs/*.gz", "a/~/b", "/home/ada/users", "/home/ada/out"}
	if diff := cmp.Diff(want, append(got.Inputs, got.NamedInputs[0].Path, got.Output)); diff != "" {
		t.Error(diff)
	}
}

func TestALongFlagWithOneDash(t *testing.T) {
	set := pflag.NewFlagSet("job", pflag.ContinueOnError)
	Register(set)
	for args, refused := range map[string]bool{
		"-i a -o out -overwrite":    true,
		"--json -input a":           true,
		"--name=a -output=out":      true,
		"-ia -oout -Dk=v -r2 - --x": false,
		"--name -input -i -output":  false,
		"-- -input":                 false,
	} {
		if err := CheckDashes(set, strings.Fields(args)); (err != nil) != refused {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestUnsentFilesAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	files := fstest.MapFS{"m.py": {}, "sort": {}, "lib/r.py": {}}
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ command, sent, want string }{
		{"python3 m.py|sort; ./m.py", "", "--file m.py"},
		{"sh -c 'lib/r.py'", "lib/r.py", "--file lib/r.py, and call it r.py"},
		{"./m.py | sort | absent.py . /bin/sh", "m.py", ""},
		{"lib/r.py", "lib.zip#lib", ""},
	} {
		got := Unsent([]string{test.command}, strings.Fields(test.sent))
		if len(got) != min(len(test.want), 1) || !strings.HasSuffix(strings.Join(got, ""), test.want) {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

//go:build linux

package model

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

func TestMain(m *testing.M) { harness.Main(m) }

// placements holds the flags that put a job in each.
var placements = map[string][]string{
	"cluster": {"-Dmapreduce.job.ubertask.enable=false"},
	"uber":    {"-Dmapreduce.job.ubertask.maxreduces=99", "-Dmapreduce.job.ubertask.maxmaps=99", "-Dmapreduce.job.ubertask.maxbytes=9999999999"},
	"local":   {"--local"},
}

// TestModel shares one cluster among all that needs one.
func TestModel(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--nodes", "2", "--", "-Dcolour=site", "-Dshape=site")
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcomes := map[string][]outcome{}
			for placement := range placements {
				t.Run(placement, func(t *testing.T) {
					p := newPlace(t, cluster, placement)
					run(p)
					outcomes[placement] = p.outcomes
				})
			}
			for placement, got := range outcomes {
				if want, ran := outcomes["local"]; ran && !cmp.Equal(want, got) {
					t.Errorf("local (-) and %s (+) differ:\n%.3000s", placement, cmp.Diff(want, got))
				}
			}
		})
	}
	for name, run := range clusterCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(newPlace(t, cluster, "cluster"))
		})
	}
}

type files = map[string]string

// outcome is what must not depend on where a job ran.
type outcome struct {
	Files   files
	Records map[string]int64
}

// place runs jobs in one placement, from a directory of its own.
type place struct {
	*harness.Sandbox
	t         *testing.T
	placement string
	cluster   *client.Client
	outcomes  []outcome
}

func newPlace(t *testing.T, cluster *harness.Cluster, placement string) *place {
	temp := t.TempDir()
	t.Cleanup(func() {
		if left, _ := filepath.Glob(filepath.Join(temp, "weft-*")); len(left) > 0 {
			t.Errorf("temporary data was left: %q", left)
		}
	})
	box := harness.New(t).With("TMPDIR="+temp,
		client.ClusterVariable+"="+strings.Join(cluster.URLs, ","), client.TokenVariable+"="+cluster.Token)
	return &place{Sandbox: box, t: t, placement: placement, cluster: cluster.Client}
}

func jobsBinary(t *testing.T) string { return harness.Build(t, "e2e/model/testdata/jobs") }

// start runs a built-in, or else one of the test's jobs, into the directory "out".
func (p *place) start(job string, flags ...string) *harness.Command {
	p.t.Helper()
	args := []string{"run", jobsBinary(p.t), "-Djob=" + job}
	if builtin, ok := strings.CutPrefix(job, "builtin "); ok {
		args = []string{"run", builtin}
	}
	// Speculation would make the number of attempts uncertain.
	fixed := []string{"-o", "out", "--json", "-Dmapreduce.map.speculative=false", "-Dmapreduce.reduce.speculative=false"}
	return p.Start(slices.Concat(args, fixed, placements[p.placement], flags)...)
}

// result is a job that has succeeded.
type result struct {
	api.Job
	t     *testing.T
	files files
}

// run runs a job that must succeed, and notes its outcome.
func (p *place) run(job string, flags ...string) result {
	p.t.Helper()
	status := harness.JSON[api.Job](p.start(job, flags...).Want(0))
	// A job without input files is never known to be tiny.
	if status.Uber != (p.placement == "uber" && (slices.Contains(flags, "-i") || slices.Contains(flags, "-I"))) {
		p.t.Errorf("uber is %v", status.Uber)
	}
	r := result{status, p.t, readOutput(p.t, status.Output)}
	for name, content := range r.files {
		r.files[name] = strings.ReplaceAll(content, p.Dir, "")
	}
	records := maps.Clone(status.Counters[counters.TaskGroup])
	maps.DeleteFunc(records, func(name string, value int64) bool {
		// Only a reducer on another node spills what it fetches.
		return value == 0 || name == counters.SpilledRecords.Name || !strings.HasSuffix(name, "_RECORDS") && !strings.HasSuffix(name, "_GROUPS")
	})
	maps.Copy(records, status.Counters["own"])
	p.outcomes = append(p.outcomes, outcome{r.files, records})
	return r
}

// rerun is run in place of an earlier output.
func (p *place) rerun(job string, flags ...string) result {
	p.t.Helper()
	return p.run(job, append(flags, "--overwrite")...)
}

// failed waits for a job that must fail with these phrases, and leave no output.
func (p *place) failed(run *harness.Command, phrases ...string) api.Job {
	p.t.Helper()
	job := harness.JSON[api.Job](run.Want(1))
	for _, phrase := range phrases {
		if !strings.Contains(job.Diagnostics, phrase) {
			p.t.Errorf("the diagnostics lack %q: %s", phrase, run)
		}
	}
	p.WantAbsent("out")
	return job
}

func readOutput(t *testing.T, dir string) files {
	t.Helper()
	found := files{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		found[strings.TrimPrefix(path, dir+"/")] = string(content)
		return err
	}))
	if _, ok := found["_SUCCESS"]; !ok {
		t.Errorf("%s has no _SUCCESS", dir)
	}
	delete(found, "_SUCCESS")
	return found
}

func (r result) wantFiles(want files) result {
	r.t.Helper()
	equal(r.t, "the output", r.files, want)
	return r
}

// want checks all the files, one after another.
func (r result) want(text string) result {
	r.t.Helper()
	equal(r.t, "the output", r.text(), text)
	return r
}

func (r result) text() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		text.WriteString(r.files[name])
	}
	return text.String()
}

func (r result) counter(key counters.Key) int64 { return r.Counters[key.Group][key.Name] }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(got, want) {
		t.Errorf("%s (+) is not as expected (-):\n%.3000s", what, cmp.Diff(want, got))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

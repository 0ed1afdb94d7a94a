//go:build linux

package model

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

// clusterCases need a job's history, which a local run does not keep.
var clusterCases = map[string]func(*place){
	"reports": func(p *place) {
		r := p.run("context", append(contextFlags(p), "-r", "2")...)
		if _, err := os.Stat(r.JobFile); err != nil || !strings.Contains(r.TrackingURL, r.ID) {
			p.t.Errorf("the tracking URL is %q, and the job file: %v", r.TrackingURL, err)
		}
		p.Run("job", "conf", r.ID).WantStdout("mapreduce.map.maxattempts=4\n", "shape=site\n", "colour=red\n", "size=7\n")
		tasks := func(kind string) []api.Task {
			return harness.JSON[[]api.Task](p.Run("job", "tasks", r.ID, "--type", kind, "--json"))
		}
		equal(p.t, "the reducers", len(tasks("reduce")), 2)
		equal(p.t, "the map's status", tasks("map")[0].Attempts[0].Status, "described")
	},
	"replay": func(p *place) {
		id := p.run("context", contextFlags(p)...).ID
		for _, name := range []string{"side", "a.tar", "out"} {
			must(p.t, os.RemoveAll(p.Path(name)))
		}
		task := strings.Replace(id, "job", "task", 1)
		for _, args := range [][]string{{"0"}, {task + "_m_000000", "--with", jobsBinary(p.t)}} {
			equal(p.t, "the records", p.Run(append([]string{"job", "replay", id}, args...)...).Want(0).Stdout(), contextRecords)
		}
		p.WantAbsent("out")
		p.Run("job", "replay", id, "1").Want(2, "the step has 1")
		p.Run("job", "replay", id, task+"_r_000000").Want(2, "only a map")
		p.Run("job", "replay", id, "task_1_0001_m_000000").Want(2, "belongs to job_1_0001")
		p.Run("job", "replay", id, "first").Want(2, "not a map's number")
		p.Write("in", "another\n")
		p.Run("job", "replay", id, "0").Want(1, "changed")
	},
	"resume": func(p *place) {
		p.Write("in", pipelineInput)
		failed := p.failed(p.start("pipeline", "-i", "in", "-Drefuse=c"), "refusing c")
		p.Run("job", "wait", failed.ID).Want(1, "--resume "+failed.ID)
		replayed := p.Run("job", "replay", failed.ID, "s2_m_0").Want(1, "refusing c")
		equal(p.t, "the records before the failure", replayed.Stdout(), "1\ta\n2\tb\n")

		parts, _ := filepath.Glob(filepath.Join(stepData(p, failed.ID), "*", "part-*"))
		equal(p.t, "the first step's files", len(parts), 1)
		whole, err := os.ReadFile(parts[0])
		must(p.t, err)
		must(p.t, os.Truncate(parts[0], 0))
		p.failed(p.start("pipeline", "-i", "in", "--resume", failed.ID, oneAttempt), parts[0], "truncated or corrupt")
		must(p.t, os.WriteFile(parts[0], whole, 0o666))

		p.Write("in", "the first step would read this\n")
		resumed := p.run("pipeline", "-i", "in", "--resume", failed.ID).want(pipelineOutput)
		wantNoStepData(p, failed.ID)
		wantNoStepData(p, resumed.ID)
		p.Run("job", "replay", resumed.ID, "s2_m_0").Want(2, "is gone")
	},
	"examples": runExamples,
}

// stepData is the directory of the data between a pipeline's steps.
func stepData(p *place, id string) string {
	spec, err := p.cluster.Spec(p.t.Context(), id)
	must(p.t, err)
	return filepath.Join(spec.ScratchRoot, id)
}

func wantNoStepData(p *place, id string) {
	p.t.Helper()
	if _, err := os.Stat(stepData(p, id)); !os.IsNotExist(err) {
		p.t.Errorf("the data between the steps of %s is still there: %v", id, err)
	}
}

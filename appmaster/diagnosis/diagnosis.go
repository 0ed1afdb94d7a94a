// Package diagnosis says why a job is slow, stuck or failed.
//
// Every rule needs both a ratio and an amount that matters, so that a healthy
// job, however small or uneven, gets no finding.
package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
)

// Of examines a job. It takes time in proportion to the job's attempts.
func Of(job *api.Job, stages []journal.Stage, now time.Time) []api.Finding {
	e := &exam{job: job, now: now, stages: stages, explained: map[string]bool{}, findings: []api.Finding{}}
	// A cause comes before the rules that would see only its symptoms.
	e.waiting()
	e.memory()
	e.failingNodes()
	e.errors()
	for _, stage := range e.stages {
		e.skew(stage)
		e.stragglers(stage)
		e.spills(stage)
	}
	slices.SortStableFunc(e.findings, func(a, b api.Finding) int { return rank(a) - rank(b) })
	return e.findings
}

// Public leaves out what comes from the job's data and logs.
func Public(findings []api.Finding) []api.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Keys, findings[i].Detail = nil, ""
	}
	return findings
}

var order = []api.FindingKind{
	api.WaitingFinding, api.ErrorFinding, api.BadNodeFinding, api.MemoryFinding, api.SkewFinding, api.StragglerFinding, api.SpillsFinding,
}

func rank(finding api.Finding) int {
	if finding.Fatal {
		return -1
	}
	return slices.Index(order, finding.Kind)
}

type exam struct {
	job    *api.Job
	now    time.Time
	stages []journal.Stage
	// explained holds the attempts that a finding accounts for.
	explained map[string]bool
	findings  []api.Finding
}

func (e *exam) find(finding api.Finding) { e.findings = append(e.findings, finding) }

func (e *exam) runs(yield func(journal.Run) bool) {
	for _, stage := range e.stages {
		for _, run := range stage.Runs {
			if !yield(run) {
				return
			}
		}
	}
}

// isFatal reports whether an attempt is of the task that failed the job.
func (e *exam) isFatal(run journal.Run) bool {
	return e.job.State == api.Failed && e.job.Failure != nil && run.SharesTaskWith(e.job.Failure.Attempt)
}

var nouns = map[mrpb.TaskType]string{mrpb.TaskType_MAP: "map", mrpb.TaskType_REDUCE: "reducer"}

// name is such as "reducer 3", or in a pipeline "reducer 3 of step 2".
func name(run journal.Run) string {
	return fmt.Sprintf("%s %d%s", nouns[run.Type], run.Task, ofStep(run.Plan()))
}

func ofStep(plan *mrpb.Plan) string {
	if len(plan.StepNames) > 1 {
		return fmt.Sprintf(" of step %d", plan.Step+1)
	}
	return ""
}

// median takes the lower of two middles, so that one of two can stand out. It sorts values.
func median[T ~int64 | ~float64](values []T) T {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

package journal

import (
	"errors"
	"iter"
	"slices"

	"github.com/weftmr/weft/api/mrpb"
)

// Failure says why the job failed, or is empty.
func (h *History) Failure() string { return h.failure }

// CommitList returns the list of files that an AppMaster proposed to publish,
// or nil.
func (h *History) CommitList() []byte { return h.commitList }

// Step returns the plan of the latest step, or nil, and whether that step has
// finished.
func (h *History) Step() (plan *mrpb.Plan, finished bool) {
	if s := h.current(); s != nil {
		return s.plan, s.finished
	}
	return nil, false
}

// Past reports on all tasks of the latest step, for an engine that takes it over.
func (h *History) Past() iter.Seq[*mrpb.TaskReport] {
	return func(yield func(*mrpb.TaskReport) bool) {
		for _, kind := range []mrpb.TaskType{mrpb.TaskType_MAP, mrpb.TaskType_REDUCE} {
			for report := range h.Tasks(h.current().plan.Step, kind) {
				if !yield(report) {
					return
				}
			}
		}
	}
}

// Files returns what the winners of the latest step wrote, in task order and
// maps first. The step must have finished.
func (h *History) Files() []*mrpb.StagedFile { return h.current().files() }

func (s *step) files() (files []*mrpb.StagedFile) {
	for _, p := range s.phases {
		for _, t := range p.tasks {
			files = append(files, t.winner.files...)
		}
	}
	return files
}

// Resume says where a new job can carry on from this failed pipeline, which
// was submitted as spec.
func (h *History) Resume(spec *mrpb.JobSpec) (*mrpb.Resume, error) {
	resume := &mrpb.Resume{JobId: h.job.Job()}
	if earlier := spec.GetResume(); earlier != nil {
		resume.Step, resume.Inputs = earlier.Step, earlier.Inputs
		resume.EarlierJobIds = append(slices.Clone(earlier.EarlierJobIds), earlier.JobId)
	}
	for _, s := range h.steps {
		// What the last step wrote went with the failed job's staging.
		if s.finished && int(s.plan.Step) < len(s.plan.StepNames)-1 {
			resume.Step, resume.Inputs = s.plan.Step+1, nil
			for _, file := range s.files() {
				resume.Inputs = append(resume.Inputs, file.Path)
			}
		}
	}
	if resume.Step == 0 {
		return nil, errors.New(resume.JobId + " finished no step of a pipeline, so there is nothing to resume: run it again instead")
	}
	return resume, nil
}

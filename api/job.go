package api

import "time"

// State is that of a job, a step, a task or an attempt.
type State string

// A job reaches one of the last three only once its output is published or removed.
const (
	Pending   State = "PENDING"
	Running   State = "RUNNING"
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// Finished reports whether the state is final.
func (s State) Finished() bool { return s == Succeeded || s == Failed || s == Killed }

// Job is a job's status.
type Job struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	User  string `json:"user"`
	Queue string `json:"queue"`
	// Priority orders the jobs in a queue. Higher goes first.
	Priority int   `json:"priority,omitempty"`
	State    State `json:"state"`
	// Waiting says what a job that is not getting on waits for.
	Waiting string `json:"waiting,omitempty"`
	// Diagnostics says why the job failed or was killed.
	Diagnostics string `json:"diagnostics"`
	// Failure is that of the attempt that failed the job.
	Failure *Failure `json:"failure,omitempty"`
	// Notes tell what was done for the job, such as a retry with more memory.
	Notes []string `json:"notes,omitempty"`

	// Progress runs from 0 to 1. It and the task counts are the current step's.
	MapProgress    float64    `json:"mapProgress"`
	ReduceProgress float64    `json:"reduceProgress"`
	Maps           TaskCounts `json:"maps"`
	Reduces        TaskCounts `json:"reduces"`
	// Step indexes Steps, which is empty until the job is planned.
	Step     int      `json:"step"`
	Steps    []Step   `json:"steps,omitempty"`
	Counters Counters `json:"counters"`

	Output string `json:"output"`
	// Uber jobs run their tasks in the AppMaster's container.
	Uber bool `json:"uber"`
	// JobFile is where the cluster store keeps the job's definition.
	JobFile string `json:"jobFile,omitempty"`
	// TrackingURL is the job's page.
	TrackingURL string      `json:"trackingUrl,omitempty"`
	AppMasters  []AppMaster `json:"appMasters,omitempty"`

	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Finished  time.Time `json:"finished,omitzero"`
	// Revision changes whenever the status does.
	Revision string `json:"revision,omitempty"`

	// Attached and Warnings appear only in the answer to a submission.
	// Attached means that its key named an earlier submission's job.
	Attached bool     `json:"attached,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// JobPage lists jobs, newest first.
type JobPage struct {
	Jobs []Job `json:"jobs"`
	// Next is the following page's token, and empty on the last page.
	Next string `json:"next,omitempty"`
}

// TaskCounts counts a step's tasks of one type.
type TaskCounts struct {
	Total     int `json:"total"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
}

// Step is one map and reduce of a pipeline. A plain job has one.
type Step struct {
	Name  string `json:"name"`
	State State  `json:"state"`
}

// AppMaster is one attempt at running the job's AppMaster.
type AppMaster struct {
	Attempt     int       `json:"attempt"`
	Container   string    `json:"container"`
	Node        string    `json:"node"`
	Started     time.Time `json:"started,omitzero"`
	Finished    time.Time `json:"finished,omitzero"`
	Diagnostics string    `json:"diagnostics,omitempty"`
}

// Failure explains why an attempt failed.
type Failure struct {
	Attempt string `json:"attempt,omitempty"`
	Message string `json:"message"`
	// Detail is a panic's stack, or the end of a crashed process's log.
	Detail string `json:"detail,omitempty"`
	// Path and Offset say where in the input a map was reading.
	Path   string `json:"path,omitempty"`
	Offset int64  `json:"offset,omitempty"`
}

// Counters holds values by group, then by name. A missing one reads as zero.
type Counters map[string]map[string]int64

// Output describes a succeeded job's output.
type Output struct {
	Path  string `json:"path"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
	// Lines are the first lines, if the output is text. Long ones are cut short.
	Lines []string `json:"lines"`
}

package api

import "time"

// TaskType tells maps from reducers.
type TaskType string

// The two types of task.
const (
	MapTask    TaskType = "map"
	ReduceTask TaskType = "reduce"
)

// Task reports on one map or reducer.
type Task struct {
	ID   string   `json:"id"`
	Step int      `json:"step"`
	Type TaskType `json:"type"`
	// Index is that of the task's split or partition.
	Index    int       `json:"index"`
	State    State     `json:"state"`
	Progress float64   `json:"progress"`
	Attempts []Attempt `json:"attempts"`
}

// TaskPage lists tasks by step, maps first.
type TaskPage struct {
	Tasks []Task `json:"tasks"`
	// Next is the following page's token, and empty on the last page.
	Next string `json:"next,omitempty"`
}

// Attempt reports on one attempt at a task.
type Attempt struct {
	ID          string  `json:"id"`
	State       State   `json:"state"`
	Progress    float64 `json:"progress"`
	Speculative bool    `json:"speculative,omitempty"`
	// Status is the text that the job's code last set.
	Status    string    `json:"status,omitempty"`
	Node      string    `json:"node"`
	Container string    `json:"container"`
	MemoryMB  int64     `json:"memoryMB"`
	Started   time.Time `json:"started,omitzero"`
	Finished  time.Time `json:"finished,omitzero"`
	// Failure also says why a killed attempt was killed.
	Failure  *Failure `json:"failure,omitempty"`
	Counters Counters `json:"counters,omitempty"`
}

// Log describes the log of an attempt or a container.
type Log struct {
	// ID is the attempt's or the container's.
	ID        string `json:"id"`
	Container string `json:"container"`
	Bytes     int64  `json:"bytes"`
	// Live logs are on their node, and may still grow.
	Live bool `json:"live,omitempty"`
}

// LogList lists a job's logs by container, each container's own first.
type LogList struct {
	Logs []Log `json:"logs"`
}

package api

import "time"

// ApplicationSubmission asks for an application of any type. Command is its AppMaster.
type ApplicationSubmission struct {
	// Command is a program and its arguments. A first word of "weft" means the node's own binary.
	Command []string `json:"command"`
	// Plain means that the command need not speak to the cluster: its exit status is the outcome.
	Plain bool              `json:"plain,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	// Secrets become variables in all of the application's containers, and are shown nowhere.
	Secrets  map[string]string `json:"secrets,omitempty"`
	Files    []File            `json:"files,omitempty"`
	Archives []File            `json:"archives,omitempty"`
	// Resources is the size of the AppMaster's container.
	Resources Resources `json:"resources"`
	// LargestContainer is the largest that it will ask for. It is started only while that fits beside it.
	LargestContainer *Resources `json:"largestContainer,omitempty"`
	// Labels says which nodes will do, such as "ssd && !spot".
	Labels string `json:"labels,omitempty"`

	Name     string   `json:"name,omitempty"`
	Type     string   `json:"type,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Queue    string   `json:"queue,omitempty"`
	Priority int32    `json:"priority,omitempty"`
	// MaxAttempts is how often the AppMaster may fail.
	MaxAttempts int32 `json:"maxAttempts,omitempty"`
	// Timeout is a duration such as "90s" or "2h", counted from submission.
	Timeout string `json:"timeout,omitempty"`
}

// Application is the status of an application of any type, a job included.
type Application struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Tags     []string `json:"tags,omitempty"`
	User     string   `json:"user"`
	Queue    string   `json:"queue"`
	Priority int      `json:"priority"`
	State    State    `json:"state"`
	// Waiting says what the application waits for, if anything.
	Waiting string `json:"waiting,omitempty"`
	// Diagnostics says why it failed or was killed.
	Diagnostics string `json:"diagnostics"`
	// Progress runs from 0 to 1, and is what the AppMaster last reported.
	Progress float64 `json:"progress"`
	// Containers and Used count what it holds now, with the AppMaster.
	Containers int         `json:"containers"`
	Used       Resources   `json:"used"`
	AppMasters []AppMaster `json:"appMasters,omitempty"`

	Submitted time.Time `json:"submitted"`
	Finished  time.Time `json:"finished,omitzero"`
	// Revision changes whenever the state, progress or reason for waiting does.
	Revision string `json:"revision"`
	// Attached, in the answer to a submission, means that its key named an earlier one's application.
	Attached bool `json:"attached,omitempty"`
}

// ApplicationPage lists applications, newest first.
type ApplicationPage struct {
	Applications []Application `json:"applications"`
	// Next is the following page's token, and empty on the last page.
	Next string `json:"next,omitempty"`
}

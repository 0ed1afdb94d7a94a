package mr

import (
	"os"

	"github.com/weftmr/weft/internal/standalone"
	"github.com/weftmr/weft/mrruntime/plugin"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/task"
)

// Runnable is a Job, a Pipeline, or what Configured returns.
type Runnable interface {
	title() string
	// compile returns the steps, and what the last of them emits.
	compile(conf settings.Conf, previous *handoff) ([]*task.Step, *handoff, error)
}

// Main is the whole of a job's main function, and does not return. On a
// cluster it runs the task it was started for. Started by hand, it runs the job
// in this process, with the flags of "weft run".
func Main(job Runnable) {
	Serve(job)
	os.Exit(standalone.Main(Compile(job)))
}

// Serve is for a program that submits itself, such as an iterative one. If the
// process was started as one of the job's tasks, Serve runs that and exits.
// Otherwise it returns at once.
func Serve(job Runnable) {
	if plugin.Launched() {
		program := Compile(job)
		program.OwnsProcess = true
		plugin.Serve(program)
	}
	if order := os.Getenv(task.ReplayVariable); order != "" {
		os.Exit(Compile(job).ReplayMain(order))
	}
}

// Compile returns the job as runners see it. Jobs themselves have no need of it.
func Compile(job Runnable) *task.Program {
	return &task.Program{Name: job.title(), Define: func(conf settings.Conf) ([]*task.Step, error) {
		if err := conf.Check(); err != nil {
			return nil, err
		}
		steps, _, err := job.compile(conf, nil)
		return steps, err
	}}
}

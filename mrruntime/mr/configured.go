package mr

import (
	"maps"

	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/task"
)

// Configured is a job whose shape depends on its parameters, such as one that
// lets its user choose a format. Every task calls define anew, with the settings
// of the site and of -D, so the same settings must give the same job. An error
// fails the job before any task runs.
func Configured(name string, define func(conf map[string]string) (Runnable, error)) Runnable {
	return configured{name, define}
}

type configured struct {
	name   string
	define func(map[string]string) (Runnable, error)
}

func (c configured) title() string { return c.name }

func (c configured) compile(conf settings.Conf, previous *handoff) ([]*task.Step, *handoff, error) {
	job, err := c.define(maps.Clone(conf))
	if err != nil {
		return nil, nil, err
	}
	return job.compile(conf, previous)
}

package mr

import (
	"context"
	"errors"
	"maps"
	"path/filepath"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/task"
)

// Context is a task's view of its job. As a context.Context, it ends when the
// task fails or is killed. Counter, SetStatus and Progress are safe for
// concurrent use.
type Context struct {
	context.Context
	attempt      *task.Attempt
	inputRecords *task.Tally
	// combining is set in a combiner, which may run twice and so must write no files.
	combining bool
	outputs   map[string]any
	// valueScheme is the codec.Scheme of the values being reduced.
	valueScheme any
	marks       []*markBuffer
}

func newContext(a *task.Attempt) *Context { return &Context{Context: a.Context, attempt: a} }

// JobID is the job's ID. It is empty while the input is being sampled.
func (c *Context) JobID() string { return c.attempt.Spec.JobId }

// AttemptID names this attempt at the task. It is empty while the input is being sampled.
func (c *Context) AttemptID() string { return c.attempt.Spec.Id }

// Task is the number of this map's split or this reducer's partition, from 0.
func (c *Context) Task() int { return int(c.attempt.Spec.Task) }

// IsMap reports whether this is a map task. A combiner can run in either kind.
func (c *Context) IsMap() bool { return c.attempt.Spec.Type == mrpb.TaskType_MAP }

// Maps is the number of map tasks.
func (c *Context) Maps() int { return int(c.attempt.Spec.Maps) }

// Reducers is the number of reduce tasks.
func (c *Context) Reducers() int { return int(c.attempt.Spec.Reducers) }

// Conf returns the job's parameters, and the settings that differ from their
// defaults. Param reads one.
func (c *Context) Conf() map[string]string { return maps.Clone(c.attempt.Conf) }

// Split is the part of a file that a mapper is reading. It is zero in a reducer
// or combiner.
func (c *Context) Split() format.Range {
	if c.combining {
		return format.Range{}
	}
	return c.attempt.Split()
}

// File is the path of a file given with --file, or of the directory that an
// --archive was unpacked in. They are read-only.
func (c *Context) File(name string) string {
	return filepath.Join(c.attempt.Spec.Site.GetWorkDir(), name)
}

// TempDir is a directory of this attempt's own, which is deleted when it ends.
func (c *Context) TempDir() string { return c.attempt.Spec.Site.GetTempDir() }

// OutputDir is where the task's records will appear. Write nothing there yourself.
func (c *Context) OutputDir() string { return c.attempt.Spec.Output }

// MaxRecordBytes is the size past which a record that is read or shuffled fails the task.
func (c *Context) MaxRecordBytes() int { return c.attempt.MaxRecordBytes }

// Counter is a sum over the job's tasks. Each task counts once, however many
// attempts it took.
type Counter = counters.Counter

// Counter returns one of the job's own counters. In a hot loop, get it once and keep it.
func (c *Context) Counter(group, name string) *Counter {
	return c.attempt.UserCounter(counters.Key{Group: group, Name: name})
}

// SetStatus sets the text that is shown beside the running task.
func (c *Context) SetStatus(status string) { c.attempt.SetStatus(status) }

// Progress says that a task is alive while it neither reads, emits nor counts.
// One that is silent for mapreduce.task.timeout fails.
func (c *Context) Progress() { c.attempt.KeepAlive() }

// Skip reports the current record as bad; return its result. By default that is
// an error, and the job fails naming the record. Within the allowance in
// weft.input.bad-records.max it is nil, and the record is counted and saved.
func (c *Context) Skip(record any, cause error) error {
	if !c.mayWrite() {
		return cause
	}
	return c.attempt.Skip(display(record), cause)
}

// Permanent marks an error that another attempt would only repeat, so that the
// job fails at once. Nil stays nil.
func Permanent(err error) error { return task.Permanent(err) }

func (c *Context) mayWrite() bool {
	if c.combining {
		c.attempt.Fail(Permanent(errors.New("a combiner may run any number of times, so it can neither skip records nor write outputs")))
	}
	return !c.combining
}

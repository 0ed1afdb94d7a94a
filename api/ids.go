// Package api holds the contracts between Weft's processes: identifiers, the
// environment of a container, and the REST types. Its subpackages hold the
// protocol buffers and the Go clients.
package api

import (
	"fmt"
	"strconv"

	"github.com/weftmr/weft/api/lazy"
)

// AppID identifies an application. A MapReduce job is an application, and its
// ID is the same one spelled with "job".
type AppID struct {
	// Cluster is when the cluster was founded, in Unix milliseconds.
	Cluster  int64
	Sequence int
}

var idPattern = lazy.Regexp(`^(?:application|job|task|attempt|container_e\d+)_(\d{1,18})_(\d{1,9})(?:_\w+)?$`)

// ParseAppID returns the application that an application, job, task, attempt
// or container ID belongs to.
func ParseAppID(id string) (AppID, error) {
	match := idPattern().FindStringSubmatch(id)
	if match == nil {
		return AppID{}, fmt.Errorf("%q is not an ID such as job_1700000000000_0001", id)
	}
	// The pattern admits only numbers that fit.
	cluster, _ := strconv.ParseInt(match[1], 10, 64)
	sequence, _ := strconv.Atoi(match[2])
	return AppID{Cluster: cluster, Sequence: sequence}, nil
}

func (id AppID) String() string { return "application_" + id.digits() }

// Job spells the ID as a job's.
func (id AppID) Job() string { return "job_" + id.digits() }

// Container names a container granted in a Raft term. Leaders of different
// terms therefore never hand out the same ID.
func (id AppID) Container(term uint64, attempt int32, serial int) string {
	return fmt.Sprintf("container_e%02d_%s_%02d_%06d", term, id.digits(), attempt, serial)
}

// Task names a task of kind 'm' or 'r'. Steps after the first are marked.
func (id AppID) Task(step int32, kind byte, index int32) string {
	return "task_" + id.taskDigits(step, kind, index)
}

// Attempt names one attempt at a task.
func (id AppID) Attempt(step int32, kind byte, index, number int32) string {
	return fmt.Sprintf("attempt_%s_%d", id.taskDigits(step, kind, index), number)
}

func (id AppID) digits() string { return fmt.Sprintf("%d_%04d", id.Cluster, id.Sequence) }

func (id AppID) taskDigits(step int32, kind byte, index int32) string {
	if step == 0 {
		return fmt.Sprintf("%s_%c_%06d", id.digits(), kind, index)
	}
	return fmt.Sprintf("%s_s%d_%c_%06d", id.digits(), step+1, kind, index)
}

package container

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"time"
)

// How long a process may resist SIGKILL, as one does inside a hung disk or NFS call.
const killPatience = 30 * time.Second

// tree identifies a container's processes.
type tree struct {
	// Shim is a process ID, or zero if that may now be another's.
	Shim int
	// Mark is a random number that every process inherits. It finds them when
	// there is neither a shim nor a cgroup.
	Mark    uint64
	Cgroups Cgroups
}

// kill signals every process but the caller, and reports whether there was none.
func (t tree) kill() (empty bool) {
	t.Cgroups.forbidForks()
	empty = true
	for _, pid := range t.members() {
		// A process outside our PID namespace is listed as 0.
		if pid > 0 && pid != os.Getpid() {
			empty = false
			_ = syscall.Kill(pid, syscall.SIGKILL) // if it is still there, the next round finds it
		}
	}
	return empty
}

// destroy repeats kill until it finds nothing, removes the cgroups, and adds
// what it learns to exit.
func (t tree) destroy(exit *Exit, kill func() (empty bool)) {
	var err error
	if !retry(killPatience, kill) {
		err = errors.New("some of its processes could not be killed")
	}
	// The kernel counts a kill before it sends the signal, so this cannot miss
	// one that made the command exit.
	if t.Cgroups.outOfMemory() {
		exit.Reason, exit.Message = OutOfMemory, ""
	}
	if err == nil {
		// A cgroup stays busy for a moment after its last process.
		retry(killPatience, func() bool {
			err = t.Cgroups.remove()
			return !errors.Is(err, syscall.EBUSY)
		})
	}
	if err != nil {
		exit.Message = strings.TrimPrefix(exit.Message+"; "+err.Error(), "; ")
	}
}

// retry calls done, at growing intervals, until it is true or patience ends.
func retry(patience time.Duration, done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := 200 * time.Microsecond; !done(); pause = min(pause*3/2, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

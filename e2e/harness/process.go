//go:build linux

package harness

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weftmr/weft/internal/storage"
)

// Process is a live process that came from a sandbox.
type Process struct {
	PID  int
	Args []string
	// Dir is its working directory.
	Dir string
	// ContainerID and NodeID are set inside a container.
	ContainerID, NodeID string
}

// Role is the first argument, which for weft is the subcommand: "appmaster",
// "taskhost", "shim" and so on.
func (p Process) Role() string {
	if len(p.Args) < 2 {
		return ""
	}
	return p.Args[1]
}

// Signal signals the process, unless it has ended.
func (p Process) Signal(signal syscall.Signal) { _ = syscall.Kill(p.PID, signal) }

// Processes lists the processes that work in the sandbox's directory or were
// given a path in it. Unlike ancestry, that survives the death of a parent.
func (s *Sandbox) Processes() []Process {
	s.t.Helper()
	entries, err := os.ReadDir("/proc")
	must(s.t, err)
	var found []Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A zombie, or another user's process, has no working directory to read.
		dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		if err != nil {
			continue
		}
		args := procStrings(pid, "cmdline")
		if !slices.ContainsFunc(append(args, dir), func(path string) bool { return storage.Within(path, s.Dir) }) {
			continue
		}
		process := Process{PID: pid, Args: args, Dir: dir}
		for _, pair := range procStrings(pid, "environ") {
			switch name, value, _ := strings.Cut(pair, "="); name {
			case "WEFT_CONTAINER_ID":
				process.ContainerID = value
			case "WEFT_NODE_ID":
				process.NodeID = value
			}
		}
		found = append(found, process)
	}
	return found
}

// InRole lists the sandbox's processes that have one role.
func (s *Sandbox) InRole(role string) []Process {
	s.t.Helper()
	return slices.DeleteFunc(s.Processes(), func(p Process) bool { return p.Role() != role })
}

// Under lists the sandbox's processes that work below a directory. For
// a NodeManager's directory, those are its containers' and their shims.
func (s *Sandbox) Under(dir string) []Process {
	s.t.Helper()
	return slices.DeleteFunc(s.Processes(), func(p Process) bool { return p.Dir == dir || !storage.Within(p.Dir, dir) })
}

// WantNoProcesses waits for every process of the sandbox to end. Any that stay
// fail the test, and are killed.
func (s *Sandbox) WantNoProcesses() {
	s.t.Helper()
	limit := 30 * time.Second
	if s.t.Failed() {
		limit = time.Second
	}
	if poll(limit, func() bool { return len(s.Processes()) == 0 }) {
		return
	}
	for _, process := range s.Processes() {
		s.t.Errorf("process %d is left over: %q", process.PID, process.Args)
		process.Signal(syscall.SIGKILL)
	}
}

// procStrings reads a list from /proc, which is empty once the process has ended.
func procStrings(pid int, name string) []string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
}

//go:build linux && (amd64 || arm64)

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weftmr/weft/e2e/harness"
)

// gate can hold up a mkdir or a link of any process that its test starts.
type gate struct {
	listener int

	mu    sync.Mutex
	stops func(operation) bool
	held  []operation
}

func newGate(t *testing.T) *gate {
	runtime.LockOSThread() // for good, as the thread keeps the filter
	listener, err := intercept(unix.SYS_MKDIRAT, unix.SYS_LINKAT)
	must(t, err)
	g, ended := &gate{listener: listener}, make(chan struct{})
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			select {
			case <-ended:
				return
			default:
			}
			if op, asked := nextOperation(listener); asked {
				g.judge(op)
			}
		}
	})
	t.Cleanup(func() {
		close(ended)
		serving.Wait()
		unix.Close(listener)
	})
	return g
}

func (g *gate) judge(op operation) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stops != nil && g.stops(op) {
		g.held = append(g.held, op)
	} else {
		op.answer(g.listener, 0)
	}
}

// stop releases a job's held reducer, and returns once the job stands at such an operation.
func (g *gate) stop(j *job, at func(operation) bool) {
	g.mu.Lock()
	g.stops = at
	g.mu.Unlock()
	j.release("held")
	j.Until("the job to reach the gate", func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return len(g.held) > 0
	})
}

func (g *gate) open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, op := range g.held {
		op.answer(g.listener, 0)
	}
	g.stops, g.held = nil, nil
}

func stagesMarker(op operation) bool { return strings.HasPrefix(filepath.Base(op.path), "commit_") }

// commitMoments each take a job, held in its last reducer, to a step of its commit.
var commitMoments = map[string]func(j *job, g *gate) (resume func()){
	"before it prepares": func(j *job, g *gate) func() {
		g.stop(j, stagesMarker)
		return g.open
	},
	// Without its ResourceManager, the AppMaster cannot decide what it has prepared.
	"before the decision": func(j *job, g *gate) func() {
		g.stop(j, stagesMarker)
		manager := j.cluster.RM(0)
		manager.Signal(syscall.SIGSTOP)
		j.awaitStopped(manager.PID())
		g.open()
		j.Until("the marker to be staged", func() bool {
			staged, _ := filepath.Glob(j.cluster.Path("out/_temporary/*/commit_*/*"))
			return staged != nil
		})
		j.cluster.WantAbsent("out/part-r-00000")
		return func() { manager.Signal(syscall.SIGCONT) }
	},
	"while publishing": func(j *job, g *gate) func() {
		g.stop(j, func(op operation) bool { return op.name == "link" && j.cluster.Exists("out/part-r-00000") })
		j.cluster.WantAbsent("out/_SUCCESS")
		return g.open
	},
}

// awaitStopped waits for SIGSTOP to reach every thread of a process.
func (j *job) awaitStopped(pid int) {
	j.Until("a process to stop", func() bool {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
		for _, thread := range threads {
			if status, err := os.ReadFile(thread); err == nil && !strings.Contains(string(status), "(stopped)") {
				return false
			}
		}
		return true
	})
}

func startLastReducer(t *testing.T, flags ...string) (j *job, master harness.Process, g *gate) {
	t.Parallel()
	g = newGate(t)
	cluster := harness.New(t).Up(flags...)
	j = start(t, cluster, []string{"", ""}, "-r", "2", "-Dreducer-hold="+cluster.Path("held"))
	j.awaitFile("held")
	j.awaitWins("", 3)
	return j, cluster.InRole("appmaster")[0], g
}

func TestAnAppMasterDiesInItsCommit(t *testing.T) {
	t.Parallel()
	for name, reach := range commitMoments {
		t.Run(name, func(t *testing.T) {
			j, master, gate := startLastReducer(t)
			resume := reach(j, gate)
			master.Signal(syscall.SIGKILL)
			resume()
			if status := j.succeed(); len(status.AppMasters) != 2 {
				t.Errorf("the AppMasters were %+v", status.AppMasters)
			}
		})
	}
}

func TestAPausedAppMasterReturnsAndDoesNoHarm(t *testing.T) {
	t.Parallel()
	for name, reach := range commitMoments {
		t.Run(name, func(t *testing.T) {
			j, zombie, gate := startLastReducer(t, "--nodes", "2", "--", "--node-timeout", "4s")
			cluster, node := j.cluster, nodeWith(j.cluster, zombie.NodeID)
			resume := reach(j, gate)
			// With nobody left on its node to stop it, it is free to act when it wakes.
			signalKeepers := func(signal syscall.Signal) {
				node.Signal(signal)
				for _, process := range cluster.Under(filepath.Dir(zombie.Dir)) {
					if process.Role() == "shim" {
						process.Signal(signal)
					}
				}
			}
			signalKeepers(syscall.SIGSTOP)
			zombie.Signal(syscall.SIGSTOP)
			j.awaitStopped(zombie.PID)
			resume()
			j.succeed()

			// The output is its user's again, who replaces it.
			cluster.Write("next", "another job\n")
			cluster.Run("run", "wordcount", "-i", "next", "-o", "out", "--overwrite").Want(0)
			zombie.Signal(syscall.SIGCONT)
			harness.Eventually(t, "it to give up", func() bool { return len(cluster.InRole("appmaster")) == 0 })
			if name == "before it prepares" && !cluster.Exists("out/_temporary") {
				t.Error("it staged nothing, so there is nothing to tidy")
			}
			signalKeepers(syscall.SIGCONT)
			harness.Eventually(t, "what it staged to go", func() bool { return !cluster.Exists("out/_temporary") })
			cluster.WantWordCounts("out", "another job\n")
		})
	}
}

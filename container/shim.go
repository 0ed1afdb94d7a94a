package container

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/weftmr/weft/internal/sandbox"
	"github.com/weftmr/weft/internal/statefile"
)

const (
	// The first of exec.Cmd.ExtraFiles.
	lockDescriptor = 3

	stopGrace      = 500 * time.Millisecond
	sampleInterval = 100 * time.Millisecond
	trimInterval   = 250 * time.Millisecond
	// A process counts as frozen once this many checks in a row find it stopped.
	// Counting checks rather than time excuses a pause of the shim itself.
	frozenChecks = 10
)

// orders reach the shim on its standard input, which then stays open for as
// long as the sender lives. They travel as gob because JSON would alter
// arguments and variables that are not UTF-8.
type orders struct {
	Version int
	Spec    Spec
	Tree    tree
}

// Shim is the whole life of the process that Start launches as Spec.Shim. The
// program must exit when it returns.
func Shim() error {
	// The first thread stands for the process, so it must not be the one that is confined.
	runtime.LockOSThread()
	syscall.CloseOnExec(lockDescriptor)
	s := &shim{stops: make(chan os.Signal, 1), children: make(chan os.Signal, 1)}
	signal.Notify(s.stops, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	signal.Notify(s.children, syscall.SIGCHLD)

	if err := gob.NewDecoder(os.Stdin).Decode(&s.orders); err != nil {
		return fmt.Errorf("the shim got no orders; only a NodeManager can start it: %w", err)
	}
	if s.Version != formatVersion {
		return fmt.Errorf("the NodeManager speaks version %d and this shim version %d: restart the NodeManager", s.Version, formatVersion)
	}
	if s.Spec.Tied {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			s.stops <- syscall.SIGTERM
		}()
	}
	if err := s.run(); err != nil {
		return err
	}
	return statefile.Write(filepath.Join(s.Spec.Dir, exitFile), formatVersion, s.exit)
}

type shim struct {
	orders
	stops, children chan os.Signal
	memoryKill      <-chan struct{}

	// command is the first process's ID, and zero once that has been reaped.
	command int
	// overLimit counts the latest samples in a row that were over the limit.
	overLimit int
	// stoppedFor counts, by process, the latest checks in a row that found it stopped.
	stoppedFor map[int]int
	exit       Exit
}

func (s *shim) run() error {
	// A pipe, not the log itself, or `echo >/dev/stderr` would truncate the log.
	output, commandOutput, err := os.Pipe()
	if err != nil {
		return err
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		log := s.Spec.Secrets.Writer(ignoreErrors{os.Stdout})
		defer log.Close()
		_, _ = io.Copy(log, output)
	}()

	s.exit.Reason = Exited
	if err := s.start(commandOutput); err != nil {
		s.exit = Exit{Reason: LaunchFailed, Code: 127, Message: err.Error()}
	}
	commandOutput.Close()
	s.supervise()
	s.Tree.destroy(&s.exit, s.kill)

	select {
	case <-copied:
	case <-time.After(shimPatience): // a process that escaped holds the pipe
	}
	s.Spec.Logs.trim()
	return nil
}

// ignoreErrors keeps a full disk from blocking the command on its output.
type ignoreErrors struct{ to io.Writer }

func (w ignoreErrors) Write(p []byte) (int, error) {
	_, _ = w.to.Write(p)
	return len(p), nil
}

func (s *shim) start(output *os.File) error {
	if err := s.Tree.claim(); err != nil {
		return err
	}
	path, err := s.findCommand()
	if err != nil {
		return err
	}
	if err := s.Tree.Cgroups.create(s.Spec.Limits); err != nil {
		return fmt.Errorf("limit the container: %w", err)
	}
	if s.memoryKill, err = s.Tree.Cgroups.watchMemory(); err != nil {
		return fmt.Errorf("watch the container's memory: %w", err)
	}
	input, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer input.Close()
	attributes := &syscall.ProcAttr{
		Dir:   s.Spec.WorkDir,
		Env:   s.Spec.Env,
		Files: []uintptr{input.Fd(), output.Fd(), output.Fd()},
		// In a group of its own, a script's `kill 0` spares the shim.
		Sys: &syscall.SysProcAttr{Setpgid: true},
	}
	err = onLastingThread(func() error {
		return s.Tree.Cgroups.bear(attributes.Sys, func() error { return s.forkExec(path, attributes) })
	})
	if errors.Is(err, syscall.ENOEXEC) {
		return fmt.Errorf("run %s: it is neither a program for %s/%s nor a script with a #! line", s.Spec.Command[0], runtime.GOOS, runtime.GOARCH)
	}
	if err != nil {
		return fmt.Errorf("run %s: %w", s.Spec.Command[0], err)
	}
	return nil
}

// onLastingThread runs start on a thread that does nothing else, since it may be
// confined, and that never ends, since the command would be killed.
func onLastingThread(start func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- start()
		select {}
	}()
	return <-done
}

func (s *shim) forkExec(path string, attributes *syscall.ProcAttr) (err error) {
	if policy := s.Spec.Sandbox; policy != nil {
		// Landlock would let the command trace this thread, and so write to the others' memory.
		if !policy.Lenient {
			err = sandbox.Conceal()
		}
		if err := cmp.Or(err, policy.Enter()); err != nil {
			return fmt.Errorf("confine it: %w", err)
		}
	}
	// A program that was just written is busy while any process that its writer
	// forked meanwhile has yet to exec.
	retry(shimPatience, func() bool {
		s.command, err = syscall.ForkExec(path, s.Spec.Command, attributes)
		return !errors.Is(err, syscall.ETXTBSY)
	})
	return err
}

// findCommand enters the container's directory and searches the container's PATH.
func (s *shim) findCommand() (string, error) {
	if err := os.Chdir(s.Spec.WorkDir); err != nil {
		return "", err
	}
	for _, pair := range s.Spec.Env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			if err := os.Setenv("PATH", path); err != nil {
				return "", err
			}
		}
	}
	path, err := exec.LookPath(s.Spec.Command[0])
	if errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	return path, err
}

// supervise returns when the command has ended or must be killed.
func (s *shim) supervise() {
	sample, trim := time.Tick(sampleInterval), time.Tick(trimInterval)
	checkFrozen := time.Tick(s.Spec.Limits.Frozen / frozenChecks)
	var graceOver <-chan time.Time
	for s.command != 0 {
		select {
		case <-s.children:
			s.reap()
		case <-s.stops:
			if s.reap(); s.command != 0 && graceOver == nil {
				s.exit.Reason = Stopped
				_ = syscall.Kill(s.command, syscall.SIGTERM)
				graceOver = time.After(stopGrace)
			}
		case <-graceOver:
			return
		case <-s.memoryKill:
			return
		case <-sample:
			if s.sampleMemory() {
				s.exit.Reason = OutOfMemory
				return
			}
		case <-checkFrozen:
			if pid := s.findFrozen(); pid != 0 && graceOver == nil {
				s.exit.Reason = Lost
				s.exit.Message = fmt.Sprintf("its process %d was stopped by a signal, and not continued within %v", pid, s.Spec.Limits.Frozen)
				return
			}
		case <-trim:
			s.Spec.Logs.trim()
		}
	}
}

// sampleMemory records the peak, and reports whether the container has too much.
func (s *shim) sampleMemory() (outOfMemory bool) {
	used, limit := s.Tree.stats().MemoryBytes, s.Spec.Limits.MemoryBytes
	if limit > 0 && used > limit {
		used = s.Tree.exactMemory()
	}
	s.exit.PeakMemoryBytes = max(s.exit.PeakMemoryBytes, used)
	if s.Tree.Cgroups.limitsMemory() {
		return s.Tree.Cgroups.outOfMemory()
	}
	if limit == 0 || used <= limit {
		s.overLimit = 0
		return false
	}
	// Between vfork and exec a child shows all its parent's memory, so one
	// sample proves nothing.
	s.overLimit++
	return s.overLimit > 1
}

// findFrozen returns a process that has stayed stopped, or zero.
func (s *shim) findFrozen() int {
	before := s.stoppedFor
	s.stoppedFor = map[int]int{}
	for _, pid := range s.Tree.stopped() {
		if s.stoppedFor[pid] = before[pid] + 1; s.stoppedFor[pid] >= frozenChecks {
			return pid
		}
	}
	return 0
}

// reap collects the children that have ended, and reports whether none is left.
func (s *shim) reap() (childless bool) {
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, &usage)
		if pid <= 0 {
			return errors.Is(err, syscall.ECHILD)
		}
		s.exit.PeakMemoryBytes = max(s.exit.PeakMemoryBytes, peakBytes(&usage))
		if pid == s.command {
			s.command, s.exit.Code = 0, status.ExitStatus()
			if status.Signaled() {
				s.exit.Code = 128 + int(status.Signal())
			}
		}
	}
}

func (s *shim) kill() (empty bool) {
	childless := s.reap()
	if childless && shimInheritsOrphans {
		return true
	}
	// The command goes first, so that it cannot react to its children's deaths.
	if s.command != 0 {
		_ = syscall.Kill(s.command, syscall.SIGKILL)
	}
	return s.Tree.kill() && childless
}

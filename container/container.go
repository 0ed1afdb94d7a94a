// Package container starts, limits, measures, stops and re-adopts one process
// tree.
//
// The tree runs under a shim: a process in a session of its own that inherits
// every orphan, enforces the limits, caps the logs and records the exit. The
// shim stays outside the container's cgroups, so that it outlives an
// out-of-memory kill. All that a container's owner needs is in its directory:
//
//	handle.json   written before anything runs
//	shim.lock     locked for exactly as long as the shim lives
//	exit.json     written once no process and no cgroup is left
//
// The lock, not the process ID, says whether the shim is alive, so neither a
// reused ID nor a reboot can mislead the owner.
//
// On macOS only Limits.Frozen is enforced, and a process that leaves the shim's session
// escapes.
package container

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/weftmr/weft/internal/redact"
	"github.com/weftmr/weft/internal/sandbox"
	"github.com/weftmr/weft/internal/statefile"
)

const (
	formatVersion = 1

	handleFile = "handle.json"
	lockFile   = "shim.lock"
	exitFile   = "exit.json"

	// How long a shim may take to read its orders, or to obey a stop.
	shimPatience = 10 * time.Second
	// How often a shim is woken in case something has paused it.
	wakeInterval = time.Second
)

// Spec says what to run.
type Spec struct {
	// Shim is the command of a program that calls Shim.
	Shim []string
	// Dir is an existing directory that this container alone uses. Its name
	// appears in the names of the cgroups.
	Dir string

	Command []string
	// Env is the whole environment. It is never written to disk.
	Env     []string
	WorkDir string
	Logs    Logs
	// Secrets are masked in the command's output.
	Secrets redact.Secrets
	// Sandbox, if set, confines the command.
	Sandbox *sandbox.Policy

	Limits Limits
	// Cgroups is where to enforce the limits. Without a memory cgroup the shim
	// watches resident memory; the other limits need their cgroup.
	Cgroups Cgroups
	// Tied stops the container when the process that started it dies.
	Tied bool
}

// Limits bounds a container. Zero means no limit.
type Limits struct {
	MemoryBytes int64
	// Millicores is a weight: it matters only while containers compete.
	Millicores int64
	// Processes counts threads too.
	Processes int
	// Frozen is how long any process may stay stopped by a signal. A debugger's
	// stop does not count.
	Frozen time.Duration
}

// Reason says why a container ended.
type Reason string

// The reasons.
const (
	Exited       Reason = "exited"
	Stopped      Reason = "stopped"
	OutOfMemory  Reason = "out of memory"
	LaunchFailed Reason = "launch failed"
	// Lost means that the shim died, a process was frozen, or the machine restarted.
	Lost Reason = "lost"
)

// Exit is how a container ended.
type Exit struct {
	Reason Reason
	// Code is the command's, or 128 plus the number of the signal that ended it.
	Code int
	// Message explains what Reason and Code do not.
	Message         string
	PeakMemoryBytes int64
}

// Stats is what a container uses now.
type Stats struct {
	// MemoryBytes is resident memory that the kernel cannot simply drop.
	MemoryBytes int64
	Processes   int
}

// Usage is what a process and its descendants have used so far, as wait4 would tell it.
type Usage struct {
	CPU time.Duration
	// PeakBytes is the most that any one of them has had resident.
	PeakBytes int64
}

// handle is all that it takes to find a container again.
type handle struct {
	Tree tree
	Logs Logs
}

// Container is a process tree that is running or has ended.
type Container struct {
	dir    string
	handle handle
	// shim is nil if it was already dead when the container was recovered.
	shim     *os.Process
	shimGone chan struct{}

	stopOnce sync.Once
	stopping chan struct{}
}

// Start launches a container. A command that cannot be run is reported by Wait.
func Start(spec Spec) (*Container, error) {
	if len(spec.Command) == 0 {
		return nil, errors.New("the container has no command")
	}
	shim, orderPipe, err := startShim(spec)
	if err != nil {
		return nil, fmt.Errorf("start the container's shim: %w", err)
	}
	c := newContainer(spec.Dir)
	c.shim = shim.Process
	go func() {
		_ = shim.Wait() // the exit file tells what happened
		orderPipe.Close()
		close(c.shimGone)
	}()

	mark := 1<<61 | rand.Uint64N(1<<61)
	c.handle = handle{Logs: spec.Logs, Tree: tree{
		Shim:    shim.Process.Pid,
		Mark:    mark,
		Cgroups: spec.Cgroups.child(fmt.Sprintf("weft-%s-%08x", filepath.Base(spec.Dir), uint32(mark))),
	}}
	// The shim does nothing without orders, so nothing runs that Recover cannot find.
	if err := statefile.Write(filepath.Join(spec.Dir, handleFile), formatVersion, c.handle); err != nil {
		c.signalShim(syscall.SIGKILL)
		<-c.shimGone
		return nil, err
	}
	_ = orderPipe.SetWriteDeadline(time.Now().Add(shimPatience))
	if gob.NewEncoder(orderPipe).Encode(orders{formatVersion, spec, c.handle.Tree}) != nil {
		c.signalShim(syscall.SIGKILL) // Wait reports the loss
	}
	return c, nil
}

func newContainer(dir string) *Container {
	return &Container{dir: dir, shimGone: make(chan struct{}), stopping: make(chan struct{})}
}

func startShim(spec Spec) (*exec.Cmd, *os.File, error) {
	lock, err := os.OpenFile(filepath.Join(spec.Dir, lockFile), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, nil, err
	}
	defer lock.Close()
	if err := flock(lock, syscall.LOCK_EX); err != nil {
		return nil, nil, err
	}
	output, err := spec.Logs.createOutput()
	if err != nil {
		return nil, nil, err
	}
	defer output.Close()
	stdin, orderPipe, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer stdin.Close()

	shim := exec.Command(spec.Shim[0], spec.Shim[1:]...)
	shim.Stdin, shim.Stdout, shim.Stderr = stdin, output, output
	shim.ExtraFiles = []*os.File{lock}
	shim.SysProcAttr = shimAttributes()
	spec.Sandbox.AllowMounts(shim.SysProcAttr)
	if err := shim.Start(); err != nil {
		return nil, nil, errors.Join(err, orderPipe.Close())
	}
	return shim, orderPipe, nil
}

// Recover adopts the container in dir, which another process may have started.
// If nothing was ever started there, the error matches fs.ErrNotExist.
func Recover(dir string) (*Container, error) {
	c := newContainer(dir)
	if err := statefile.Read(filepath.Join(dir, handleFile), formatVersion, &c.handle); err != nil {
		return nil, err
	}
	lock, err := os.Open(filepath.Join(dir, lockFile))
	if err != nil {
		return nil, err
	}
	// If the lock is still held after this, the process found is the shim.
	shim, _ := os.FindProcess(c.handle.Tree.Shim) // never fails on Unix
	if err := flock(lock, syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		c.handle.Tree.Shim = 0
		close(c.shimGone)
		return c, errors.Join(err, shim.Release(), lock.Close())
	}
	c.shim = shim
	go func() {
		defer close(c.shimGone)
		defer lock.Close()
		_ = flock(lock, syscall.LOCK_SH) // on failure Wait ends the container, which is safe
	}()
	return c, nil
}

func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// Logs returns the container's log files.
func (c *Container) Logs() Logs { return c.handle.Logs }

// Stats measures the container.
func (c *Container) Stats() Stats {
	select {
	case <-c.shimGone:
		return Stats{}
	default:
		return c.handle.Tree.stats()
	}
}

// Stop asks the container to end, and returns. The command gets SIGTERM, and
// the whole tree SIGKILL half a second later or as soon as the command exits.
func (c *Container) Stop() {
	c.stopOnce.Do(func() {
		close(c.stopping)
		c.signalShim(syscall.SIGTERM)
		c.signalShim(syscall.SIGCONT)
		go func() {
			select {
			case <-c.shimGone:
			case <-time.After(shimPatience):
				c.signalShim(syscall.SIGKILL)
			}
		}()
	})
}

func (c *Container) signalShim(signal syscall.Signal) {
	select {
	case <-c.shimGone:
	default:
		_ = c.shim.Signal(signal) // it may just have ended
	}
}

// Wait returns once no process and no cgroup of the container is left, doing
// the shim's work if the shim dies. It fails only if ctx ends first, which
// leaves the container running.
func (c *Container) Wait(ctx context.Context) (Exit, error) {
	wake := time.NewTicker(wakeInterval)
	defer wake.Stop()
	for {
		select {
		case <-ctx.Done():
			return Exit{}, ctx.Err()
		case <-wake.C:
			c.signalShim(syscall.SIGCONT)
		case <-c.shimGone:
			var exit Exit
			if statefile.Read(filepath.Join(c.dir, exitFile), formatVersion, &exit) != nil {
				exit = c.finishForShim()
			}
			return exit, nil
		}
	}
}

func (c *Container) finishForShim() Exit {
	exit := Exit{Reason: Lost, Code: 128 + int(syscall.SIGKILL)}
	select {
	case <-c.stopping:
		exit.Reason = Stopped
	default:
		exit.Message = "the process that supervised the container was killed, or its machine restarted"
	}
	c.handle.Tree.destroy(&exit, c.handle.Tree.kill)
	c.handle.Logs.trim()
	// Without the file, the next owner merely repeats this.
	_ = statefile.Write(filepath.Join(c.dir, exitFile), formatVersion, exit)
	return exit
}

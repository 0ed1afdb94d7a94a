package container

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
)

func init() { roles["daemonize"] = daemonize }

// daemonize leaves an orphan with a session of its own and no environment.
func daemonize([]string) error {
	daemon := exec.Command("sleep", "600")
	daemon.Env = []string{}
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		return err
	}
	return os.WriteFile("daemon", fmt.Append(nil, daemon.Process.Pid), 0o644)
}

func alive(pid int) bool {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	stat, err := process.Stat()
	return err == nil && stat.State != "Z"
}

// inEachMode runs a test without cgroups, and with them where we may make some.
func inEachMode(t *testing.T, test func(t *testing.T, cgroups Cgroups)) {
	t.Run("watched", func(t *testing.T) {
		t.Parallel()
		test(t, nil)
	})
	t.Run("cgroups", func(t *testing.T) {
		t.Parallel()
		need(t, "memory")
		test(t, ownCgroup)
	})
}

func need(t *testing.T, controller string) {
	if _, ok := ownCgroup.with(controller); !ok {
		t.Skipf("no %s cgroup is delegated: %v", controller, cgroupsErr)
	}
}

const daemonThenWait = "$SELF daemonize; echo $$ >main; exec sleep 600"

func TestNothingOutlivesItsContainer(t *testing.T) {
	for name, test := range map[string]struct {
		end    func(c *Container, main int)
		reason Reason
	}{
		"command ends": {func(_ *Container, main int) { _ = syscall.Kill(main, syscall.SIGTERM) }, Exited},
		"stopped":      {func(c *Container, _ int) { c.Stop() }, Stopped},
		"shim killed":  {func(c *Container, _ int) { c.signalShim(syscall.SIGKILL) }, Lost},
		"shim paused, then stopped": {func(c *Container, _ int) {
			c.signalShim(syscall.SIGSTOP)
			c.Stop()
		}, Stopped},
		"shim paused, then command ends": {func(c *Container, main int) {
			c.signalShim(syscall.SIGSTOP)
			_ = syscall.Kill(main, syscall.SIGTERM)
		}, Exited},
	} {
		t.Run(name, func(t *testing.T) {
			inEachMode(t, func(t *testing.T, cgroups Cgroups) {
				spec := newSpec(t, shell(daemonThenWait)...)
				spec.Cgroups = cgroups
				c := start(t, spec)
				main, daemon := awaitPID(t, spec, "main"), awaitPID(t, spec, "daemon")
				test.end(c, main)
				wait(t, c, test.reason)
				expectGone(t, c, main, daemon)
			})
		})
	}
}

func TestRecoverCleansUpAfterOwnerAndShimDied(t *testing.T) {
	inEachMode(t, func(t *testing.T, cgroups Cgroups) {
		spec := newSpec(t, shell(daemonThenWait)...)
		spec.Cgroups = cgroups
		owner := startOwner(t, spec)
		main, daemon := awaitPID(t, spec, "main"), awaitPID(t, spec, "daemon")
		observer, err := Recover(spec.Dir)
		check(t, err)
		check(t, owner.Process.Kill())
		observer.signalShim(syscall.SIGKILL)
		<-observer.shimGone

		c, err := Recover(spec.Dir)
		check(t, err)
		wait(t, c, Lost)
		expectGone(t, c, main, daemon)
	})
}

func TestTiedContainerDiesWithItsOwner(t *testing.T) {
	inEachMode(t, func(t *testing.T, cgroups Cgroups) {
		spec := newSpec(t, shell(daemonThenWait)...)
		spec.Cgroups, spec.Tied = cgroups, true
		owner := startOwner(t, spec)
		main, daemon := awaitPID(t, spec, "main"), awaitPID(t, spec, "daemon")
		observer, err := Recover(spec.Dir)
		check(t, err)
		observer.signalShim(syscall.SIGSTOP)
		check(t, owner.Process.Kill())

		// Without Wait, which would wake the shim and clean up after it.
		eventually(t, "the shim ends", func() bool { return !alive(observer.shim.Pid) })
		expectGone(t, observer, main, daemon)
	})
}

func TestLongLogsAreFreedWhileWritten(t *testing.T) {
	spec := newSpec(t, shell("exec 3>$LOGS/own.log; head -c 8000000 /dev/zero >&3; echo $$ >main; exec sleep 600")...)
	start(t, spec)
	awaitPID(t, spec, "main")
	eventually(t, "the log shrinks on disk", func() bool {
		var stat syscall.Stat_t
		return syscall.Stat(filepath.Join(spec.Logs.Dir, "own.log"), &stat) == nil && stat.Blocks*512 < 4<<20
	})
}

func expectGone(t *testing.T, c *Container, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if alive(pid) {
			t.Errorf("process %d is alive", pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	if left := c.handle.Tree.Cgroups.dirs(); len(left) > 0 {
		t.Errorf("cgroups are left: %v", left)
	}
}

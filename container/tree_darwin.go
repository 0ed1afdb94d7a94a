package container

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const shimInheritsOrphans = false

func shimAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (tree) claim() error { return nil }

// members lists the shim's session.
func (t tree) members() []int {
	if t.Shim == 0 {
		return nil
	}
	const zombie = 5 // SZOMB in sys/proc.h
	var pids []int
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, process := range all {
		pid := int(process.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && session == t.Shim && pid != t.Shim && process.Proc.P_stat != zombie {
			pids = append(pids, pid)
		}
	}
	return pids
}

// KillOrphans does nothing, as the shim inherits none.
func KillOrphans() {}

// stopped lists the processes that a signal has stopped.
func (t tree) stopped() []int {
	const stopped, traced = 4, 0x800 // SSTOP and P_TRACED in sys/proc.h
	return slices.DeleteFunc(t.members(), func(pid int) bool {
		process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
		return err != nil || process.Proc.P_stat != stopped || process.Proc.P_flag&traced != 0
	})
}

// Reading another process's memory use needs cgo.
func (t tree) stats() Stats     { return Stats{Processes: len(t.members())} }
func (tree) exactMemory() int64 { return 0 }

// UsageOf finds nothing, for the same reason.
func UsageOf(int) Usage { return Usage{} }

func peakBytes(usage *syscall.Rusage) int64 { return usage.Maxrss }

func discard(*os.File, int64, int64) error { return errors.ErrUnsupported }

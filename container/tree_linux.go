package container

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Orphans become the shim's children, so a childless shim has an empty tree.
const shimInheritsOrphans = true

// The mark is kept in a resource limit that Linux has ignored since 2.4.25.
// Unlike a session or a variable, it survives setsid and env -i.
const markResource = unix.RLIMIT_LOCKS

// A paused shim must wake to see that its owner has died.
func shimAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGCONT}
}

// claim makes the calling process the root of the tree.
func (t tree) claim() error {
	// Some sandboxes refuse this. The mark matters only if the shim is killed.
	_ = unix.Setrlimit(markResource, &unix.Rlimit{Cur: t.Mark, Max: unix.RLIM_INFINITY})
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// members may list a process more than once.
func (t tree) members() []int {
	pids := slices.Concat(t.Cgroups.processes(), t.marked())
	if t.Shim == os.Getpid() {
		pids = append(pids, descendants(t.Shim)...)
	}
	return pids
}

func (t tree) marked() []int {
	var pids []int
	all, _ := procfs.AllProcs()
	for _, process := range all {
		var limit unix.Rlimit
		if unix.Prlimit(process.PID, markResource, nil, &limit) == nil && limit.Cur == t.Mark && isLive(process.PID) {
			pids = append(pids, process.PID)
		}
	}
	return pids
}

// descendants costs time in proportion to the tree, not to the machine.
func descendants(root int) []int {
	pids := []int{root}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children(pids[i])...)
	}
	return pids[1:]
}

func children(parent int) (pids []int) {
	// A glob would list every thread's directory, which takes far longer.
	dir := fmt.Sprintf("/proc/%d/task", parent)
	threads, _ := os.ReadDir(dir)
	for _, thread := range threads {
		pids = append(pids, readPIDs(filepath.Join(dir, thread.Name(), "children"))...)
	}
	return pids
}

// stat is empty once the process has been reaped.
func stat(pid int) (stat procfs.ProcStat) {
	if process, err := procfs.NewProc(pid); err == nil {
		stat, _ = process.Stat()
	}
	return stat
}

// isLive counts a zombie of which only the first thread has ended.
func isLive(pid int) bool {
	now := stat(pid)
	return now.State != "" && (now.State != "Z" || now.NumThreads > 1)
}

// KillOrphans is for a container's command, between pieces of work. It ends the
// processes that the shim has inherited, such as daemons, and their descendants.
// Any other caller kills nothing.
func KillOrphans() {
	shim := os.Getppid()
	var mark unix.Rlimit
	if session, _ := unix.Getsid(0); session != shim || unix.Getrlimit(markResource, &mark) != nil || mark.Cur == unix.RLIM_INFINITY {
		return
	}
	retry(killPatience, func() bool {
		orphans := slices.DeleteFunc(children(shim), func(pid int) bool { return pid == os.Getpid() || !isLive(pid) })
		for _, pid := range orphans {
			_ = syscall.Kill(pid, syscall.SIGKILL) // its children are the next round's orphans
		}
		return len(orphans) == 0
	})
}

// stopped lists the processes that a signal has stopped.
func (t tree) stopped() []int {
	return slices.DeleteFunc(descendants(t.Shim), func(pid int) bool { return stat(pid).State != "T" })
}

// readPIDs finds none in a file that has gone with its process or cgroup.
func readPIDs(path string) []int {
	var pids []int
	for field := range strings.FieldsSeq(readText(path)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (t tree) stats() Stats { return t.measure(residentBytes) }

// exactMemory is slower than stats, but counts once the pages that forked
// processes share.
func (t tree) exactMemory() int64 {
	return t.measure(func(process procfs.Proc) uint64 {
		resident := residentBytes(process)
		if rollup, err := process.ProcSMapsRollup(); err == nil {
			return min(resident, rollup.Pss)
		}
		return resident
	}).MemoryBytes
}

func (t tree) measure(memory func(procfs.Proc) uint64) Stats {
	var stats Stats
	for _, pid := range descendants(t.Shim) {
		if process, err := procfs.NewProc(pid); err == nil {
			stats.Processes++
			stats.MemoryBytes += int64(memory(process))
		}
	}
	return stats
}

// UsageOf misses the memory of descendants that have ended.
func UsageOf(root int) (usage Usage) {
	const tick = 10 * time.Millisecond // USER_HZ is 100 wherever Go runs
	// Parents come first, so a child that is reaped meanwhile is not counted twice.
	for _, pid := range append([]int{root}, descendants(root)...) {
		now := stat(pid)
		usage.CPU += time.Duration(int64(now.UTime+now.STime)+int64(now.CUTime+now.CSTime)) * tick
		if process, err := procfs.NewProc(pid); err == nil {
			status, _ := process.NewStatus() // zero once it has ended
			usage.PeakBytes = max(usage.PeakBytes, int64(status.VmHWM))
		}
	}
	return usage
}

// residentBytes leaves out mapped files, which the kernel drops at need.
func residentBytes(process procfs.Proc) uint64 {
	status, _ := process.NewStatus() // zero once it has ended
	return status.RssAnon + status.RssShmem
}

func peakBytes(usage *syscall.Rusage) int64 { return int64(usage.Maxrss) << 10 } //nolint:unconvert // 32 bits on some machines

// discard frees the disk under part of a file without moving the rest.
func discard(file *os.File, offset, length int64) error {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
}

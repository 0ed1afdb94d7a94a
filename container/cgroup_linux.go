package container

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Cgroups is one cgroup in each hierarchy that has a controller we use: one in
// all under v2, and up to three under v1.
type Cgroups []cgroup

type cgroup struct {
	Dir         string
	V2          bool
	Controllers []string
}

func (g cgroup) has(controller string) bool { return slices.Contains(g.Controllers, controller) }
func (g cgroup) path(file string) string    { return filepath.Join(g.Dir, file) }
func (g cgroup) read(file string) string    { return readText(g.path(file)) }

func (g cgroup) write(name string, value any) error {
	file, err := os.OpenFile(g.path(name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(file, value)
	return errors.Join(err, file.Close())
}

// readText takes a kernel file that is not there to be empty.
func readText(path string) string {
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(string(content))
}

func (gs Cgroups) String() string {
	var parts []string
	for _, g := range gs {
		parts = append(parts, strings.Join(g.Controllers, ",")+" in "+g.Dir)
	}
	return strings.Join(parts, "; ")
}

func (gs Cgroups) child(name string) Cgroups {
	children := slices.Clone(gs)
	for i := range children {
		children[i].Dir = children[i].path(name)
	}
	return children
}

func (gs Cgroups) with(controller string) (cgroup, bool) {
	for _, g := range gs {
		if g.has(controller) {
			return g, true
		}
	}
	return cgroup{}, false
}

func (gs Cgroups) create(limits Limits) error {
	for _, g := range gs {
		if err := os.Mkdir(g.Dir, 0o755); err != nil {
			return err
		}
		for _, s := range g.settings(limits) {
			if err := g.write(s.file, s.value); err != nil && (!s.optional || !errors.Is(err, fs.ErrNotExist)) {
				return err
			}
		}
	}
	return nil
}

type setting struct {
	file  string
	value int64
	// optional files exist only where the kernel accounts for swap.
	optional bool
}

// settings gives memory a hard limit and no soft one. The limit counts page
// cache, but the kernel writes that back and drops it before it kills anything,
// whereas v2's memory.high would make a container that is too big crawl.
func (g cgroup) settings(limits Limits) []setting {
	var settings []setting
	if bytes := limits.MemoryBytes; bytes > 0 && g.has("memory") {
		if g.V2 {
			settings = append(settings, setting{"memory.max", bytes, false}, setting{"memory.swap.max", 0, true}, setting{"memory.oom.group", 1, false})
		} else {
			settings = append(settings, setting{"memory.limit_in_bytes", bytes, false}, setting{"memory.memsw.limit_in_bytes", bytes, true})
		}
	}
	// One core weighs as much as a cgroup does by default.
	if millicores := limits.Millicores; millicores > 0 && g.has("cpu") {
		if g.V2 {
			settings = append(settings, setting{"cpu.weight", min(max(millicores/10, 1), 10_000), false})
		} else {
			settings = append(settings, setting{"cpu.shares", millicores * 1024 / 1000, false})
		}
	}
	if limits.Processes > 0 && g.has("pids") {
		settings = append(settings, setting{"pids.max", int64(limits.Processes), false})
	}
	return settings
}

// bear has the process that fork starts be born inside the cgroups. Moving a
// process there instead takes a machine-wide lock, which can wait out an RCU grace
// period. Under v2 clone3 names the cgroup; under v1 the calling thread, which
// must be locked, steps inside, as a thread may move itself without that lock.
func (gs Cgroups) bear(attributes *syscall.SysProcAttr, fork func() error) (err error) {
	attributes.Pdeathsig = syscall.SIGKILL
	for _, g := range gs {
		if g.V2 {
			dir, err := os.Open(g.Dir)
			if err != nil {
				return err
			}
			defer dir.Close()
			attributes.UseCgroupFD, attributes.CgroupFD = true, int(dir.Fd())
			continue
		}
		// The way out is opened now, since fork may confine this thread.
		outside, openErr := os.OpenFile(g.path("../tasks"), os.O_WRONLY, 0)
		if openErr != nil {
			return openErr
		}
		defer func() {
			_, leaveErr := outside.WriteString("0")
			err = errors.Join(err, leaveErr, outside.Close())
		}()
		if err := g.write("tasks", 0); err != nil {
			return err
		}
	}
	return fork()
}

func (gs Cgroups) limitsMemory() bool {
	_, ok := gs.with("memory")
	return ok
}

// outOfMemory reports whether the kernel has killed a process for memory.
func (gs Cgroups) outOfMemory() bool {
	g, ok := gs.with("memory")
	if !ok {
		return false
	}
	file := "memory.oom_control"
	if g.V2 {
		file = "memory.events"
	}
	for line := range strings.Lines(g.read(file)) {
		if count, ok := strings.CutPrefix(line, "oom_kill "); ok {
			return strings.TrimSpace(count) != "0"
		}
	}
	return false
}

// watchMemory returns a channel that closes when v1 has killed a process for
// memory, so that the rest can follow at once. Under v2 the kernel kills them all.
func (gs Cgroups) watchMemory() (<-chan struct{}, error) {
	g, ok := gs.with("memory")
	if !ok || g.V2 {
		return nil, nil
	}
	control, err := os.Open(g.path("memory.oom_control"))
	if err != nil {
		return nil, err
	}
	defer control.Close()
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, err
	}
	events := os.NewFile(uintptr(fd), "memory events")
	if err := g.write("cgroup.event_control", fmt.Sprintf("%d %d", fd, control.Fd())); err != nil {
		return nil, errors.Join(err, events.Close())
	}
	killed := make(chan struct{})
	go func() {
		defer events.Close()
		for {
			if _, err := events.Read(make([]byte, 8)); err != nil {
				return
			}
			// The event comes before the kill, and also for a parent's shortage.
			if retry(time.Second, gs.outOfMemory) {
				close(killed)
				return
			}
		}
	}()
	return killed, nil
}

// forbidForks keeps a fork bomb from outrunning the kills.
func (gs Cgroups) forbidForks() {
	if g, ok := gs.with("pids"); ok {
		_ = g.write("pids.max", 0) // it may never have been made
	}
}

// dirs lists the cgroups that exist and any made inside them, children first.
func (gs Cgroups) dirs() []string {
	var dirs []string
	for _, g := range gs {
		_ = filepath.WalkDir(g.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	slices.Reverse(dirs)
	return dirs
}

func (gs Cgroups) processes() []int {
	var pids []int
	for _, dir := range gs.dirs() {
		pids = append(pids, readPIDs(filepath.Join(dir, "cgroup.procs"))...)
	}
	return pids
}

func (gs Cgroups) remove() error {
	for _, dir := range gs.dirs() {
		if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

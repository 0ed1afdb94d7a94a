package container

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// daemonCgroup holds the daemon and its shims under v2, where a cgroup that
// shares out memory to children may hold no process itself.
const daemonCgroup = "weft-daemon"

var controllers = []string{"memory", "cpu", "pids"}

// FindCgroups returns those of the caller's own cgroups under which it may make
// more. An error says why others cannot be used, and does not void the result.
// If mayMove is set, a caller that is alone in its v2 cgroup moves into a child
// of it, which stays behind when the caller has gone.
func FindCgroups(mayMove bool) (Cgroups, error) {
	own, err := ownCgroups()
	if err != nil {
		return nil, err
	}
	if len(own) == 0 {
		return nil, errors.New("no cgroup controllers are available")
	}
	var usable Cgroups
	var problems []error
	for _, g := range own {
		if g.V2 && filepath.Base(g.Dir) == daemonCgroup {
			g = g.parent()
		}
		if err := g.prepare(mayMove); err != nil {
			problems = append(problems, fmt.Errorf("cgroup %s: %w", g.Dir, err))
		} else {
			usable = append(usable, g)
		}
	}
	return usable, errors.Join(problems...)
}

func (g cgroup) parent() cgroup { return unified(filepath.Dir(g.Dir)) }

func unified(dir string) cgroup {
	g := cgroup{Dir: dir, V2: true}
	g.Controllers = wanted(strings.Fields(g.read("cgroup.controllers")))
	return g
}

func wanted(offered []string) []string {
	return slices.DeleteFunc(offered, func(name string) bool { return !slices.Contains(controllers, name) })
}

func (g cgroup) prepare(mayMove bool) error {
	if err := unix.Access(g.Dir, unix.W_OK); err != nil {
		return err
	}
	if !g.V2 {
		return unix.Access(g.path("tasks"), unix.W_OK)
	}
	var major, minor int
	if _, err := fmt.Sscanf(readText("/proc/sys/kernel/osrelease"), "%d.%d", &major, &minor); err != nil || major*1000+minor < 5007 {
		return errors.New("starting a process in a v2 cgroup needs Linux 5.7")
	}
	// Only the root has no type, and only the root may hold both processes and controlled children.
	if occupants := readPIDs(g.path("cgroup.procs")); len(occupants) > 0 && g.read("cgroup.type") != "" {
		if !mayMove || !slices.Equal(occupants, []int{os.Getpid()}) {
			return errors.New("it is not delegated to this process alone")
		}
		if err := os.MkdirAll(g.path(daemonCgroup), 0o755); err != nil {
			return err
		}
		if err := g.write(daemonCgroup+"/cgroup.procs", 0); err != nil {
			return err
		}
	}
	return g.write("cgroup.subtree_control", "+"+strings.Join(g.Controllers, " +"))
}

func ownCgroups() (Cgroups, error) {
	self, err := procfs.Self()
	if err != nil {
		return nil, err
	}
	memberships, err := self.Cgroups()
	if err != nil {
		return nil, err
	}
	mounts, err := procfs.GetMounts()
	if err != nil {
		return nil, err
	}
	var own Cgroups
	for _, membership := range memberships {
		dir, ok := locate(membership, mounts)
		if !ok {
			continue
		}
		g := cgroup{Dir: dir, Controllers: wanted(membership.Controllers)}
		if membership.HierarchyID == 0 {
			g = unified(dir)
		}
		if len(g.Controllers) > 0 {
			own = append(own, g)
		}
	}
	return own, nil
}

// locate finds a cgroup's directory. Inside a Docker container or a pod, a mount
// shows only part of its hierarchy.
func locate(membership procfs.Cgroup, mounts []*procfs.MountInfo) (string, bool) {
	if strings.HasPrefix(membership.Path, "/..") {
		return "", false // outside our cgroup namespace
	}
	for _, mount := range slices.Backward(mounts) {
		matches := mount.FSType == "cgroup2" && membership.HierarchyID == 0
		if mount.FSType == "cgroup" && len(membership.Controllers) > 0 {
			_, matches = mount.SuperOptions[membership.Controllers[0]]
		}
		if inside, err := filepath.Rel(mount.Root, membership.Path); matches && err == nil && filepath.IsLocal(inside) {
			return filepath.Join(mount.MountPoint, inside), true
		}
	}
	return "", false
}

// Available returns the memory and processors that this process can use: the
// machine's, unless one of its cgroups or their ancestors allows less.
func Available() (Limits, error) {
	var machine unix.Sysinfo_t
	if err := unix.Sysinfo(&machine); err != nil {
		return Limits{}, err
	}
	limits := Limits{MemoryBytes: int64(machine.Totalram) * int64(machine.Unit), Millicores: int64(runtime.NumCPU()) * 1000}
	own, _ := ownCgroups() // a kernel without cgroups sets no limits
	for _, g := range own {
		for ; unix.Access(g.path("cgroup.procs"), unix.F_OK) == nil && g.Dir != "/"; g.Dir = filepath.Dir(g.Dir) {
			limits = g.narrow(limits)
		}
	}
	return limits, nil
}

// narrow lowers limits to the cgroup's. The kernel spells "no limit" as "max",
// as -1 or as a huge number.
func (g cgroup) narrow(limits Limits) Limits {
	memory, cpu := g.read("memory.max"), g.read("cpu.max")
	if !g.V2 {
		memory, cpu = g.read("memory.limit_in_bytes"), g.read("cpu.cfs_quota_us")+" "+g.read("cpu.cfs_period_us")
	}
	if bytes, err := strconv.ParseInt(memory, 10, 64); err == nil {
		limits.MemoryBytes = min(limits.MemoryBytes, bytes)
	}
	var quota, period int64
	if _, err := fmt.Sscan(cpu, &quota, &period); err == nil && quota > 0 && period > 0 {
		limits.Millicores = min(limits.Millicores, quota*1000/period)
	}
	return limits
}

package container

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

const testMemoryLimit = 96 << 20

func init() {
	roles["hog"] = hog
	roles["copy"] = writeAndRead
	roles["available"] = func([]string) error {
		limits, err := Available()
		fmt.Print(limits.MemoryBytes)
		return err
	}
}

// hog reserves 1 GB of addresses, touches the given megabytes of them, and
// holds them for the given time.
func hog(args []string) error {
	megabytes, err := strconv.Atoi(args[0])
	hold, holdErr := time.ParseDuration(args[1])
	memory, mapErr := syscall.Mmap(-1, 0, 1<<30, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_NORESERVE)
	if err := errors.Join(err, holdErr, mapErr); err != nil {
		return err
	}
	for i := 0; i < megabytes<<20; i += os.Getpagesize() {
		memory[i] = 1
	}
	time.Sleep(hold)
	return nil
}

// writeAndRead passes the given megabytes through the page cache.
func writeAndRead(args []string) error {
	megabytes, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	file, err := os.Create("data")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	block := make([]byte, 1<<20)
	for range megabytes {
		if _, err := file.Write(block); err != nil {
			return err
		}
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, io.NewSectionReader(file, 0, int64(megabytes)<<20), block)
	return err
}

func limitedSpec(t testing.TB, cgroups Cgroups, script string) Spec {
	spec := newSpec(t, shell(script)...)
	spec.Cgroups, spec.Limits = cgroups, Limits{MemoryBytes: testMemoryLimit}
	return spec
}

func TestOutOfMemoryKillsTheWholeContainer(t *testing.T) {
	inEachMode(t, func(t *testing.T, cgroups Cgroups) {
		// Neither hog is over the limit alone.
		spec := limitedSpec(t, cgroups, "$SELF daemonize; $SELF hog 60 10m & $SELF hog 60 10m; sleep 600")
		c := start(t, spec)
		if exit := wait(t, c, OutOfMemory); exit.PeakMemoryBytes < testMemoryLimit/3 {
			t.Errorf("peak memory: %d", exit.PeakMemoryBytes)
		}
		expectGone(t, c, awaitPID(t, spec, "daemon"))
	})
}

func TestOutOfMemoryIsReportedThoughTheCommandExitsFirst(t *testing.T) {
	need(t, "memory")
	spec := limitedSpec(t, ownCgroup, "echo $$ >main; until [ -e go ]; do sleep 0.01; done; $SELF hog 200 10m; exit 0")
	c := start(t, spec)
	main := awaitPID(t, spec, "main")
	c.signalShim(syscall.SIGSTOP)
	check(t, os.WriteFile(filepath.Join(spec.WorkDir, "go"), nil, 0o644))
	eventually(t, "the command exits", func() bool { return !alive(main) })
	wait(t, c, OutOfMemory)
}

func TestAddressesAndPageCacheAreNotMemory(t *testing.T) {
	var disk syscall.Statfs_t
	const tmpfs = 0x01021994
	script := "$SELF hog 16 500ms"
	if check(t, syscall.Statfs(os.TempDir(), &disk)); disk.Type != tmpfs {
		script += " && $SELF copy 200"
	}
	inEachMode(t, func(t *testing.T, cgroups Cgroups) {
		if exit := wait(t, start(t, limitedSpec(t, cgroups, script)), Exited); exit.Code != 0 || exit.PeakMemoryBytes < 16<<20 {
			t.Errorf("exit: %+v", exit)
		}
	})
}

func TestProcessLimit(t *testing.T) {
	need(t, "pids")
	spec := newSpec(t, shell("for i in $(seq 30); do sleep 600 & done")...)
	spec.Limits.Processes = 10
	c := start(t, spec)
	if exit := wait(t, c, Exited); exit.Code == 0 || !strings.Contains(readLog(t, c.Logs(), OutputLog, 0), "fork") {
		t.Errorf("exit: %+v", exit)
	}
}

func TestCgroupsNestUnderOurOwnAndHoldOnlyTheCommand(t *testing.T) {
	need(t, "cpu")
	spec := newSpec(t, shell("echo $$ >main; exec sleep 600")...)
	spec.Limits.Millicores = 500
	c := start(t, spec)
	main := awaitPID(t, spec, "main")
	for i, g := range c.handle.Tree.Cgroups {
		if filepath.Dir(g.Dir) != ownCgroup[i].Dir {
			t.Errorf("%s is not under %s", g.Dir, ownCgroup[i].Dir)
		}
		eventually(t, "the command is alone in "+g.Dir, func() bool { return slices.Equal(readPIDs(g.path("cgroup.procs")), []int{main}) })
		if weight := g.read("cpu.weight") + g.read("cpu.shares"); g.has("cpu") && weight != map[bool]string{true: "50", false: "512"}[g.V2] {
			t.Errorf("half a core weighs %q", weight)
		}
	}
}

func TestAvailableHonoursTheEnclosingCgroup(t *testing.T) {
	need(t, "memory")
	c := start(t, limitedSpec(t, ownCgroup, "$SELF available"))
	wait(t, c, Exited)
	if got := readLog(t, c.Logs(), OutputLog, 0); got != fmt.Sprint(testMemoryLimit) {
		t.Errorf("available memory: %s", got)
	}
}

func TestLocate(t *testing.T) {
	mounts := []*procfs.MountInfo{
		{FSType: "cgroup", Root: "/docker/1", MountPoint: "/cg/cpu,cpuacct", SuperOptions: map[string]string{"cpu": "", "cpuacct": ""}},
		{FSType: "cgroup2", Root: "/", MountPoint: "/cg/unified"},
	}
	for _, test := range []struct {
		membership procfs.Cgroup
		want       string
	}{
		{procfs.Cgroup{HierarchyID: 1, Controllers: []string{"cpu", "cpuacct"}, Path: "/docker/1"}, "/cg/cpu,cpuacct"},
		{procfs.Cgroup{HierarchyID: 1, Controllers: []string{"cpu", "cpuacct"}, Path: "/docker/12"}, ""},
		{procfs.Cgroup{HierarchyID: 2, Controllers: []string{"memory"}, Path: "/docker/1"}, ""},
		{procfs.Cgroup{Path: "/system.slice/weft.service"}, "/cg/unified/system.slice/weft.service"},
		{procfs.Cgroup{Path: "/../outside"}, ""},
	} {
		if got, _ := locate(test.membership, mounts); got != test.want {
			t.Errorf("%+v is at %q, want %q", test.membership, got, test.want)
		}
	}
}

// BenchmarkPageCache writes and reads 2 GB in a 512 MB container of which 400 MB are taken.
func BenchmarkPageCache(b *testing.B) {
	for name, cgroups := range map[string]Cgroups{"watched": nil, "cgroups": ownCgroup} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				spec := limitedSpec(b, cgroups, "$SELF hog 400 10m & $SELF copy 2048")
				spec.Limits.MemoryBytes = 512 << 20
				wait(b, start(b, spec), Exited)
			}
		})
	}
}

//go:build linux

package chaos

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/counters"
)

const (
	mapCount, reducers = 6, 4
	bytesPerMap        = 100_000
)

// Options describes one run. The daemons inherit this process's environment.
type Options struct {
	Seed uint64
	// Network is loopback by default. A Partitioner adds partitions to the faults.
	Network Network
	// Store and Output are on any storage, and must not exist. By default they
	// are in the run's temporary directory.
	Store, Output string
	// JobFlags are further flags for `weft run`.
	JobFlags []string
}

// Result is what one run went through.
type Result struct {
	// Landed has the kinds of the faults that struck while the job was running.
	Landed []string
	Job    api.Job
}

// Run is one seed's test.
func Run(t *testing.T, options Options) Result {
	box := harness.New(t)
	random := rand.New(rand.NewPCG(options.Seed, 0))
	var input []string
	for i := range mapCount {
		input = append(input, harness.Text(random.Uint64(), bytesPerMap))
		box.Write(fmt.Sprint("in/", i), input[i])
	}
	_, partitions := options.Network.(Partitioner)
	faults := planFaults(random, kinds(partitions))
	for _, f := range faults {
		box.Write("gates/"+f.gate, "")
	}
	t.Logf("seed %d: %v", options.Seed, faults)

	output := cmp.Or(options.Output, box.Path("out"))
	c := startCluster(t, box, cmp.Or[Network](options.Network, newLoopback()), cmp.Or(options.Store, box.Path("store")))
	// On a busy machine, the short timeout costs AppMasters. The small buffer makes maps spill.
	job := startSort(t, c.Sandbox, output, slices.Concat(options.JobFlags,
		[]string{"-Dmapreduce.am.max-attempts=10", "-Dmapreduce.task.io.sort.mb=1", "-Dmapreduce.map.sort.spill.percent=0.05"})...)
	job.Until("the job to end", func() bool {
		for _, f := range faults {
			f.advance(c, job)
		}
		return job.Ended()
	})
	status := harness.JSON[api.Job](job.Want(0))
	want := strings.Join(harness.Sorted(input...), "\n") + "\n"
	wantOutput(t, output, want)

	var landed []string
	// Whoever was paused or cut off now wakes up beside a finished job.
	for _, f := range faults {
		if f.repair(c); !f.struck.IsZero() {
			landed = append(landed, f.name)
		}
	}
	c.awaitNoRemains(status.ID)
	wantOutput(t, output, want)
	if status.Uber || status.Maps.Total != mapCount {
		t.Errorf("the job did not run as %d maps in containers of their own: %+v", mapCount, status)
	}
	if key := counters.SpilledRecords; status.Counters[key.Group][key.Name] < 2*int64(strings.Count(want, "\n")) {
		t.Errorf("the maps merged no spills: %v", status.Counters)
	}
	if jobs := harness.JSON[[]api.Job](c.Run("job", "list", "--json")); !slices.ContainsFunc(jobs, func(j api.Job) bool {
		return j.ID == status.ID && j.State == api.Succeeded
	}) || len(jobs) != 1 {
		t.Errorf("the history is %+v", jobs)
	}
	return Result{landed, status}
}

// startSort sorts the directory "in" with a map for each file, obeying the gates in "gates".
func startSort(t *testing.T, box *harness.Sandbox, output string, flags ...string) *harness.Command {
	return box.Start(append([]string{
		"run", harness.Build(t, "e2e/testdata/gatedsort"), "-i", "in", "-o", output, "-r", fmt.Sprint(reducers), "--json",
		"-Dgates=" + box.Path("gates"), "-Dmapreduce.job.ubertask.enable=false",
		fmt.Sprint("-Dmapreduce.input.fileinputformat.split.maxsize=", bytesPerMap+1000),
	}, flags...)...)
}

// wantOutput allows nothing but the parts and _SUCCESS.
func wantOutput(t *testing.T, output, want string) {
	t.Helper()
	fsys, err := storage.For(storage.WithAccess(t.Context(), storage.OwnAccess()), output)
	must(t, err)
	files, err := fsys.List(t.Context(), output)
	must(t, err)
	var names []string
	var got strings.Builder
	for _, file := range files {
		if names = append(names, path.Base(file.Path)); !file.IsDir {
			reader, err := fsys.Open(t.Context(), file.Path)
			must(t, err)
			_, err = io.Copy(&got, io.NewSectionReader(reader, 0, file.Size))
			must(t, cmp.Or(err, reader.Close()))
		}
	}
	wantNames := []string{"_SUCCESS"}
	for i := range reducers {
		wantNames = append(wantNames, fmt.Sprintf("part-r-%05d", i))
	}
	if !slices.Equal(names, wantNames) {
		t.Fatalf("the output holds %v", names)
	}
	if got.String() != want {
		harness.WantLines(t, harness.Lines(got.String()), harness.Lines(want))
		t.Fatal("the output lacks its last line feed")
	}
}

// awaitNoRemains waits until the running daemons have removed all of a job's
// processes, cgroups and local files. Only the daemons themselves may be left.
func (c *cluster) awaitNoRemains(jobID string) {
	c.t.Helper()
	harness.Eventually(c.t, "the job's processes to end", func() bool { return len(c.Processes()) == Machines })
	harness.Eventually(c.t, "the job's files to leave the nodes", func() bool {
		containers, _ := filepath.Glob(c.Path("nm-*/containers/*"))
		applications, _ := filepath.Glob(c.Path("nm-*/applications/*"))
		return len(containers)+len(applications) == 0
	})
	prefix := "weft-container" + strings.TrimPrefix(jobID, "job")
	harness.Eventually(c.t, "the job's cgroups to go", func() bool {
		found := false
		_ = filepath.WalkDir("/sys/fs/cgroup", func(_ string, entry fs.DirEntry, err error) error {
			found = found || err == nil && strings.HasPrefix(entry.Name(), prefix)
			return nil
		})
		return !found
	})
}

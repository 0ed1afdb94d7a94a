//go:build linux

package faults

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

func TestMain(m *testing.M) { harness.MainWaiting(m, 8) }

const (
	// bytesPerMap exceeds every input file, and half of it none.
	bytesPerMap = 4000

	oneMapAttempt = "-Dmapreduce.map.maxattempts=1"
	// lateReducers start only when every map has finished.
	lateReducers = "-Dmapreduce.job.reduce.slowstart.completedmaps=1"
)

// up starts a parallel test's cluster.
func up(t *testing.T, flags ...string) *harness.Cluster {
	t.Helper()
	t.Parallel()
	return harness.New(t).Up(flags...)
}

// job is a run of puppet in containers of its own, without speculation.
type job struct {
	*harness.Command
	t       *testing.T
	cluster *harness.Cluster
	input   []string
}

// start gives each map one order, in which @ stands for the sandbox's directory.
func start(t *testing.T, cluster *harness.Cluster, orders []string, flags ...string) *job {
	t.Helper()
	j := &job{t: t, cluster: cluster}
	for i, order := range orders {
		order = strings.ReplaceAll(order, "@", cluster.Dir+"/") + "\n"
		j.input = append(j.input, order+harness.Text(uint64(i), bytesPerMap*3/4-len(order)))
		cluster.Write(fmt.Sprintf("in/%02d", i), j.input[i])
	}
	j.Command = cluster.Start(append([]string{
		"run", harness.Build(t, "e2e/testdata/puppet"), "-i", "in", "-o", "out", "-r", "3", "--json",
		fmt.Sprint("-Dmapreduce.input.fileinputformat.split.maxsize=", bytesPerMap),
		"-Dmapreduce.job.ubertask.enable=false", "-Dmapreduce.map.speculative=false", "-Dmapreduce.reduce.speculative=false",
	}, flags...)...)
	return j
}

// startHeld returns once five maps have finished, and the sixth holds at "held".
func startHeld(t *testing.T, cluster *harness.Cluster, flags ...string) *job {
	t.Helper()
	j := start(t, cluster, []string{"", "", "", "", "", "hold @held"}, append(flags, lateReducers)...)
	j.awaitFile("held")
	j.awaitWins(api.MapTask, 5)
	return j
}

func (j *job) awaitFile(name string) {
	j.t.Helper()
	j.Until(name, func() bool { return j.cluster.Exists(name) })
}

// awaitWins waits until the job's journal has this many finished tasks.
func (j *job) awaitWins(kind api.TaskType, count int) {
	j.t.Helper()
	j.Until(fmt.Sprint(count, " finished tasks"), func() bool { return len(j.attempts(kind, api.Succeeded)) >= count })
}

func (j *job) release(name string) {
	j.t.Helper()
	must(j.t, os.Remove(j.cluster.Path(name)))
}

// attempts lists those in a state, or all.
func (j *job) attempts(kind api.TaskType, state api.State) (found []api.Attempt) {
	j.t.Helper()
	for task, err := range j.cluster.Client.Tasks(j.t.Context(), j.JobID(), kind) {
		must(j.t, err)
		found = append(found, slices.DeleteFunc(task.Attempts, func(a api.Attempt) bool { return state != "" && a.State != state })...)
	}
	return found
}

// succeed checks the job's output, and that its tasks had their own containers.
func (j *job) succeed() api.Job {
	j.t.Helper()
	status := harness.JSON[api.Job](j.Want(0))
	j.cluster.WantWordCounts("out", j.input...)
	for _, attempt := range j.attempts("", "") {
		if slices.ContainsFunc(status.AppMasters, func(m api.AppMaster) bool { return m.Container == attempt.Container }) {
			j.t.Errorf("%s ran in an AppMaster's container", attempt.ID)
		}
	}
	return status
}

// succeedUndisturbed also checks that nothing was run twice.
func (j *job) succeedUndisturbed() api.Job {
	j.t.Helper()
	status := j.succeed()
	if attempts := j.attempts("", ""); len(status.AppMasters) != 1 || len(attempts) != status.Maps.Total+status.Reduces.Total {
		j.t.Errorf("something ran again: %+v, %+v", status.AppMasters, attempts)
	}
	return status
}

// wantEnded checks that some attempt ended in this state, for this reason.
func (j *job) wantEnded(kind api.TaskType, state api.State, reason string) {
	j.t.Helper()
	if !slices.ContainsFunc(j.attempts(kind, state), func(a api.Attempt) bool {
		return a.Failure != nil && strings.Contains(a.Failure.Message+a.Failure.Detail, reason)
	}) {
		j.t.Errorf("no %s attempt is %s because %q:\n%s", kind, state, reason, j.cluster.Run("job", "tasks", j.JobID()).Stdout())
	}
}

// nodeWith returns the one of a cluster's first nodes that has this ID.
func nodeWith(cluster *harness.Cluster, id string) harness.Daemon {
	for k := 0; ; k++ {
		if cluster.Node(k).ID() == id {
			return cluster.Node(k)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

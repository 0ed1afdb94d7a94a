//go:build kubernetes

package kubernetes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

const input = "weft:///input"

var text = harness.Text(8, 4<<20)

func (r *release) upload() {
	r.t.Helper()
	r.Write("input", text)
	r.user.Run("fs", "put", "input", input).Want(0)
}

func (r *release) output(name string) []string {
	r.t.Helper()
	return harness.Lines(r.user.Run("fs", "cat", "weft:///"+name+"/part-*").Want(0).Stdout())
}

// heldJob is a user's Go job whose reducers wait for finish.
type heldJob struct {
	*release
	id, name string
}

// startHeld submits one. A worker has room for two tasks.
func (r *release) startHeld(name string, reducers int) *heldJob {
	r.t.Helper()
	id := r.user.Run("run", testdata(r.t, "heldsort"), "-i", input, "-o", "weft:///"+name, "-r", strconv.Itoa(reducers),
		"-D", "gate="+name, "--queue", "etl", "--name", name, "--detach").Want(0).JobID()
	return &heldJob{r, id, name}
}

func (j *heldJob) status() *api.Job {
	j.t.Helper()
	job, err := j.client.Job(j.t.Context(), j.id)
	must(j.t, err)
	return job
}

// awaitHeld returns the attempts that wait at the gate on other pods than those gone, once there are count.
func (j *heldJob) awaitHeld(count int, gone ...string) (held []api.Attempt) {
	j.t.Helper()
	j.until(j.name+" to be held", func() bool {
		if job := j.status(); job.State.Finished() {
			j.t.Fatalf("%s has ended: %+v", j.name, job)
		}
		held = nil
		for task, err := range j.client.Tasks(j.t.Context(), j.id, api.ReduceTask) {
			must(j.t, err)
			for _, attempt := range task.Attempts {
				if attempt.State == api.Running && attempt.Status == "held" && !slices.Contains(gone, podOf(attempt.Node)) {
					held = append(held, attempt)
				}
			}
		}
		return len(held) == count
	})
	return held
}

// finish opens the gate, and checks the job's bytes.
func (j *heldJob) finish() *api.Job {
	j.t.Helper()
	j.kubectl("create", "service", "clusterip", j.name, "--tcp", "1")
	job, err := j.client.Wait(j.t.Context(), j.id)
	must(j.t, err)
	shuffled := counters.ShuffleNetworkBytes
	if job.Uber || job.Counters[shuffled.Group][shuffled.Name] == 0 {
		j.t.Errorf("%s shuffled nothing between pods: %+v", j.name, job)
	}
	harness.WantLines(j.t, j.output(j.name), harness.Sorted(text))
	return job
}

// stream hashes every line with a compiled Python package.
func (r *release) stream(name string, flags ...string) *harness.Command {
	r.t.Helper()
	return r.user.Run(append([]string{"run", "streaming", "-i", input, "-o", "weft:///" + name, "--name", name, "-r", "2",
		"--file", testdata(r.t, "digest.py"), "--mapper", "python3 digest.py", "--reducer", "cut -f1"}, flags...)...)
}

func (r *release) wantDigests(name string) {
	r.t.Helper()
	var want []string
	for _, line := range harness.Lines(text) {
		want = append(want, fmt.Sprintf("%016x\t", xxh3.HashString(line)))
	}
	harness.WantLines(r.t, slices.Sorted(slices.Values(r.output(name))), slices.Sorted(slices.Values(want)))
}

// history lists every job as NAME=STATE.
func (r *release) history() string {
	r.t.Helper()
	var jobs []string
	for job, err := range r.client.Jobs(r.t.Context()) {
		must(r.t, err)
		jobs = append(jobs, job.Name+"="+string(job.State))
	}
	slices.Reverse(jobs)
	return strings.Join(jobs, ", ")
}

//go:build kubernetes

package kubernetes

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

// TestLife takes one installation through all that a cluster meets.
func TestLife(t *testing.T) {
	began := time.Now()
	r := newNamespace(t).install()
	for _, stage := range []struct {
		name string
		run  func(*release)
	}{
		{"first jobs", firstJobs},
		{"lose pods", losePods},
		{"upgrade", upgrade},
		{"scale", scale},
		{"custom image", customImage},
		{"roll back", rollBack},
		{"lose everything", loseEverything},
	} {
		t.Logf("%.0f s: %s", time.Since(began).Seconds(), stage.name)
		stage.run(r)
	}
	want := "cluster check=SUCCEEDED, lose-pods=SUCCEEDED, upgrade=SUCCEEDED, no-package=FAILED, archive=SUCCEEDED, " +
		"scale=SUCCEEDED, image=SUCCEEDED, roll-back=SUCCEEDED, lose-everything=SUCCEEDED"
	if got := r.history(); got != want {
		t.Errorf("the history is\n%s\nwant\n%s", got, want)
	}
}

func firstJobs(r *release) {
	r.awaitVoters(3)
	for _, node := range r.awaitNodes(2, "RUNNING") {
		if node.Capacity.MemoryMB != 1024-256 || node.Capacity.VCores != 2 {
			r.t.Errorf("a pod limited to 1 GiB and 2 cores offers %+v", node.Capacity)
		}
	}
	r.helmTest()
	r.upload()
}

func losePods(r *release) {
	job := r.startHeld("lose-pods", 3)
	before := job.awaitHeld(3)
	r.crash(r.leader())
	r.awaitVoters(3)
	if after := job.awaitHeld(3); !slices.EqualFunc(before, after, func(a, b api.Attempt) bool { return a.ID == b.ID }) {
		r.t.Errorf("losing the leader replaced attempts: %+v became %+v", before, after)
	}
	worker := podOf(before[0].Node)
	r.crash(worker)
	job.awaitHeld(3, worker)

	// The first member is the one that founds a cluster, and must not found another.
	const first = "weft-resourcemanager-0"
	volume := func() string {
		return r.kubectl("get", "pvc", "data-"+first, "--output", "jsonpath={.spec.volumeName}")
	}
	lost := volume()
	r.kubectl("delete", "pvc", "data-"+first, "--wait=false")
	r.crash(first)
	r.awaitRollout()
	r.awaitVoters(3)
	if volume() == lost {
		r.t.Fatalf("%s still has the volume %s", first, lost)
	}

	// The reducers go on to write while the store is starting.
	r.crash("weft-store-0")
	job.finish()
}

// upgrade has an old AppMaster run the last of its reducers on a new worker.
func upgrade(r *release) {
	job := r.startHeld("upgrade", 5)
	job.awaitHeld(4)
	credentials := func() string {
		return r.kubectl("get", "secret", "weft-credentials", "weft-store", "--output", "jsonpath={..data}")
	}
	before := credentials()
	r.upgrade("image.tag=1.1.0", "nodeManager.image.repository=localhost/weft-python")
	r.wantVersion("1.1.0")
	if credentials() != before {
		r.t.Error("the upgrade changed the credentials")
	}
	r.awaitNodes(2, "DRAINING")
	job.awaitHeld(5)
	if masters := job.finish().AppMasters; len(masters) != 1 {
		r.t.Errorf("a draining worker did not keep its AppMaster: %+v", masters)
	}

	r.stream("no-package").Want(1, "No module named 'xxhash'")
	r.stream("archive", "--archive", filepath.Join(*images, "packages.tar.gz")+"#packages", "--env", "PYTHONPATH=packages").Want(0)
	r.wantDigests("archive")
}

// scale has a job wait for a third worker, which then drains without losing its work.
func scale(r *release) {
	job := r.startHeld("scale", 5)
	r.upgrade("nodeManager.replicas=3")
	held := job.awaitHeld(5)
	r.upgrade("nodeManager.replicas=2")
	leaving := r.awaitNodes(1, "DRAINING")[0]
	if leaving.Containers == 0 {
		r.t.Errorf("the worker that leaves has no work: %+v", leaving)
	}
	job.finish()
	for i, task := range harness.JSON[[]api.Task](r.user.Run("job", "tasks", job.id, "--type", "reduce", "--json")) {
		if last := task.Attempts[len(task.Attempts)-1]; last.ID != held[i].ID {
			r.t.Errorf("%s ran again as %s", held[i].ID, last.ID)
		}
	}
	r.kubectl("wait", "pod", podOf(leaving.ID), "--for", "delete", "--timeout", "2m")
}

// customImage also makes the next drain a short one.
func customImage(r *release) {
	r.upgrade("nodeManager.image.repository=localhost/weft-custom", "nodeManager.drainSeconds=1")
	r.wantVersion("1.1.0")
	r.stream("image").Want(0)
	r.wantDigests("image")
}

// rollBack outlasts the drain, so an old AppMaster takes over from a new one.
func rollBack(r *release) {
	job := r.startHeld("roll-back", 3)
	job.awaitHeld(3)
	r.helm("rollback", "weft", "1")
	r.awaitRollout()
	r.wantVersion("1.0.0")
	r.until("another AppMaster", func() bool { return len(job.status().AppMasters) > 1 })
	job.finish()
}

func loseEverything(r *release) {
	job := r.startHeld("lose-everything", 3)
	job.awaitHeld(3)
	addresses := func() []string {
		return strings.Fields(r.kubectl("get", "pods", "--field-selector", "status.phase=Running", "--output", "jsonpath={..status.podIP}"))
	}
	before := addresses()
	r.crash("--all")
	r.awaitRollout()
	r.awaitVoters(3)
	job.finish()
	if after := addresses(); len(after) != 6 || slices.Equal(before, after) {
		r.t.Errorf("the pods' addresses were %v, and are %v", before, after)
	}

	// Earlier jobs' output and logs are still there.
	harness.WantLines(r.t, r.output("lose-pods"), harness.Sorted(text))
	for earlier, err := range r.client.Jobs(r.t.Context()) {
		if must(r.t, err); earlier.Name == "no-package" {
			r.user.Run("job", "logs", earlier.ID).WantStdout("ModuleNotFoundError")
		}
	}
}

//go:build linux

package e2e

import (
	"os"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	noUber = "-Dmapreduce.job.ubertask.enable=false"
	// noSpeculation makes the number of attempts certain.
	noSpeculation = "-Dmapreduce.map.speculative=false"
)

// puppet is the path of a job binary that obeys its input.
func puppet(t *testing.T) string {
	t.Helper()
	return harness.Build(t, "e2e/testdata/puppet")
}

// hold is a run of puppet on the directory "in", stuck in one of its maps.
type hold struct {
	*harness.Command
	box *harness.Sandbox
	// input is the content of the one file in that directory.
	input string
}

func startHeld(t *testing.T, box *harness.Sandbox, flags ...string) hold {
	t.Helper()
	input := "say holding on\nhold " + box.Path("held") + "\nthe end\n"
	box.Write("in/orders", input)
	run := box.Start(append([]string{"run", puppet(t), "-i", "in", "-o", "out", noSpeculation}, flags...)...)
	run.Until("the map to hold", func() bool { return box.Exists("held") })
	return hold{run, box, input}
}

// finish lets the map go on, and checks the job's result.
func (h hold) finish(t *testing.T) {
	t.Helper()
	must(t, os.Remove(h.box.Path("held")))
	h.Want(0)
	h.box.WantWordCounts("out", h.input)
}

func counter(job api.Job, key counters.Key) int64 { return job.Counters[key.Group][key.Name] }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

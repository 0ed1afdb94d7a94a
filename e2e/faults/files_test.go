//go:build linux && (amd64 || arm64) && !race

package faults

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

// The job reads, spills, merges, stages, and replaces an earlier output. It runs
// hundreds of times, which the race detector would make too slow.
func TestEachSystemCallOnAJobsFilesFailsInTurn(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box = box.With("TMPDIR=" + box.Dir)
	input := harness.Text(1, 50_000)
	box.Write("in", input)
	earlier, sorted := []string{"earlier 0", "earlier 1"}, harness.Sorted(input)
	failed := map[string]int{}
	for nth := 1; ; nth++ {
		must(t, os.RemoveAll(box.Path("out")))
		box.Write("out/part-r-00000", earlier[0]+"\n")
		box.Write("out/part-r-00007", earlier[1]+"\n")
		box.Write("out/_SUCCESS", "")
		run, call, path := runFailing(t, box, nth, "run", "sort", "--local", "--json", "-i", "in", "-o", "out", "--overwrite", "-r", "2",
			"-Dmapreduce.task.io.sort.mb=1", "-Dmapreduce.map.sort.spill.percent=0.05")

		var lines []string
		parts, _ := filepath.Glob(box.Path("out/part-*"))
		for _, part := range parts {
			lines = append(lines, harness.Lines(box.Read("out/"+filepath.Base(part)))...)
		}
		var verdict string
		switch succeeded := run.ExitCode() == 0; {
		case !box.Exists("out/_SUCCESS"):
			verdict = "one error left the output incomplete"
		case succeeded && !slices.Equal(lines, sorted):
			verdict = "the job succeeded with the wrong output"
		case !succeeded && !slices.Equal(lines, earlier):
			verdict = "the job failed and changed the output"
		case !succeeded && !strings.Contains(run.Stderr(), "input/output error"):
			verdict = "the job failed without naming the cause"
		}
		if verdict != "" {
			t.Errorf("operation %d, %s %s: %s: %s", nth, call, path, verdict, run.Stderr())
		}
		if call == "" {
			key := counters.SpilledRecords
			if spilled := harness.JSON[api.Job](run.Want(0)).Counters[key.Group][key.Name]; spilled < 2*int64(len(sorted)) {
				t.Errorf("only %d records were spilled, so no spills were merged", spilled)
			}
			break
		}
		failed[call]++
	}
	t.Logf("failed in turn: %v", failed)
	for _, call := range []string{"open", "mkdir", "read", "write", "sync", "close", "rename", "unlink"} {
		if failed[call] == 0 {
			t.Errorf("no %s was failed", call)
		}
	}
}

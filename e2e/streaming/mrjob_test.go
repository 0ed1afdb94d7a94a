//go:build streaming && linux

package streaming

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

// TestMRJob holds `-r hadoop` to what mrjob's own inline runner gives.
func TestMRJob(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--vcores", "2")
	cluster.Run("hadoop", "home", "hadoop").Want(0)
	python := strings.Fields(cluster.StartProgram("python3", "-c", "import sys, mrjob; print(sys.executable, *mrjob.__path__)").Want(0).Stdout())
	examples := filepath.Join(python[1], "examples")
	s := cluster.With("HADOOP_HOME="+cluster.Path("hadoop"), "TMPDIR="+cluster.Dir, "PYTHONDONTWRITEBYTECODE=1")
	poems, err := filepath.Glob(examples + "/docs-to-classify/*-milne*.txt")
	must(t, err)
	start := func(runner, job string, args ...string) *harness.Command {
		return s.StartProgram(python[0], slices.Concat([]string{job, "--no-conf", "-r", runner, "--python-bin", python[0]}, args, poems[:3])...)
	}
	sorted, err := os.ReadFile("testdata/sorted_values.py")
	must(t, err)
	s.Write("sorted_values.py", string(sorted))

	for _, job := range []struct {
		path       string
		args, logs []string
	}{
		{path: examples + "/mr_word_freq_count.py", args: []string{"-D", "mapreduce.job.reduces=2"}, logs: []string{"Map input records="}},
		{path: examples + "/mr_wc.py"},
		{path: examples + "/mr_grep.py", args: []string{"-e", "the"}},
		{path: examples + "/mr_most_used_word.py", logs: []string{"Running step 2 of 2"}},
		{path: examples + "/mr_next_word_stats.py"},
		{path: examples + "/mr_words_containing_u_freq_count.py"},
		{path: "sorted_values.py", args: []string{"-D", "mapreduce.job.reduces=3"}, logs: []string{"\tpoems\n\t\tinitials="}},
	} {
		onWeft, inline := start("hadoop", job.path, job.args...), "inline"
		if strings.Contains(job.path, "grep") || strings.Contains(job.path, "containing") {
			inline = "local" // the inline runner runs no commands
		}
		want := harness.Sorted(start(inline, job.path, job.args...).Want(0).Stdout())
		if len(want) == 0 {
			t.Fatalf("%s gives nothing to compare", job.path)
		}
		harness.WantLines(t, harness.Sorted(onWeft.Want(0, job.logs...).Stdout()), want)
	}
	start("hadoop", examples+"/mr_boom.py", "-D", "mapreduce.map.maxattempts=1").
		Want(1, "Probable cause of failure:\n\nError: the mapper failed with exit status 1", "input split: ", "Exception: BOOM", "Step 1 of 1 failed")
}

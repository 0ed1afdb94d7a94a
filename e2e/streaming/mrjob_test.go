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
	must(t, os.CopyFS(s.Path("own"), os.DirFS("testdata")))

	for _, job := range []struct {
		path       string
		args, logs []string
		// pipes is set for a job with shell commands, which only the local runner can run.
		pipes bool
	}{
		{path: examples + "/mr_word_freq_count.py", args: []string{"-D", "mapreduce.job.reduces=2"}, logs: []string{"Map input records="}},
		{path: examples + "/mr_wc.py"},
		{path: examples + "/mr_count_lines_right.py"},
		{path: examples + "/mr_grep.py", args: []string{"-e", "the"}, pipes: true},
		{path: examples + "/mr_most_used_word.py", logs: []string{"Running step 2 of 2"}},
		{path: examples + "/mr_next_word_stats.py"},
		{path: examples + "/mr_words_containing_u_freq_count.py", pipes: true},
		{path: examples + "/mr_text_classifier.py", args: []string{"--min-df", "1"}, logs: []string{"Running step 4 of 4"}},
		{path: "own/sorted_values.py", args: []string{"-D", "mapreduce.job.reduces=3"}, logs: []string{"\tpoems\n\t\tinitials="}},
		{path: "own/whole_files.py", args: []string{"--dirs", "own#shipped"}},
	} {
		onWeft, reference := start("hadoop", job.path, job.args...), "inline"
		if job.pipes {
			reference = "local"
		}
		want := harness.Sorted(start(reference, job.path, job.args...).Want(0).Stdout())
		if len(want) == 0 {
			t.Fatalf("%s gives nothing to compare", job.path)
		}
		// Hadoop, unlike mrjob's own runners, ends a line that has no tab with one.
		got := strings.ReplaceAll(onWeft.Want(0, job.logs...).Stdout(), "\t\n", "\n")
		harness.WantLines(t, harness.Sorted(got), want)
	}
	start("hadoop", examples+"/mr_boom.py", "-D", "mapreduce.map.maxattempts=1").
		Want(1, "Probable cause of failure:\n\nError: the mapper failed with exit status 1", "input split: ", "Exception: BOOM", "Step 1 of 1 failed")
}

//go:build linux

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

func TestWordCountAndSortOnTwoNodes(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--nodes", "2")

	var seeded []string
	for seed := range uint64(3) {
		seeded = append(seeded, harness.Text(seed, 1<<20))
		cluster.Write(fmt.Sprint("seeded/", seed), seeded[seed])
	}
	glob := filepath.Join(harness.GoRoot(t), "src/go/*/*.go")
	paths, err := filepath.Glob(glob)
	must(t, err)
	var sources []string
	for _, path := range paths {
		sources = append(sources, readFile(t, path))
	}

	for name, input := range map[string]struct {
		path  string
		files []string
	}{"seeded": {"seeded", seeded}, "sources": {glob, sources}} {
		run := func(job string) (output string) {
			output = job + "-" + name
			command := cluster.Run("run", job, "-i", input.path, "-o", output, "-r", "3", "--json", noUber,
				"-Dmapreduce.input.fileinputformat.split.maxsize=300000")
			wantDistributed(t, cluster, harness.JSON[api.Job](command.Want(0)))
			return output
		}
		cluster.WantWordCounts(run("wordcount"), input.files...)
		parts := cluster.Parts(run("sort"))
		harness.WantLines(t, harness.Lines(parts...), harness.Sorted(input.files...))
		if len(parts) != 3 || slices.Contains(parts, "") {
			t.Errorf("sort did not spread %s over its 3 parts", name)
		}
	}
	harness.Eventually(t, "the containers to end", func() bool { return len(cluster.Containers()) == 0 })
}

// wantDistributed checks that a job used the cluster as a large one would.
func wantDistributed(t *testing.T, cluster *harness.Cluster, job api.Job) {
	t.Helper()
	tasks := cluster.Tasks(job.ID)
	nodes, containers := map[string]bool{}, map[string]bool{}
	for _, task := range tasks {
		for _, attempt := range task.Attempts {
			nodes[attempt.Node], containers[attempt.Container] = true, true
		}
	}
	if job.Uber || containers[job.AppMasters[0].Container] {
		t.Errorf("%s ran tasks in its AppMaster's container", job.Name)
	}
	if len(nodes) != 2 || len(containers) >= len(tasks) {
		t.Errorf("%s ran %d tasks in %d containers on %d nodes", job.Name, len(tasks), len(containers), len(nodes))
	}
	network, all := counter(job, counters.ShuffleNetworkBytes), counter(job, counters.ReduceShuffleBytes)
	if network == 0 || network > all {
		t.Errorf("%s shuffled %d of %d bytes over the network", job.Name, network, all)
	}
}

func TestAJobInAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	source := readFile(t, "testdata/puppet/main.go")
	box.WriteModule("myjob", source)
	text := harness.Text(7, 50_000)
	box.Write("in", text)

	box.Run("run", "./myjob", "-i", "in", "-o", "cluster", "-r", "2", noUber).Want(0, "Building ./myjob")
	box.WantWordCounts("cluster", text)
	box.Run("run", "./myjob", "-i", "in", "-o", "local", "-r", "2", "--local").WantStdout(box.Path("local"))
	box.StartProgram(puppet(t), "-i", "in", "-o", "direct", "-r", "2").Want(0, "Succeeded")
	box.Run("run", "wordcount", "-i", "in", "-o", "builtin", "-r", "2", "--local").Want(0, "Succeeded")
	for _, output := range []string{"local", "direct", "builtin"} {
		if !slices.Equal(box.Parts(output), box.Parts("cluster")) {
			t.Errorf("the %s run's parts differ from the cluster's", output)
		}
	}

	box.Write("myjob/main.go", strings.Replace(source, "total++", "totl++", 1))
	box.Run("run", "./myjob", "-i", "in", "-o", "broken").Want(2, "main.go:", "undefined: totl")
	box.Write("myjob/main.go", "package library\n")
	box.Run("run", "./myjob", "-i", "in", "-o", "broken").Want(2, "not a Weft job")
	box.WantAbsent("broken")
}

func TestOverwriteReplacesOnlyAnEarlierOutput(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("first", "a b a\n")
	box.Write("second", "c\n")
	box.Run("run", "wordcount", "-i", "first", "-o", "out", "-r", "2").Want(0)
	box.Run("run", "wordcount", "-i", "out", "-o", "out", "--overwrite").Want(2, "input")
	box.WantWordCounts("out", "a b a\n")
	box.Run("run", "wordcount", "-i", "second", "-o", "out", "--overwrite").Want(0)
	box.WantWordCounts("out", "c\n")
}

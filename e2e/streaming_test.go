//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStreaming(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	cluster := box.Up()
	box.Write("in", "b\na\nb\n")
	box.Write("script", "s/b/c/\n")

	for name, run := range map[string]func(...string) *harness.Command{"--local": box.Run, noUber: cluster.Run, "--name=uber": cluster.Run} {
		run("run", "streaming", name, "-i", "in", "-o", "out", "--overwrite", "--file", "script", "--env", "MARK=!",
			"--mapper", "sed -f script", "--combiner", "cat", "--reducer", `uniq | sed "s/$/$MARK/"`).Want(0)
		wantText(t, box.Read("out/part-00000"), "a\t!\nc\t!\n")
		run("run", "streaming", name, "-i", "in", "-o", "none", "--mapper", "org.example.Mapper").Want(2, "org.example.Mapper is a Java class")
	}
	cluster.Run("run", "sort", "-i", "in", "-o", "none", "--mapper", "cat").Want(2, "only the job streaming")

	body := fmt.Sprintf(`{"job":"streaming","inputs":[%q],"output":%q,"mapper":"cat","reducer":"uniq"}`, box.Path("in"), box.Path("rest"))
	if status, answer := cluster.HTTP(http.DefaultClient, http.MethodPost, cluster.URLs[0]+"/api/v1/jobs", cluster.Token, body); status != http.StatusCreated {
		t.Fatal(status, answer)
	}
	harness.Eventually(t, "the job's output", func() bool { return box.Exists("rest/_SUCCESS") })
	wantText(t, box.Read("rest/part-00000"), "a\t\nb\t\n")
}

func TestSideFilesAreAlikeInEveryPlacement(t *testing.T) {
	inEveryPlacement(t, func(t *testing.T, box *harness.Sandbox, flags ...string) {
		box.Write("in", "a\n")
		// It has no mode to run with, and looks beside its real path as Python does.
		box.Write("map.sh", "#!/bin/sh\ncat \"$(dirname \"$(realpath \"$0\")\")/module\"\n")
		box.Write("lib/module", "found\n")
		run := func(line string) *harness.Command {
			return box.Run(slices.Concat(strings.Fields("run streaming -i in -o out --mapper ./map.sh "+line), flags)...)
		}
		run("-Dmapreduce.map.maxattempts=1").Want(1, "send it with --file map.sh")
		run("--file map.sh --file lib/module").Want(0)
		wantText(t, box.Read("out/part-00000"), "found\t\n")
	})
}

func TestStreamingCommandDiesWithItsTask(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("in", "a\n")
	run := box.With("TMPDIR="+box.Dir).Start("run", "streaming", "--local", "-i", "in", "-o", "out", "--mapper", "read line; sleep 600 & sleep 600")
	run.Until("the mapper to start", func() bool {
		return slices.ContainsFunc(box.Processes(), func(p harness.Process) bool { return p.Args[0] == "sleep" })
	})
	run.Signal(syscall.SIGKILL)
	box.WantNoProcesses()
}

func TestHadoopCommand(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("a", "x\ny\n")
	box.Write("tools/upper", "tr a-z A-Z; echo reporter:counter:mine,runs,1 >&2\n")
	box.Run("hadoop", "home", "home").Want(0).WantStdout("export HADOOP_HOME=")
	for _, s := range []*harness.Sandbox{box, box.Up().Sandbox} {
		hadoop := func(line string) *harness.Command {
			return s.With("HADOOP_CONF_DIR="+box.Dir).StartProgram(box.Path("home/bin/hadoop"), strings.Fields(line)...)
		}
		hadoop("version").Want(0).WantStdout("Hadoop 3.")
		hadoop("fs -mkdir -p hdfs:///in").Want(0)
		hadoop("fs -put a tools hdfs:///in").Want(0)
		hadoop("fs -put a hdfs:///in").Want(1, "File exists")
		hadoop("fs -mv hdfs:///in/tools hdfs:///tools").Want(0)
		hadoop("fs -ls hdfs:///in").Want(0).WantStdout("Found 1 items\n-rw", " hdfs:///in/a\n")
		hadoop("fs -count hdfs:///in").Want(0).WantStdout("  1            1                  4 hdfs:///in\n")
		hadoop("fs -rmdir hdfs:///in").Want(1, "Directory is not empty")
		hadoop("fs -ls hdfs:///out").Want(1, "ls: `hdfs:///out': No such file or directory")

		job := "jar hadoop-streaming.jar -files hdfs:///tools#t -input hdfs:///in -output hdfs:///out -mapper t/upper"
		hadoop(job).Want(0, "Running job: job_", " map 100% reduce 100%", "\tmine\n\t\truns=1\n", "\t\tMap input records=2\n", "Output directory: hdfs:///out")
		wantText(t, hadoop("fs -fs hdfs:/// -cat /out/part-*").Want(0).Stdout(), "X\t\nY\t\n")
		wantText(t, hadoop("fs -du -s hdfs:///out").Want(0).Stdout(), "6  6  hdfs:///out\n")
		hadoop("fs -getmerge hdfs:///out merged").Want(0)
		wantText(t, box.Read("merged"), "X\t\nY\t\n")

		hadoop(job).Want(5, "Output directory hdfs:///out already exists\n", "Streaming Command Failed!")
		hadoop("fs -rm -R -f -skipTrash hdfs:///out hdfs:///none").Want(0)
		hadoop("fs -test -e hdfs:///out").Want(1)
		hadoop(job+" -reducer false -D mapred.reduce.max.attempts=1").Want(1, "Status : FAILED\nError: the reducer failed with exit status 1")
		hadoop(job+" -partitioner com.example.Mine").Want(1, "com.example.Mine")
		hadoop(job+" -file nothing").Want(1, "nothing")
		hadoop(job+" -cacheFile hdfs:///nothing").Want(2, "nothing")
		hadoop(job+" stray").Want(1, `"stray"`)
		hadoop("job -list").Want(255, "`weft job`")
		hadoop("jar mine.jar").Want(255, "Not a valid JAR:")
	}
}

// A script written for HDFS names no scheme. With the store as its default file system, it runs as it is.
func TestHadoopScript(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("text", "b\na\n")
	box.Write("src/map.sh", "#!/bin/sh\n./helper.sh\nhdfs dfs -cat hdfs:///extra\n")
	box.Write("src/helper.sh", "#!/bin/sh\ntr a-z A-Z\n")
	box.Write("script", `
		eval "$("$1" hadoop home home)"
		mkdir -p home/etc/hadoop
		echo '<configuration><property><name>fs.defaultFS</name><value>hdfs:///</value></property></configuration>' >home/etc/hadoop/core-site.xml
		hdfs dfs -mkdir -p in empty
		hdfs dfs -rmdir empty
		hdfs dfs -put text in
		echo c | hdfs dfs -put - /extra
		mapred streaming -input in -output /out -file "$PWD/src/map.sh" src/helper.sh -mapper "$PWD/src/map.sh" -cmdenv "PATH=$PATH"
		hdfs dfs -ls -C
		hdfs dfs -cat '/out/*'`)
	script := box.With("HADOOP_CONF_DIR=", "HADOOP_USER_NAME=ann").StartProgram("sh", "-e", "script", harness.Weft(t))
	script.WantStdout("in\nA\t\nB\t\nc\t\n")
	box.Run("fs", "ls", "weft:///user/ann/in").WantStdout("text")
}

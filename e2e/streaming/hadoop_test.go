//go:build streaming && linux

package streaming

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/e2e/hadoop"
	"github.com/weftmr/weft/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// arguments lets a job read the output of an earlier one, from the same side.
func arguments(side, name, line string) []string {
	return append(strings.Split(strings.ReplaceAll(line, "SIDE", side), "|"), "-output", outputOf(side, name))
}

func outputOf(side, name string) string {
	return side + "/" + strings.NewReplacer(" ", "_", ",", "").Replace(name)
}

func TestSamePartFilesAsHadoop(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--vcores", "2")
	writeInputs(cluster.Sandbox)
	var lines strings.Builder
	want := "codes:"
	for _, job := range jobs {
		lines.WriteString(strings.Join(arguments("hadoop", job.name, job.line), "\x00") + "\n")
		want += fmt.Sprint(" ", job.code)
	}
	cluster.Write("jobs", lines.String())
	classes, err := hadoop.Compile(os.DirFS("testdata"))
	must(t, err)
	java, err := hadoop.JVM{Classes: []string{classes}, Flags: hadoop.QuickStart}.Command(t.Context(), "RunAll", "jobs", cluster.Path("tmp"))
	must(t, err)
	onHadoop := cluster.StartProgram(java.Path, java.Args[1:]...)

	var onWeft []*harness.Command
	for _, job := range jobs {
		onWeft = append(onWeft, cluster.Run(append([]string{"hadoop", "jar", "hadoop-streaming.jar"}, arguments("weft", job.name, job.line)...)...))
	}
	onHadoop.Want(0).WantStdout(want)
	for i, job := range jobs {
		if onWeft[i].Want(job.code); job.code != 0 {
			continue
		}
		ours, theirs := readOutput(t, cluster.Path(outputOf("weft", job.name))), readOutput(t, cluster.Path(outputOf("hadoop", job.name)))
		if a, b := slices.Sorted(maps.Keys(ours)), slices.Sorted(maps.Keys(theirs)); !slices.Equal(a, b) {
			t.Errorf("%s: Weft wrote %q, and Hadoop %q", job.name, a, b)
			continue
		}
		for name, content := range ours {
			same := 0
			for same < min(len(content), len(theirs[name])) && content[same] == theirs[name][same] {
				same++
			}
			if from := max(same-40, 0); content != theirs[name] {
				t.Errorf("%s: from byte %d of %s, Weft wrote\n%.150q\nand Hadoop\n%.150q", job.name, from, name, content[from:], theirs[name][from:])
			}
		}
	}
}

// readOutput leaves out what may differ in equal files: how gzip chose to
// compress, and a SequenceFile's random marks. A later job reads each of them.
func readOutput(t *testing.T, dir string) map[string]string {
	paths, err := filepath.Glob(dir + "/[^.]*")
	must(t, err)
	files := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		if strings.HasSuffix(path, ".gz") {
			plain, err := gzip.NewReader(bytes.NewReader(content))
			must(t, err)
			content, err = io.ReadAll(plain)
			must(t, err)
		}
		if header := len("SEQ\x06") + 2*len("\x19org.apache.hadoop.io.Text"); bytes.HasPrefix(content, []byte("SEQ\x06")) {
			content = content[:header]
		}
		files[filepath.Base(path)] = string(content)
	}
	return files
}

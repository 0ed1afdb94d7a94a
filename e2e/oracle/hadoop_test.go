//go:build oracle

package oracle

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weftmr/weft/e2e/hadoop"
	"github.com/weftmr/weft/mrruntime/counters"
)

// The two ends of testdata/Oracle.java, which does one task at a time.
var (
	requests io.WriteCloser
	answers  *bufio.Reader
)

func TestMain(m *testing.M) {
	if err := withHadoop(func() { m.Run() }); err != nil {
		log.Fatal(err)
	}
}

func withHadoop(tests func()) error {
	classes, err := hadoop.Compile(os.DirFS("testdata"))
	if err != nil {
		return err
	}
	cmd, err := hadoop.JVM{Classes: []string{classes}, Flags: hadoop.QuickStart}.Command(context.Background(), "Oracle")
	if err != nil {
		return err
	}
	// The local runner links side files into its working directory.
	if cmd.Dir, err = os.MkdirTemp("", "weft-oracle-"); err != nil {
		return err
	}
	defer os.RemoveAll(cmd.Dir)
	cmd.Stderr = os.Stderr
	if requests, err = cmd.StdinPipe(); err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	answers = bufio.NewReader(stdout)
	if err := cmd.Start(); err != nil {
		return err
	}
	tests()
	requests.Close()
	return cmd.Wait()
}

// outcome is what a task of Hadoop's wrote and counted.
type outcome struct {
	files    files
	counters url.Values
}

func (o outcome) counter(key counters.Key) int64 {
	count, _ := strconv.ParseInt(o.counters.Get(key.Group+"/"+key.Name), 10, 64) // none is zero
	return count
}

func runHadoop(t *testing.T, task string, input files, given conf) outcome {
	t.Helper()
	scratch := t.TempDir()
	output := filepath.Join(scratch, "out")
	request := url.Values{
		"task": {task}, "input": {input.save(t)}, "output": {output},
		"hadoop.tmp.dir": {scratch}, "mapreduce.jobtracker.staging.root.dir": {filepath.Join(scratch, "staging")},
	}
	for key, value := range given {
		request.Set(key, fmt.Sprint(value))
	}
	_, err := fmt.Fprintln(requests, request.Encode())
	must(t, err)
	line, err := answers.ReadString('\n')
	must(t, err)
	answer, err := url.ParseQuery(strings.TrimSpace(line))
	must(t, err)
	if answer.Has("error") {
		t.Fatalf("Hadoop's %s: %s", task, answer.Get("error"))
	}
	return outcome{load(t, output), answer}
}

// save writes the files in a new directory.
func (f files) save(t *testing.T) string {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, content := range f {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	must(t, os.CopyFS(dir, tree))
	return dir
}

// load reads a directory, less its hidden files: markers and checksums.
func load(t *testing.T, dir string) files {
	t.Helper()
	found, tree := files{}, os.DirFS(dir)
	must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.ContainsAny(entry.Name()[:1], "._") {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		found[name] = string(content)
		return err
	}))
	return found
}

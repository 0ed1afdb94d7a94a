package mrtest

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
)

// Result is what a job wrote and counted.
type Result struct {
	// Files holds each output file but _SUCCESS, by its path in the output.
	Files map[string]string

	t        testing.TB
	counters []*mrpb.Counter
}

func readResult(t testing.TB, dir string, counted []*mrpb.Counter) (*Result, error) {
	result := &Result{Files: map[string]string{}, t: t, counters: counted}
	output := os.DirFS(dir)
	return result, fs.WalkDir(output, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "_SUCCESS" {
			return err
		}
		content, err := fs.ReadFile(output, name)
		result.Files[name] = string(content)
		return err
	})
}

// Text is the part files one after another, in the order of their paths.
func (r *Result) Text() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		if strings.HasPrefix(path.Base(name), "part-") && !strings.HasPrefix(name, "_") {
			text.WriteString(r.Files[name])
		}
	}
	return text.String()
}

// Want fails the test unless Text is this.
func (r *Result) Want(text string) {
	r.t.Helper()
	if got := r.Text(); got != text {
		r.t.Errorf("the job wrote\n%s\nand not\n%s", got, text)
	}
}

// WantFiles fails the test unless Files is this.
func (r *Result) WantFiles(files map[string]string) {
	r.t.Helper()
	if !maps.Equal(r.Files, files) {
		r.t.Errorf("the job wrote\n%q\nand not\n%q", r.Files, files)
	}
}

// Counter is a counter's total, or zero.
func (r *Result) Counter(group, name string) int64 {
	return counters.Find(r.counters, counters.Key{Group: group, Name: name})
}

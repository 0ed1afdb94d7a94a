// Package mrtest runs a job inside a unit test, from input held in memory to
// output held in memory, through the real sort, grouping and formats.
//
//	result := mrtest.Run(t, job, mrtest.Text("to be\nor not to be\n"))
//	result.Want("be\t2\nnot\t1\nor\t1\nto\t2\n")
package mrtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/local"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Option gives a run its input or settings.
type Option func(*run)

type run struct {
	t       testing.TB
	dir     string
	spec    *mrpb.JobSpec
	options local.Options
}

// Text adds an input file with this content.
func Text(content string) Option { return NamedText("", content) }

// NamedText adds an input file for the mapping with this name.
func NamedText(input, content string) Option {
	return func(r *run) { NamedFile(input, fmt.Sprint("input-", len(r.spec.Inputs)), content)(r) }
}

// File adds an input file whose name matters, to the mapper or for its codec.
func File(name, content string) Option { return NamedFile("", name, content) }

// NamedFile is File for the mapping with a name.
func NamedFile(input, name, content string) Option {
	return func(r *run) {
		r.spec.Inputs = append(r.spec.Inputs, &mrpb.Input{Name: input, Path: r.write("in", name, content)})
	}
}

// SideFile adds a file that tasks find through Context.File.
func SideFile(name, content string) Option {
	return func(r *run) {
		r.options.Files = append(r.options.Files, local.File{Name: name, Path: r.write("side", name, content)})
	}
}

// Set is -D.
func Set(key, value string) Option { return func(r *run) { r.spec.Conf[key] = value } }

// Reducers is -r.
func Reducers(count int) Option { return Set(settings.Reducers.Key, strconv.Itoa(count)) }

// Run runs a job, and ends the test if it fails.
func Run(t testing.TB, job mr.Runnable, options ...Option) *Result {
	t.Helper()
	result, err := Try(t, job, options...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Try is Run for a job that may fail. Tasks run one at a time, and only once.
func Try(t testing.TB, job mr.Runnable, options ...Option) (*Result, error) {
	t.Helper()
	r := &run{t: t, dir: t.TempDir(), options: local.Options{Workers: 1}}
	r.spec = &mrpb.JobSpec{
		Output:   filepath.Join(r.dir, "out"),
		Conf:     settings.Conf{},
		SiteConf: settings.Conf{settings.TaskTimeoutMS.Key: "0"}, // a debugger may hold a task for long
	}
	for _, option := range slices.Concat([]Option{Set(settings.MapMaxAttempts.Key, "1"), Set(settings.ReduceMaxAttempts.Key, "1")}, options) {
		option(r)
	}
	status, err := local.Run(t.Context(), mr.Compile(job), r.spec, r.options)
	if err != nil {
		return nil, err
	}
	return readResult(t, r.spec.Output, status.Counters)
}

func (r *run) write(dir, name, content string) string {
	path := filepath.Join(r.dir, dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		r.t.Fatal(err)
	}
	return path
}

// Package builtin holds the jobs that the weft command carries. They use the
// public SDK and nothing else.
package builtin

import (
	"maps"
	"slices"

	"github.com/weftmr/weft/examples/grep/grep"
	"github.com/weftmr/weft/examples/wordcount/wordcount"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/streaming"
)

// Builtin is one job.
type Builtin struct {
	Job        mr.Runnable
	Summary    string
	NeedsInput bool
}

// Check says why the job cannot be defined from these settings, without running any of it.
func (b Builtin) Check(conf map[string]string) error {
	_, err := mr.Compile(b.Job).Define(conf)
	return err
}

var builtins = map[string]Builtin{
	"wordcount":    {wordcount.Job, "count the words in text", true},
	"sort":         {sortJob, "sort lines in byte order", true},
	"grep":         {grep.Job, "keep the lines that match -D pattern=REGEXP", true},
	streaming.Name: {streaming.Job, "run any programs as --mapper, --combiner and --reducer", true},
	"teragen":      {teragenJob, "make -D " + rowsParameter + "=N records of 100 bytes", false},
	"terasort":     {terasortJob, "sort teragen's records", true},
	"teravalidate": {teravalidateJob, "check terasort's output", true},
}

// Names lists the jobs in order.
func Names() []string { return slices.Sorted(maps.Keys(builtins)) }

// Lookup finds a job by name.
func Lookup(name string) (Builtin, bool) {
	builtin, found := builtins[name]
	return builtin, found
}

package console

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/mrruntime/counters"
)

// FirstLines is how much of its output a finished job shows.
const FirstLines = 10

// Result tells how a job ended, and returns a *client.JobError unless it
// succeeded. Its output may be nil.
func (c *Console) Result(job *api.Job, output *api.Output) error {
	var story strings.Builder
	var outcome error
	if job.State == api.Succeeded {
		fmt.Fprintf(&story, "Succeeded in %s, having read %s.\n", Duration(Elapsed(job)), Count(counter(job, counters.MapInputRecords), "record"))
		if skipped := counter(job, counters.BadRecords); skipped > 0 {
			fmt.Fprintf(&story, "Skipped %s: see %s/_bad_records\n", Count(skipped, "bad record"), job.Output)
		}
		WriteCounters(&story, ownCounters(job.Counters))
	} else {
		outcome = &client.JobError{Job: job}
		verdict := map[api.State]string{api.Failed: "Failed", api.Killed: "Killed"}[job.State]
		fmt.Fprintf(&story, "%s after %s: %s", verdict, Duration(Elapsed(job)), job.Diagnostics)
	}
	c.Notef("%s", strings.TrimSuffix(story.String(), "\n"))
	// The exit code is the job's, even if nobody is reading.
	if err := c.Print(job, func(w io.Writer) { writeOutput(w, job, output) }); err != nil {
		c.Warn([]string{err.Error()})
	}
	return outcome
}

func writeOutput(w io.Writer, job *api.Job, output *api.Output) {
	if job.State != api.Succeeded {
		return
	}
	if output == nil {
		fmt.Fprintf(w, "Output is in %s\n", job.Output)
		return
	}
	fmt.Fprintf(w, "Output is in %s (%s, %s)", output.Path, Count(int64(output.Files), "file"), Bytes(output.Bytes))
	if len(output.Lines) > 0 {
		fmt.Fprint(w, ", and begins:")
	}
	fmt.Fprintln(w)
	for _, line := range output.Lines {
		fmt.Fprintln(w, line)
	}
}

// WriteCounters lists counters by group, in order.
func WriteCounters(w io.Writer, all api.Counters) {
	for _, group := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintln(w, oneLine(group))
		table := NewTable(w)
		for _, name := range slices.Sorted(maps.Keys(all[group])) {
			table.Row("", name, all[group][name])
		}
		table.Flush()
	}
}

// ownCounters are those that the job's code made.
func ownCounters(all api.Counters) api.Counters {
	own := maps.Clone(all)
	for _, group := range []string{counters.TaskGroup, counters.JobGroup, counters.InputGroup, counters.OutputGroup, counters.WeftGroup} {
		delete(own, group)
	}
	return own
}

package hadoop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/mrruntime/counters"
)

// Tools such as mrjob parse these lines, so their wording is Hadoop's.
const (
	streamJobSource = "streaming.StreamJob"
	jobSource       = "mapreduce.Job"
	commandFailed   = "Streaming Command Failed!"
)

// logger writes records as log4j does. Lines after a record's first continue it.
type logger struct{ console *console.Console }

func (l logger) print(level, source, format string, args ...any) {
	l.console.Notef("%s %s %s: %s", time.Now().Format("2006-01-02 15:04:05,000"), level, source, fmt.Sprintf(format, args...))
}

// watch is a Watcher.
func (l logger) watch(ctx context.Context, cluster *client.Client, id string) error {
	app, err := api.ParseAppID(id)
	if err != nil {
		return err
	}
	l.print("INFO", "impl.YarnClientImpl", "Submitted application %s", app)
	l.print("INFO", jobSource, "Running job: %s", id)
	var (
		progress string
		failures int64
		told     = map[string]bool{}
	)
	update := func(job *api.Job) {
		if now := fmt.Sprintf(" map %d%% reduce %d%%", int(100*job.MapProgress), int(100*job.ReduceProgress)); now != progress {
			progress = now
			l.print("INFO", jobSource, "%s", progress)
		}
		own := job.Counters[counters.JobGroup]
		if now := own[counters.FailedMaps.Name] + own[counters.FailedReduces.Name]; now > failures {
			failures = l.printFailures(ctx, cluster, id, told)
		}
	}
	job, err := cluster.Watch(ctx, id, update)
	if job == nil || !job.State.Finished() {
		return err
	}
	if update(job); job.State == api.Succeeded {
		l.print("INFO", jobSource, "Job %s completed successfully", id)
	} else {
		l.print("INFO", jobSource, "Job %s failed with state %s due to: %s", id, job.State, strings.TrimSpace(job.Diagnostics))
	}
	l.print("INFO", jobSource, "%s", formatCounters(job.Counters))
	return err
}

// printFailures tells of the failed attempts that are not yet in told, and returns how many now are.
func (l logger) printFailures(ctx context.Context, cluster *client.Client, id string, told map[string]bool) int64 {
	for task, err := range cluster.Tasks(ctx, id, "") {
		if err != nil {
			l.print("WARN", jobSource, "Cannot list the failed attempts: %v", err)
		}
		for _, attempt := range task.Attempts {
			if attempt.State == api.Failed && attempt.Failure != nil && !told[attempt.ID] {
				told[attempt.ID] = true
				l.print("INFO", jobSource, "Task Id : %s, Status : FAILED\nError: %s",
					attempt.ID, strings.TrimSpace(attempt.Failure.Message+"\n"+attempt.Failure.Detail))
			}
		}
	}
	return int64(len(told))
}

var groupTitles = map[string]string{
	counters.TaskGroup:   "Map-Reduce Framework",
	counters.JobGroup:    "Job Counters ",
	counters.InputGroup:  "File Input Format Counters ",
	counters.OutputGroup: "File Output Format Counters ",
}

// counterTitles has those that are not the counter's name as a sentence.
var counterTitles = map[counters.Key]string{
	counters.SpilledRecords:      "Spilled Records",
	counters.ShuffledMaps:        "Shuffled Maps ",
	counters.FailedShuffle:       "Failed Shuffles",
	counters.CPUMilliseconds:     "CPU time spent (ms)",
	counters.PhysicalMemoryBytes: "Physical memory (bytes) snapshot",
	counters.BytesRead:           "Bytes Read",
	counters.BytesWritten:        "Bytes Written",
	counters.LaunchedMaps:        "Launched map tasks",
	counters.LaunchedReduces:     "Launched reduce tasks",
	counters.FailedMaps:          "Failed map tasks",
	counters.FailedReduces:       "Failed reduce tasks",
	counters.KilledMaps:          "Killed map tasks",
	counters.KilledReduces:       "Killed reduce tasks",
	counters.MillisMaps:          "Total time spent by all map tasks (ms)",
	counters.MillisReduces:       "Total time spent by all reduce tasks (ms)",
}

func formatCounters(all api.Counters) string {
	var lines strings.Builder
	count := 0
	for _, group := range slices.Sorted(maps.Keys(all)) {
		title, isFramework := groupTitles[group]
		fmt.Fprintf(&lines, "\n\t%s", cmp.Or(title, group))
		for _, name := range slices.Sorted(maps.Keys(all[group])) {
			title := name
			if isFramework && name != "" {
				sentence := name[:1] + strings.ToLower(strings.ReplaceAll(name[1:], "_", " "))
				title = cmp.Or(counterTitles[counters.Key{Group: group, Name: name}], sentence)
			}
			fmt.Fprintf(&lines, "\n\t\t%s=%d", title, all[group][name])
			count++
		}
	}
	return fmt.Sprintf("Counters: %d%s", count, &lines)
}

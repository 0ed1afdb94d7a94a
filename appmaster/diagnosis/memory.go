package diagnosis

import (
	"fmt"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// nearLimit leaves little beyond what the task host takes of the same container.
	nearLimit = 0.85
	// A map that spills once has written its output as it stands.
	excessSpills     = 3
	minSpilledRecord = 100_000
)

var memoryKeys = map[mrpb.TaskType]string{mrpb.TaskType_MAP: settings.MapMemoryMB.Key, mrpb.TaskType_REDUCE: settings.ReduceMemoryMB.Key}

func ranOutOfMemory(run journal.Run) bool {
	return run.State() == mrpb.AttemptReport_OUT_OF_MEMORY ||
		run.State() == mrpb.AttemptReport_FAILED && strings.HasPrefix(run.Failure().GetMessage(), "it ran out of memory")
}

func (e *exam) memory() {
	for _, stage := range e.stages {
		var killed, near []journal.Run
		for _, run := range stage.Runs {
			if ranOutOfMemory(run) {
				killed, e.explained[run.Id] = append(killed, run), true
			} else if run.State() == mrpb.AttemptReport_SUCCEEDED && fullness(run) >= nearLimit {
				near = append(near, run)
			}
		}
		if len(killed) > 0 {
			e.outOfMemory(killed)
		} else if len(near) > 0 {
			e.nearlyOutOfMemory(near)
		}
	}
}

func fullness(run journal.Run) float64 {
	return float64(run.NeededBytes()) / float64(max(run.MemoryMb, 1)<<20)
}

func (e *exam) outOfMemory(killed []journal.Run) {
	worst := killed[0]
	for _, run := range killed {
		if e.isFatal(run) || !e.isFatal(worst) && run.MemoryMb > worst.MemoryMb {
			worst = run
		}
	}
	finding := api.Finding{
		Kind: api.MemoryFinding, Fatal: e.isFatal(worst), Attempt: worst.Id,
		Title: fmt.Sprintf("%s ran out of memory with %d MB", capitalize(name(worst)), worst.MemoryMb),
		Evidence: []string{
			fmt.Sprintf("Passing the container's limit ended %s.", console.Count(int64(len(killed)), "attempt")),
		},
	}
	if at := worst.Failure().GetPosition(); at.GetPath() != "" {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("It was reading %s, at or after offset %d.", at.Path, at.Offset))
	}
	enough := 2 * worst.MemoryMb
	if winner, won := worst.Winner(); won {
		enough = max(winner.MemoryMb, enough)
		finding.Evidence = append(finding.Evidence,
			fmt.Sprintf("The task then succeeded with %d MB, of which it used %s.", winner.MemoryMb, console.Bytes(winner.NeededBytes())))
	}
	finding.Advice = moreMemory(worst, enough)
	e.find(finding)
}

func (e *exam) nearlyOutOfMemory(near []journal.Run) {
	worst := near[0]
	for _, run := range near {
		if fullness(run) > fullness(worst) {
			worst = run
		}
	}
	e.find(api.Finding{
		Kind: api.MemoryFinding, Attempt: worst.Id,
		Title: capitalize(name(worst)) + " came close to its memory limit",
		Evidence: []string{
			fmt.Sprintf("It needed %s, which is %s of its %d MB.", console.Bytes(worst.NeededBytes()), console.Percent(fullness(worst)), worst.MemoryMb),
			fmt.Sprintf("%s passed %s. With a little more data, they would be killed and run again.",
				console.Count(int64(len(near)), "attempt"), console.Percent(nearLimit)),
		},
		Advice: moreMemory(worst, worst.MemoryMb*3/2),
	})
}

func moreMemory(run journal.Run, megabytes int64) string {
	return fmt.Sprintf("Set `-D %s=%d`, or have the %s keep less in memory.", memoryKeys[run.Type], megabytes, nouns[run.Type])
}

func (e *exam) spills(stage journal.Stage) {
	if stage.Type != mrpb.TaskType_MAP {
		return
	}
	var worst journal.Run
	var maps, spills, most, records int64
	for _, run := range stage.Runs {
		if run.State() != mrpb.AttemptReport_SUCCEEDED {
			continue
		}
		own := run.Count(counters.Spills)
		maps, spills = maps+1, spills+own
		if own > 1 {
			records += run.Count(counters.SpilledRecords)
		}
		if own > most {
			worst, most = run, own
		}
	}
	if records < minSpilledRecord || spills < excessSpills*maps {
		return
	}
	advice := fmt.Sprintf("Cut the input finer with `-D mapreduce.input.fileinputformat.split.maxsize=%d`, or raise `%s`. A combiner would leave less to sort.",
		max(worst.InputBytes()/most, 1), settings.MapMemoryMB.Key)
	if settings.SortMB.Get(stage.Plan.Conf) != settings.Automatic {
		advice = fmt.Sprintf("`%s` is %d. Leave it out, and the buffer takes all that the container can spare.",
			settings.SortMB.Key, settings.SortMB.Get(stage.Plan.Conf))
	}
	e.find(api.Finding{
		Kind: api.SpillsFinding, Attempt: worst.Id, Advice: advice,
		Title: "Map output" + ofStep(stage.Plan) + " overflows the sort buffer",
		Evidence: []string{
			fmt.Sprintf("%s made %s, where one each is the least. %s made %d.",
				console.Count(maps, "map"), console.Count(spills, "spill"), capitalize(name(worst)), most),
			"Every record of such a map is written, read back and written again: " + console.Count(records, "write") + " in all.",
		},
	})
}

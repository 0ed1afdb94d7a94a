package diagnosis

import (
	"fmt"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
)

const (
	skewRatio = 3
	// Uneven input matters once it is this much, or costs this long.
	minSkewBytes   = 64 << 20
	minSkewRecords = 100_000
	minSkewTime    = 5 * time.Second
	// loneReducerBytes is more than one reducer should be left with.
	loneReducerBytes = 2 << 30
)

func (e *exam) skew(stage journal.Stage) {
	var largest journal.Run
	var sizes []int64
	var most, total int64
	for _, run := range stage.Runs {
		// A reducer's size is known once it has copied everything.
		if !run.Stands() || run.Type == mrpb.TaskType_REDUCE && run.Progress() < program.Copying.To {
			continue
		}
		size := run.InputBytes()
		if sizes, total = append(sizes, size), total+size; size > most {
			largest, most = run, size
		}
	}
	if stage.Type == mrpb.TaskType_REDUCE && stage.Tasks == 1 && most >= loneReducerBytes {
		e.find(api.Finding{
			Kind: api.SkewFinding, Attempt: largest.Id, Title: "One reducer" + ofStep(stage.Plan) + " does all the work",
			Evidence: []string{"It gets " + console.Bytes(most) + ", and runs on one core."},
			Advice:   "Unless the job needs to see every key in one place, run it with `-r auto`.",
		})
	}
	if len(sizes) < max(2, stage.Tasks/2) || most == 0 {
		return
	}
	typical, took := median(sizes), e.worked(stage, largest)
	matters := most-typical >= minSkewBytes || took >= minSkewTime || largest.Count(counters.ReduceInputRecords) >= minSkewRecords
	if most < skewRatio*typical || !matters || stage.Type == mrpb.TaskType_MAP && (took < minSkewTime || most < minSkewBytes/16) {
		return
	}
	e.explained[largest.Id] = true
	finding := api.Finding{
		Kind: api.SkewFinding, Attempt: largest.Id,
		Title: fmt.Sprintf("%s gets %s of the data", capitalize(name(largest)), console.Percent(float64(most)/float64(total))),
		Evidence: []string{fmt.Sprintf("It gets %s, and the median of %s gets %s.",
			console.Bytes(most), console.Count(int64(len(sizes)), nouns[stage.Type]), console.Bytes(typical))},
	}
	if stage.Type == mrpb.TaskType_MAP {
		finding.Evidence = append(finding.Evidence, "It reads "+stage.Plan.Splits[largest.Task].Ranges[0].Path+".")
		finding.Advice = "A compressed file cannot be split. Store it as several files, or uncompressed."
	} else {
		finding.Keys, finding.Advice = keysAndAdvice(largest)
	}
	e.find(finding)
}

func keysAndAdvice(reducer journal.Run) (keys []api.HeavyKey, advice string) {
	records := reducer.Count(counters.ReduceInputRecords)
	for _, key := range reducer.HeavyKeys() {
		keys = append(keys, api.HeavyKey{Key: key.Key, Records: key.Records, Share: float64(key.Records) / float64(max(records, key.Records))})
	}
	if len(keys) > 0 && keys[0].Share >= 1.0/skewRatio {
		return keys, "One key cannot be shared among reducers, so more of them will not help. " +
			"Add a combiner, drop the key if it is a placeholder, or give it a random suffix and merge the parts in a second step."
	}
	return keys, "No one key has been seen to dominate. Check that the partitioner spreads the keys, or use more reducers (`-r`)."
}

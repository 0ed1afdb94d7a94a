package task

import (
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/shuffle"
)

// A reducer's progress is in thirds, one for each of these phases.
var thirdsBefore = map[string]float64{"copy": 0, "merge": 1, "reduce": 2}

func (a *Attempt) runReduce(step *Step, umbilical program.Umbilical) (digest uint64, err error) {
	advance := func(phase string, fraction float64) { a.setPhase(phase, (thirdsBefore[phase]+fraction)/3) }
	in, err := shuffle.Gather(a, shuffle.Options{
		Site:           a.Spec.Site,
		Partition:      int(a.Spec.Task),
		Maps:           int(a.Spec.Maps),
		Umbilical:      umbilical,
		ParallelCopies: settings.ParallelCopies.Get(a.Conf),
		Sort:           a.sortOptions(step),
		Progress:       advance,
	})
	if err != nil {
		return 0, err
	}
	defer in.Close()

	groups := &Groups{in: in.Records, sameGroup: step.Keys.sameGroup(a), attempt: a}
	groups.Count, groups.Records = a.Tally(counters.ReduceInputGroups), a.Tally(counters.ReduceInputRecords)
	a.onCheckpoint = func() bool {
		advance("reduce", in.Records.Fraction())
		return true
	}
	a.checkpoint()
	err = step.Code.Reduce(a, groups)
	a.onCheckpoint = nil
	// Input that ended early explains whatever the reducer made of it.
	if broken := in.Records.Err(); broken != nil {
		err = broken
	}
	return in.Digest, err
}

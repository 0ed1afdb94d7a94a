package task

import (
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/shuffle"
)

// gathering holds the phases that shuffle.Gather reports, by name.
var gathering = map[string]program.Phase{program.Copying.Name: program.Copying, program.Merging.Name: program.Merging}

func (a *Attempt) runReduce(step *Step, umbilical program.Umbilical) (digest uint64, err error) {
	in, err := shuffle.Gather(a, shuffle.Options{
		Site:           a.Spec.Site,
		Partition:      int(a.Spec.Task),
		Maps:           int(a.Spec.Maps),
		Umbilical:      umbilical,
		ParallelCopies: settings.ParallelCopies.Get(a.Conf),
		Sort:           a.sortOptions(step),
		Progress:       func(phase string, fraction float64) { a.setPhase(gathering[phase], fraction) },
	})
	if err != nil {
		return 0, err
	}
	defer in.Close()

	groups := &Groups{in: in.Records, sameGroup: step.Keys.sameGroup(a), attempt: a, heavy: heavyGroups{floor: minHeavyRecords}}
	groups.Count, groups.Records = a.Tally(counters.ReduceInputGroups), a.Tally(counters.ReduceInputRecords)
	a.onCheckpoint = func() bool {
		a.setPhase(program.Reducing, in.Records.Fraction())
		a.noteHeavyKeys(groups.heaviest(step.Keys))
		return true
	}
	a.checkpoint()
	err = step.Code.Reduce(a, groups)
	a.onCheckpoint = nil
	a.noteHeavyKeys(groups.heaviest(step.Keys))
	// Input that ended early explains whatever the reducer made of it.
	if broken := in.Records.Err(); broken != nil {
		err = broken
	}
	return in.Digest, err
}

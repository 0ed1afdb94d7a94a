package task

import (
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/sorter"
)

// reservedBytes is for the program's text and stacks, and for the task host
// and shim that share its container.
const reservedBytes = 64 << 20

// budget divides an attempt's memory, in bytes.
type budget struct {
	// sort is mapped outside Go's heap, and only as records need it.
	sort int64
	// heap is left for the job's code, and for reading and writing files.
	heap int64
}

func (a *Attempt) memory() budget {
	usable := max(a.Spec.MemoryMb<<20-reservedBytes, 32<<20)
	sort := usable * 2 / 3
	if megabytes := settings.SortMB.Get(a.Conf); megabytes != settings.Automatic {
		sort = min(int64(megabytes)<<20, usable*4/5)
	}
	if a.Spec.Reducers == 0 {
		return budget{sort: sort, heap: usable}
	}
	return budget{sort: sort, heap: usable - sort}
}

func (a *Attempt) sortOptions(step *Step) sorter.Options {
	return sorter.Options{
		Partitions:       int(a.Spec.Reducers),
		Memory:           int(a.memory().sort),
		SpillPercent:     settings.SpillPercent.Get(a.Conf),
		MergeFactor:      settings.MergeFactor.Get(a.Conf),
		CombineMinSpills: settings.CombineMinSpills.Get(a.Conf),
		Compress:         settings.CompressMapOutput.Get(a.Conf),
		Order:            step.Keys.Order(a),
		Combine:          step.Code.Combiner(a, step.Keys),
		Dir:              a.Spec.Site.TempDir,
		Counters:         &a.Counters,
	}
}

// SideMemory is the size of a buffer that holds records beside the main sort.
func (a *Attempt) SideMemory() int { return int(min(a.memory().sort/16, 64<<20)) }

package program

import "github.com/weftmr/weft/api/mrpb"

// Phase is the part of an attempt in which its progress runs from From to To.
type Phase struct {
	Name     string
	From, To float64
}

// The phases divide an attempt's progress as Hadoop's do.
var (
	MappingOnly = Phase{"map", 0, 1}
	Mapping     = Phase{"map", 0, 2.0 / 3}
	Sorting     = Phase{"sort", 2.0 / 3, 1}
	Copying     = Phase{"copy", 0, 1.0 / 3}
	Merging     = Phase{"merge", 1.0 / 3, 2.0 / 3}
	Reducing    = Phase{"reduce", 2.0 / 3, 1}
)

// Phases lists what tasks of one type go through in a step with this many reducers.
func Phases(kind mrpb.TaskType, reducers int32) []Phase {
	switch {
	case kind == mrpb.TaskType_MAP && reducers == 0:
		return []Phase{MappingOnly}
	case kind == mrpb.TaskType_MAP:
		return []Phase{Mapping, Sorting}
	case reducers == 0:
		return nil
	}
	return []Phase{Copying, Merging, Reducing}
}

// Overall is the progress of an attempt that has done this much of the phase.
func (p Phase) Overall(done float64) float64 { return p.From + done*(p.To-p.From) }

// Done is the reverse of Overall, for an attempt in any phase.
func (p Phase) Done(overall float64) float64 {
	return min(max((overall-p.From)/(p.To-p.From), 0), 1)
}

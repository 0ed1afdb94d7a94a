package task

import (
	"bytes"
	"math"

	"github.com/weftmr/weft/mrruntime/sorter"
)

// Groups reads sorted records a group at a time.
type Groups struct {
	// Count and Records count the groups and records handed out.
	Count, Records *Tally

	in *sorter.Merger
	// sameGroup is nil if only identical keys share a group.
	sameGroup func(first, key []byte) bool
	// attempt is nil in a combiner, which does not run on the attempt's goroutine.
	attempt *Attempt
	first   []byte
	at      place
	// before counts the records before this group's first.
	before int64
	heavy  heavyGroups
}

// place is where the Merger stands.
type place uint8

const (
	beforeStart place = iota
	// onFirst is on a group's first record, which Next has yet to hand out.
	onFirst
	inGroup
	// pastGroup is on the first record of the next group.
	pastGroup
	atEnd
)

// IdenticalKeys groups records for a combiner. Keys that merely compare equal
// stay apart, so that the reducer still sees each of them.
func IdenticalKeys(in *sorter.Merger) *Groups {
	return &Groups{in: in, Count: new(Tally), Records: new(Tally), heavy: heavyGroups{floor: math.MaxInt64}}
}

// NextGroup passes over what is left of the group, and starts the next.
func (g *Groups) NextGroup() bool {
	if g.at == beforeStart && !g.in.Next() {
		g.at = atEnd
	}
	for g.at != pastGroup && g.Next() {
	}
	if g.at == atEnd {
		return false
	}
	if size := g.Records.N - g.before; size > g.heavy.floor {
		g.heavy.add(g.first, size)
	}
	g.before = g.Records.N
	g.first = append(g.first[:0], g.in.Key()...)
	g.at = onFirst
	g.Count.N++
	return true
}

// Next moves to the group's next record.
func (g *Groups) Next() bool {
	switch g.at {
	case onFirst:
		g.at = inGroup
	case inGroup:
		if (g.attempt != nil && !g.attempt.Continue()) || !g.in.Next() {
			g.at = atEnd
			return false
		}
		if !g.belongs(g.in.Key()) {
			g.at = pastGroup
			return false
		}
	default:
		return false
	}
	g.Records.N++
	return true
}

func (g *Groups) belongs(key []byte) bool {
	if g.sameGroup == nil {
		return bytes.Equal(g.first, key)
	}
	return g.sameGroup(g.first, key)
}

// First is the group's first key, valid until NextGroup.
func (g *Groups) First() []byte { return g.first }

// Key is the record's own key, valid until Next.
func (g *Groups) Key() []byte { return g.in.Key() }

// Value is valid until Next.
func (g *Groups) Value() []byte { return g.in.Value() }

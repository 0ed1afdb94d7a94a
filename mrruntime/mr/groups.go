package mr

import (
	"bytes"

	"github.com/weftmr/weft/mrruntime/codec"
	"github.com/weftmr/weft/mrruntime/task"
)

// groups decodes a task.Groups.
type groups[K, V any] struct {
	*task.Groups
	ctx        *Context
	keyCoder   *codec.Coder[K]
	valueCoder *codec.Coder[V]
	// fold, if set, merges the values of identical keys into one.
	fold func(V, V) V
	// ahead is set while folding has moved on to a record not yet handed out.
	ahead bool
	// The record being folded. It is copied, since the input moves on.
	heldKey, heldValue []byte
}

func (g *groups[K, V]) next() bool {
	g.ctx.endGroup()
	g.ahead = false
	return g.NextGroup()
}

func (g *groups[K, V]) first() K { return g.keyCoder.Decode(g.First()) }

func (g *groups[K, V]) values(yield func(V) bool) {
	if g.fold != nil {
		for g.hold() && yield(g.folded()) {
		}
		return
	}
	for g.Next() && yield(g.valueCoder.Decode(g.Value())) {
	}
}

func (g *groups[K, V]) pairs(yield func(K, V) bool) {
	if g.fold != nil {
		for g.hold() && yield(g.keyCoder.Decode(g.heldKey), g.folded()) {
		}
		return
	}
	for g.Next() && yield(g.keyCoder.Decode(g.Key()), g.valueCoder.Decode(g.Value())) {
	}
}

// hold takes the group's next record as the start of a fold.
func (g *groups[K, V]) hold() bool {
	if !g.ahead && !g.Next() {
		return false
	}
	g.heldKey = append(g.heldKey[:0], g.Key()...)
	g.heldValue = append(g.heldValue[:0], g.Value()...)
	return true
}

// repeats moves to the next record, and reports whether it has the held key.
func (g *groups[K, V]) repeats() bool {
	g.ahead = g.Next()
	return g.ahead && bytes.Equal(g.Key(), g.heldKey)
}

// folded folds into the held value those that follow it under the same key.
func (g *groups[K, V]) folded() V {
	total := g.valueCoder.Keep(g.heldValue)
	for g.repeats() {
		total = g.fold(total, g.valueCoder.Keep(g.Value()))
	}
	return total
}

package mr

import (
	"bytes"
	"fmt"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/sorter"
	"github.com/weftmr/weft/mrruntime/task"
)

func (j Job[K, V]) combines() bool { return j.combine != nil || j.combineAll != nil || j.fold != nil }

func (s *step[K, V]) Combiner(a *task.Attempt, order sorter.Order) func(*sorter.Merger, func(key, value []byte)) error {
	if !s.combines() {
		return nil
	}
	return func(in *sorter.Merger, write func(key, value []byte)) error {
		ctx := newContext(a)
		ctx.combining = true
		defer ctx.endGroup()
		g := s.newGroups(ctx, task.IdenticalKeys(in))
		var written int64
		defer func() {
			a.Counters.Get(counters.CombineInputRecords).Add(g.Records.N)
			a.Counters.Get(counters.CombineOutputRecords).Add(written)
		}()
		if s.combineAll != nil {
			return s.combineAndSort(ctx, g, order, func(key, value []byte) bool {
				written++
				write(key, value)
				return true
			})
		}
		writeValue := func(value V) {
			written++
			write(g.First(), g.valueCoder.Encode(value))
		}
		if s.combine == nil {
			for g.next() && g.hold() {
				writeValue(g.folded())
			}
			return nil
		}
		return Reduce(s.combine).run(ctx, g, func(key K, value V) {
			// Output under another key would be out of order, and perhaps in the wrong partition.
			if !bytes.Equal(g.keyCoder.Encode(key), g.First()) {
				a.Fail(Permanent(fmt.Errorf("the combiner changed the key %.200q to %.200q; only a reducer may change keys",
					display(g.first()), display(key))))
			}
			writeValue(value)
		})
	}
}

func (s *step[K, V]) combineAndSort(ctx *Context, g *groups[K, V], order sorter.Order, write func(key, value []byte) bool) error {
	sorted, err := ctx.attempt.NewSideSort(order)
	if err != nil {
		return err
	}
	defer sorted.Close()
	err = ReduceAll(s.combineAll).run(ctx, g, func(key K, value V) {
		if err := sorted.Add(g.keyCoder.Encode(key), g.valueCoder.Encode(value)); err != nil {
			ctx.attempt.Fail(err)
		}
	})
	if err != nil {
		return err
	}
	return sorted.Drain(write)
}

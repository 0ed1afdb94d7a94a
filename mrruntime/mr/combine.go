package mr

import (
	"bytes"
	"fmt"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/sorter"
	"github.com/weftmr/weft/mrruntime/task"
)

func (j Job[K, V]) combines() bool { return j.combine != nil || j.combineAll != nil || j.fold != nil }

func (s *step[K, V]) Combiner(a *task.Attempt, keys task.Keys) sorter.Combiner {
	reducing := a.Spec.Type == mrpb.TaskType_REDUCE
	// A reducer does not know its range, so it could not check CombineAll's keys.
	if !s.combines() || reducing && s.totalOrder && s.combineAll != nil {
		return nil
	}
	return func(partition int, in *sorter.Merger, write func(key, value []byte)) error {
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
			if reducing {
				partition = int(a.Spec.Task)
			}
			return s.combineAndSort(ctx, g, keys, partition, func(key, value []byte) bool {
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

// combineAndSort lets the combiner change keys, as long as they stay in their partition.
func (s *step[K, V]) combineAndSort(ctx *Context, g *groups[K, V], keys task.Keys, partition int, write func(key, value []byte) bool) error {
	a := ctx.attempt
	reducers, byKey := int(a.Spec.Reducers), keys.Partitioner(a)
	sorted, err := a.NewSideSort(keys.Order(a))
	if err != nil {
		return err
	}
	defer sorted.Close()
	err = ReduceAll(s.combineAll).run(ctx, g, func(key K, value V) {
		k := g.keyCoder.Encode(key)
		var belongs int
		if s.partition != nil && reducers > 1 {
			belongs = s.partition(key, value, reducers)
		} else {
			belongs = byKey(k)
		}
		if belongs != partition {
			a.Fail(Permanent(fmt.Errorf("the combiner changed a key: from the records for reducer %d it made the key %.200q, which belongs to reducer %d",
				partition, display(key), belongs)))
		} else if err := sorted.Add(k, g.valueCoder.Encode(value)); err != nil {
			a.Fail(err)
		}
	})
	if err != nil {
		return err
	}
	return sorted.Drain(write)
}

package mr

import (
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/sorter"
	"github.com/weftmr/weft/mrruntime/task"
)

// mapTo returns the step's mappers, emitting to emit.
func (s *step[K, V]) mapTo(ctx *Context, emit Emit[K, V], flush func() error) task.Mapper {
	ctx.inputRecords = ctx.attempt.Tally(counters.MapInputRecords)
	return task.Mapper{Flush: flush, Map: func(input string, source *format.Source) error {
		i := slices.IndexFunc(s.mappers, func(m mapper[K, V]) bool { return m.name == input })
		if i < 0 {
			return Permanent(fmt.Errorf("the job %s has no input named %q", s.name, input))
		}
		defer ctx.endGroup()
		return s.mappers[i].run(ctx, source, emit)
	}}
}

func (s *step[K, V]) MapToOutput(a *task.Attempt) task.Mapper {
	ctx := newContext(a)
	return s.mapTo(ctx, s.sink.bypass(ctx), nil)
}

func (s *step[K, V]) MapToKeys(a *task.Attempt, sample func(key []byte)) task.Mapper {
	keys := s.keys.NewCoder(a.Fail)
	return s.mapTo(newContext(a), func(key K, _ V) { sample(keys.Encode(key)) }, nil)
}

func (s *step[K, V]) MapToText(a *task.Attempt, w io.Writer) task.Mapper {
	// Unbuffered, so that the records before a crash are seen.
	return s.mapTo(newContext(a), func(key K, value V) {
		var fields []byte
		for _, field := range []any{key, value} {
			if _, none := field.(None); !none {
				fields = append(append(fields, display(field)...), '\t')
			}
		}
		if _, err := fmt.Fprintf(w, "%s\n", fields[:max(len(fields)-1, 0)]); err != nil {
			a.Fail(err)
		}
	}, nil)
}

// display shows a value of any type to a person.
func display(value any) []byte {
	if text, ok := value.([]byte); ok {
		return text
	}
	return fmt.Appendf(nil, "%+v", value)
}

func (s *step[K, V]) MapToShuffle(a *task.Attempt, shuffle *task.Shuffle) task.Mapper {
	var (
		keys, values  = s.keys.NewCoder(a.Fail), s.values.NewCoder(a.Fail)
		records, size = a.Tally(counters.MapOutputRecords), a.Tally(counters.MapOutputBytes)
		reducers      = int(a.Spec.Reducers)
		custom        = s.partition != nil && reducers > 1
	)
	// A custom partitioner may look at values, so it must see them before any fold.
	if s.fold != nil && sorter.CanFold[V]() && !custom {
		return s.mapToFolder(a, shuffle, records, size)
	}
	return s.mapTo(newContext(a), func(key K, value V) {
		if !a.Continue() {
			return
		}
		k, v := keys.Encode(key), values.Encode(value)
		records.N++
		size.N += int64(len(k) + len(v))
		var partition int
		if !custom {
			partition = shuffle.Partition(k)
		} else if partition = s.partition(key, value, reducers); partition < 0 || partition >= reducers {
			a.Fail(Permanent(fmt.Errorf("the partitioner sent the key %.200q to partition %d, but they go from 0 to %d",
				display(key), partition, reducers-1)))
			return
		}
		if err := shuffle.Add(partition, k, v); err != nil {
			a.Fail(err)
		}
	}, nil)
}

// mapToFolder folds in a hash table ahead of the sort. Its emit is the hottest
// code in an aggregation, so values are neither encoded nor measured there.
func (s *step[K, V]) mapToFolder(a *task.Attempt, shuffle *task.Shuffle, records, size *task.Tally) task.Mapper {
	keys, values := s.keys.NewCoder(a.Fail), s.values.NewCoder(a.Fail)
	flushed := a.Tally(counters.CombineOutputRecords)
	folder := sorter.NewFolder(shuffle.TakeHalf(), s.fold, func(key []byte, value V) error {
		flushed.N++
		return shuffle.Add(shuffle.Partition(key), key, values.Encode(value))
	})
	a.Defer(folder.Close)
	emit := func(key K, value V) {
		if !a.Continue() {
			return
		}
		k := keys.Encode(key)
		records.N++
		size.N += int64(len(k)) + int64(unsafe.Sizeof(value))
		if err := folder.Add(k, value); err != nil {
			a.Fail(err)
		}
	}
	return s.mapTo(newContext(a), emit, func() error {
		a.Counters.Get(counters.CombineInputRecords).Add(records.N)
		return folder.Flush()
	})
}

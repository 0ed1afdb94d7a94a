package mr

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/weftmr/weft/mrruntime/format"
)

// Source is where a job's keys and values come from: a Mapping, or Inputs.
type Source[K, V any] interface {
	mappers(previous *handoff) ([]mapper[K, V], error)
}

// mapper is a Mapping with the types of its input hidden.
type mapper[K, V any] struct {
	name   string
	format any
	run    func(*Context, *format.Source, Emit[K, V]) error
}

// Mapping reads records of types KI and VI, and emits ones of types K and V.
//
// Without From it reads lines, keyed by their offset as an int64, into a string
// or []byte. In a pipeline it reads the records of the step before.
type Mapping[KI, VI, K, V any] struct {
	name  string
	input format.Input[KI, VI]
	run   func(*Context, iter.Seq2[KI, VI], Emit[K, V]) error
}

// Map calls a function for each record.
func Map[KI, VI, K, V any](each func(ctx *Context, key KI, value VI, emit Emit[K, V]) error) Mapping[KI, VI, K, V] {
	return MapAll(func(ctx *Context, records iter.Seq2[KI, VI], emit Emit[K, V]) error {
		for key, value := range records {
			if err := each(ctx, key, value, emit); err != nil {
				return err
			}
		}
		return nil
	})
}

// MapAll calls a function once for each file of a split, and leaves the loop to
// it. The records can be ranged over once.
func MapAll[KI, VI, K, V any](run func(ctx *Context, records iter.Seq2[KI, VI], emit Emit[K, V]) error) Mapping[KI, VI, K, V] {
	return Mapping[KI, VI, K, V]{run: run}
}

// Mapper is a mapper with state.
type Mapper[KI, VI, K, V any] interface {
	Map(ctx *Context, key KI, value VI, emit Emit[K, V]) error
	Cleaner[K, V]
}

// Cleaner is the end of a Mapper or Reducer.
type Cleaner[K, V any] interface {
	// Cleanup is called once after the last record, even after an error or a panic.
	Cleanup(ctx *Context, emit Emit[K, V]) error
}

// MapWith calls setup to make a Mapper for each file of a split.
func MapWith[M Mapper[KI, VI, K, V], KI, VI, K, V any](setup func(*Context) (M, error)) Mapping[KI, VI, K, V] {
	return MapAll(func(ctx *Context, records iter.Seq2[KI, VI], emit Emit[K, V]) error {
		return withInstance(ctx, setup, emit, func(m M) error { return Map(m.Map).run(ctx, records, emit) })
	})
}

func withInstance[T Cleaner[K, V], K, V any](ctx *Context, setup func(*Context) (T, error), emit Emit[K, V], use func(T) error) (err error) {
	instance, err := setup(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, instance.Cleanup(ctx, emit)) }()
	return use(instance)
}

// Read is the identity mapper: it emits an input's records as they are. In a
// pipeline, a nil input is the step before.
func Read[K, V any](input format.Input[K, V]) Mapping[K, V, K, V] {
	return MapAll(func(_ *Context, records iter.Seq2[K, V], emit Emit[K, V]) error {
		for key, value := range records {
			emit(key, value)
		}
		return nil
	}).From(input)
}

// From sets the input's format.
func (m Mapping[KI, VI, K, V]) From(input format.Input[KI, VI]) Mapping[KI, VI, K, V] {
	m.input = input
	return m
}

// Named makes the mapping read the paths given as -I NAME=PATH, not those given as -i PATH.
func (m Mapping[KI, VI, K, V]) Named(name string) Mapping[KI, VI, K, V] {
	m.name = name
	return m
}

func (m Mapping[KI, VI, K, V]) mappers(previous *handoff) ([]mapper[K, V], error) {
	input, err := m.chooseInput(previous)
	return []mapper[K, V]{{m.name, input, func(ctx *Context, source *format.Source, emit Emit[K, V]) error {
		return m.run(ctx, readOnce(ctx, input, source), emit)
	}}}, err
}

func (m Mapping[KI, VI, K, V]) chooseInput(previous *handoff) (format.Input[KI, VI], error) {
	switch {
	case previous != nil && (m.input != nil || m.name != ""):
		return nil, fmt.Errorf("it reads the step %s, so it can have neither From nor Named", previous.step)
	case previous != nil:
		return handoffInput[KI, VI](previous)
	case m.input != nil:
		return m.input, nil
	}
	for _, lines := range []any{format.Lines, format.LineBytes} {
		if input, ok := lines.(format.Input[KI, VI]); ok {
			return input, nil
		}
	}
	return nil, fmt.Errorf("its mapper takes (%s, %s), but lines are (int64, string) or (int64, []byte); name a format with From",
		reflect.TypeFor[KI](), reflect.TypeFor[VI]())
}

func readOnce[K, V any](ctx *Context, input format.Input[K, V], source *format.Source) iter.Seq2[K, V] {
	attempt, count, read := ctx.attempt, ctx.inputRecords, false
	return func(yield func(K, V) bool) {
		if read {
			attempt.Fail(Permanent(errors.New("a mapper's records can be ranged over only once")))
			return
		}
		read = true
		err := input.Read(source, func(key K, value V) bool {
			if !attempt.Continue() {
				return false
			}
			count.N++
			return yield(key, value)
		})
		if err != nil {
			attempt.Fail(err)
		}
	}
}

// Inputs joins mappings that read different inputs, each with its own Named.
func Inputs[K, V any](sources ...Source[K, V]) Source[K, V] {
	return inputs[K, V](slices.Clone(sources))
}

type inputs[K, V any] []Source[K, V]

func (in inputs[K, V]) mappers(previous *handoff) ([]mapper[K, V], error) {
	var all []mapper[K, V]
	for _, source := range in {
		mappers, err := source.mappers(previous)
		if err != nil {
			return nil, err
		}
		for _, m := range mappers {
			if slices.ContainsFunc(all, func(other mapper[K, V]) bool { return other.name == m.name }) {
				return nil, fmt.Errorf("two of its inputs are named %q; tell them apart with Named", m.name)
			}
			all = append(all, m)
		}
	}
	return all, nil
}

package mr

import (
	"iter"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/task"
)

// Sink is where a job's keys and values go: a Reduction.
type Sink[K, V any] interface {
	// reduce reduces the groups into the attempt's output.
	reduce(*Context, *groups[K, V]) error
	// bypass is where mappers emit to when there are no reducers.
	bypass(*Context) Emit[K, V]
	// handoff describes what reduce emits.
	handoff() handoff
}

// Reduction reads groups of types K and V, and writes records of types KO and
// VO. Without To it writes text: key, tab, value.
type Reduction[K, V, KO, VO any] struct {
	run    func(*Context, *groups[K, V], Emit[KO, VO]) error
	output format.Output[KO, VO]
	route  func(KO, VO) string
}

// Reduce calls a function for each key with its values, which are in the order
// of the input. They are streamed: after a break, the next range over them goes
// on from there, and Mark lets them be read again.
func Reduce[K, V, KO, VO any](each func(ctx *Context, key K, values iter.Seq[V], emit Emit[KO, VO]) error) Reduction[K, V, KO, VO] {
	return Reduction[K, V, KO, VO]{run: func(ctx *Context, g *groups[K, V], emit Emit[KO, VO]) error {
		for values := g.values; g.next(); {
			if err := each(ctx, g.first(), values, emit); err != nil {
				return err
			}
		}
		return nil
	}}
}

// ReducePairs is Reduce with each value's own key, which after GroupBy or
// GroupWhen can differ from the group's first.
func ReducePairs[K, V, KO, VO any](each func(ctx *Context, first K, pairs iter.Seq2[K, V], emit Emit[KO, VO]) error) Reduction[K, V, KO, VO] {
	return Reduction[K, V, KO, VO]{run: func(ctx *Context, g *groups[K, V], emit Emit[KO, VO]) error {
		for pairs := g.pairs; g.next(); {
			if err := each(ctx, g.first(), pairs, emit); err != nil {
				return err
			}
		}
		return nil
	}}
}

// ReduceAll calls a function once for each reduce task, and leaves the loop to it.
func ReduceAll[K, V, KO, VO any](run func(ctx *Context, groups iter.Seq2[K, iter.Seq[V]], emit Emit[KO, VO]) error) Reduction[K, V, KO, VO] {
	return Reduction[K, V, KO, VO]{run: func(ctx *Context, g *groups[K, V], emit Emit[KO, VO]) error {
		return run(ctx, func(yield func(K, iter.Seq[V]) bool) {
			for values := g.values; g.next() && yield(g.first(), values); {
			}
		}, emit)
	}}
}

// Reducer is a reducer with state.
type Reducer[K, V, KO, VO any] interface {
	Reduce(ctx *Context, key K, values iter.Seq[V], emit Emit[KO, VO]) error
	Cleaner[KO, VO]
}

// ReduceWith calls setup to make a Reducer for each reduce task.
func ReduceWith[R Reducer[K, V, KO, VO], K, V, KO, VO any](setup func(*Context) (R, error)) Reduction[K, V, KO, VO] {
	return Reduction[K, V, KO, VO]{run: func(ctx *Context, g *groups[K, V], emit Emit[KO, VO]) error {
		return withInstance(ctx, setup, emit, func(r R) error { return Reduce(r.Reduce).run(ctx, g, emit) })
	}}
}

// Write is the identity reducer: it writes each record as it is.
func Write[K, V any](output format.Output[K, V]) Reduction[K, V, K, V] {
	return Reduction[K, V, K, V]{output: output, run: func(_ *Context, g *groups[K, V], emit Emit[K, V]) error {
		for g.next() {
			for key, value := range g.pairs {
				emit(key, value)
			}
		}
		return nil
	}}
}

// To sets the output's format.
func (r Reduction[K, V, KO, VO]) To(output format.Output[KO, VO]) Reduction[K, V, KO, VO] {
	r.output = output
	return r
}

// Route puts each record in a subdirectory of the output, such as
// "dt=2026-01-02". All the directories are committed together.
func (r Reduction[K, V, KO, VO]) Route(dir func(KO, VO) string) Reduction[K, V, KO, VO] {
	r.route = dir
	return r
}

func (r Reduction[K, V, KO, VO]) reduce(ctx *Context, g *groups[K, V]) error {
	return r.run(ctx, g, r.open(ctx, counters.ReduceOutputRecords))
}

// bypass uses the reducer's output format if that fits the mappers' records.
func (r Reduction[K, V, KO, VO]) bypass(ctx *Context) Emit[K, V] {
	direct, _ := any(r).(Reduction[K, V, K, V])
	return direct.open(ctx, counters.MapOutputRecords)
}

func (Reduction[K, V, KO, VO]) handoff() handoff { return handoffOf[KO, VO]() }

func (r Reduction[K, V, KO, VO]) open(ctx *Context, counter counters.Key) Emit[KO, VO] {
	a, count := ctx.attempt, ctx.attempt.Tally(counter)
	if a.Spec.Intermediate {
		r.output, r.route = handoffOutput[KO, VO]{}, nil
	} else if r.output == nil {
		r.output = format.Text[KO, VO]()
	}
	out, route := task.NewPartOutput(a, r.output), r.route
	if route == nil {
		out.Touch()
	}
	return func(key KO, value VO) {
		if !a.Continue() {
			return
		}
		count.N++
		if route == nil {
			out.Write(key, value)
		} else {
			out.WriteIn(route(key, value), key, value)
		}
	}
}

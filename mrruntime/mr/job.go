package mr

import (
	"iter"
	"slices"
	"strconv"

	"github.com/weftmr/weft/mrruntime/codec"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Job is one round of map and reduce. K and V are the types that its mappers
// emit. A Job never changes: each method returns a changed copy.
type Job[K, V any] struct {
	name   string
	source Source[K, V]
	sink   Sink[K, V]
	conf   settings.Conf

	fold         func(V, V) V
	combine      func(*Context, K, iter.Seq[V], Emit[K, V]) error
	combineAll   func(*Context, iter.Seq2[K, iter.Seq[V]], Emit[K, V]) error
	partition    func(K, V, int) int
	totalOrder   bool
	compare      func(a, b K) int
	compareBytes func(a, b []byte) int
	groupFields  []string
	sameGroup    func(a, b K) bool
	keyCodec     Codec[K]
	valueCodec   Codec[V]
}

// Emit passes on one record. Call it from one goroutine at a time. If it
// fails, so does the task, which then gets no further input.
type Emit[K, V any] func(K, V)

// None is the key or value of a record that has only the other.
type None = format.None

// Codec is a serializer of your own. It must be safe for concurrent use.
type Codec[T any] = codec.Codec[T]

// Auto is the number of reducers that follows the size of the input.
const Auto = settings.Automatic

// New defines a job. A nil sink writes the mappers' records as text.
func New[K, V any](name string, source Source[K, V], sink Sink[K, V]) Job[K, V] {
	if sink == nil {
		sink = Write(format.Text[K, V]())
	}
	return Job[K, V]{name: name, source: source, sink: sink}
}

// Set gives a setting or parameter a value, which -D overrides.
func (j Job[K, V]) Set(key, value string) Job[K, V] {
	j.conf = settings.Merge(j.conf, settings.Conf{key: value})
	return j
}

// Reducers sets the number of reduce tasks, and so of part files. The default
// is 1. With 0, the mappers' records are written as they come.
func (j Job[K, V]) Reducers(count int) Job[K, V] {
	if count == Auto {
		return j.Set(settings.Reducers.Key, "auto")
	}
	return j.Set(settings.Reducers.Key, strconv.Itoa(count))
}

// Fold merges the values of equal keys in pairs, as early as it can, so that
// the reducer gets exactly one value for each key. It must be associative and
// commutative. It is fastest when V holds no string, slice or pointer.
func (j Job[K, V]) Fold(fold func(a, b V) V) Job[K, V] {
	j.fold = fold
	return j
}

// Sum is the usual argument of Fold. It takes no strings, whose sum depends on their order.
func Sum[N number](a, b N) N { return a + b }

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Combine shrinks map output before it travels. The combiner may run any
// number of times, on some of a key's values in their order, and beside the
// mapper. It must emit only the key that it is given.
func (j Job[K, V]) Combine(combine func(ctx *Context, key K, values iter.Seq[V], emit Emit[K, V]) error) Job[K, V] {
	j.combine, j.combineAll = combine, nil
	return j
}

// CombineAll is Combine with one call for a whole sorted run of one partition.
// It may emit in any order, and change keys. A record that then belongs to
// another partition fails the job.
func (j Job[K, V]) CombineAll(combine func(ctx *Context, groups iter.Seq2[K, iter.Seq[V]], emit Emit[K, V]) error) Job[K, V] {
	j.combine, j.combineAll = nil, combine
	return j
}

// Partition chooses each record's reducer, from 0 to reducers-1, in place of
// the key's hash. It is not called when there is one reducer. With CombineAll
// it must be safe for concurrent use.
func (j Job[K, V]) Partition(partition func(key K, value V, reducers int) int) Job[K, V] {
	j.partition = partition
	return j
}

// HashText adds text to a hash as Hadoop does, for a partitioner that must agree
// with one there. A whole key's hash starts from 1.
func HashText(hash int32, text []byte) int32 { return codec.ContinueHash(hash, text) }

// TotalOrder gives each reducer a range of keys, so that the part files are in
// order one after another. The ranges come from running the mapper on a sample.
func (j Job[K, V]) TotalOrder() Job[K, V] {
	j.totalOrder = true
	return j
}

// SortBy orders keys with a comparator, which is slower than the order of their
// type. Keys that compare equal share a group; if they can differ, use
// Partition or TotalOrder to bring them to one reducer.
func (j Job[K, V]) SortBy(compare func(a, b K) int) Job[K, V] {
	j.compare, j.compareBytes = compare, nil
	return j
}

// SortByBytes is SortBy on encoded keys: the bytes of a string or []byte, or
// what the KeyCodec wrote. The comparator must not keep or change them.
func (j Job[K, V]) SortByBytes(compare func(a, b []byte) int) Job[K, V] {
	j.compare, j.compareBytes = nil, compare
	return j
}

// GroupBy is secondary sort: it partitions and groups a struct key by its
// first fields, while the other fields order the values within a group.
func (j Job[K, V]) GroupBy(field string, more ...string) Job[K, V] {
	j.groupFields, j.sameGroup = slices.Concat([]string{field}, more), nil
	return j
}

// GroupWhen puts a key in the same call of the reducer as the keys before it
// while same is true of it and the first of them. With several reducers, it
// needs Partition or TotalOrder.
func (j Job[K, V]) GroupWhen(same func(first, key K) bool) Job[K, V] {
	j.groupFields, j.sameGroup = nil, same
	return j
}

// KeyCodec replaces the encoding of keys. They then sort by its bytes, unless
// there is a comparator.
func (j Job[K, V]) KeyCodec(c Codec[K]) Job[K, V] {
	j.keyCodec = c
	return j
}

// ValueCodec replaces the encoding of values.
func (j Job[K, V]) ValueCodec(c Codec[V]) Job[K, V] {
	j.valueCodec = c
	return j
}

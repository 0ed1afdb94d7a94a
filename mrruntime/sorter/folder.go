package sorter

import (
	"bytes"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/zeebo/xxh3"
)

const (
	// queueSize is how many records are looked up together.
	queueSize = 256
	// firstTableSize has room for several queues.
	firstTableSize = 16 * queueSize
	// Up to smallTableSize slots a table grows fourfold, and then twofold.
	smallTableSize = 1 << 20
	// minSample is how many keys must be seen before judging how they repeat.
	minSample = 1 << 15
	// passFactor is how many records pass by for each that was folded in vain.
	passFactor = 16
)

// Folder folds the values of equal keys together before they are sorted. It
// does so as far as its memory allows and as long as that pays, so a key may be
// flushed more than once. It is for one goroutine.
//
// It is a hash table with linear probing, at most half full. Its speed is that
// of its cache misses, so short keys lie in the slots themselves, and records
// wait in a queue until many of their slots can be fetched at once.
type Folder[V any] struct {
	memory int
	fold   func(V, V) V
	flush  func(key []byte, value V) error

	short, long foldQueue[V]
	// queuedBytes holds the keys of the long queue.
	queuedBytes []byte

	table region[slot[V]]
	// keyBytes holds the table's long keys, up to keyBytesUsed.
	keyBytes     region[byte]
	keyBytesUsed int
	// keys and records count what went into the table since it was last empty.
	keys, records int
	// passing is how many more records go straight to flush.
	passing int
	// err is the first failure, after which records may be missing.
	err error
}

type slot[V any] struct {
	key   foldKey
	value V
}

type foldQueue[V any] struct {
	count int
	items [queueSize]slot[V]
}

// CanFold reports whether V is free of pointers, and small enough for a Folder.
func CanFold[V any]() bool {
	const maxValueSize = 256
	t := reflect.TypeFor[V]()
	return t.Size() <= maxValueSize && pointerFree(t)
}

func pointerFree(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return pointerFree(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !pointerFree(field.Type) {
				return false
			}
		}
		return true
	default:
		return reflect.Bool <= kind && kind <= reflect.Complex128
	}
}

// NewFolder returns a Folder, which must be closed. V must pass CanFold, and
// fold must be associative and commutative. The key that flush gets is valid
// only during the call.
func NewFolder[V any](memory int, fold func(V, V) V, flush func(key []byte, value V) error) *Folder[V] {
	if !CanFold[V]() {
		panic("sorter: cannot fold values of type " + reflect.TypeFor[V]().String())
	}
	return &Folder[V]{memory: memory, fold: fold, flush: flush}
}

// Add takes one record, and does not keep key. After an error, Flush fails too.
func (f *Folder[V]) Add(key []byte, value V) error {
	if len(key) > maxShortKey || f.passing > 0 || !loadable(key) {
		return f.addSlowly(key, value)
	}
	if f.short.push(shortKey(&key[0], len(key)), value) {
		return f.drain()
	}
	return nil
}

func (f *Folder[V]) addSlowly(key []byte, value V) error {
	var full bool
	switch {
	case f.passing > 0 || len(key) > maxLongKey:
		f.passing = max(f.passing-1, 0)
		f.send(key, value)
	case len(key) > maxShortKey:
		full = f.long.push(longKey(xxh3.Hash(key), len(f.queuedBytes), len(key)), value)
		f.queuedBytes = append(f.queuedBytes, key...)
	default:
		full = f.short.push(copiedShortKey(key), value)
	}
	if full {
		return f.drain()
	}
	return f.err
}

// push reports whether the queue is now full.
func (q *foldQueue[V]) push(key foldKey, value V) bool {
	q.items[uint(q.count)%queueSize] = slot[V]{key, value}
	q.count++
	return q.count == queueSize
}

func (f *Folder[V]) send(key []byte, value V) {
	if f.err == nil {
		f.err = f.flush(key, value)
	}
}

// drain moves both queues into the table.
func (f *Folder[V]) drain() error {
	short, long := f.short.items[:f.short.count], f.long.items[:f.long.count]
	f.short.count, f.long.count = 0, 0
	if f.makeRoom(len(short) + len(long)); f.err == nil {
		f.foldShort(short)
		f.foldLong(long)
		f.records += len(short) + len(long)
	}
	f.queuedBytes = f.queuedBytes[:0]
	return f.err
}

// home is the first slot to try. It rises with the hash, so that moving to a
// larger table writes that table from one end to the other.
func home(hash uint64, slots int) int {
	index, _ := bits.Mul64(hash, uint64(slots))
	return int(index)
}

func after(index, slots int) int {
	if index+1 == slots {
		return 0
	}
	return index + 1
}

// prefetchSlots fetches each slot and the key of the next, where a probe may go on.
func (f *Folder[V]) prefetchSlots(indexes []int) {
	size := int(unsafe.Sizeof(slot[V]{}))
	var offsets [queueSize]int
	for n, index := range indexes {
		offsets[n] = index * size
	}
	prefetch(f.table.mapped, offsets[:len(indexes)], min(size+int(unsafe.Sizeof(foldKey{}))-1, maxPrefetchSpan))
}

func (f *Folder[V]) foldShort(queue []slot[V]) {
	table := f.table.items
	var homes [queueSize]int
	for n := range queue {
		homes[n] = home(queue[n].key.shortHash(), len(table))
	}
	f.prefetchSlots(homes[:len(queue)])
	for n := range queue {
		record := &queue[n]
		for i := homes[n]; ; i = after(i, len(table)) {
			s := &table[i]
			if (s.key.low^record.key.low)|(s.key.high^record.key.high) == 0 {
				s.value = f.fold(s.value, record.value)
				break
			}
			if s.key.empty() {
				*s = *record
				f.keys++
				break
			}
		}
	}
}

func (f *Folder[V]) foldLong(queue []slot[V]) {
	table, stored := f.table.items, f.keyBytes.items
	var homes [queueSize]int
	for n := range queue {
		homes[n] = home(queue[n].key.low, len(table))
	}
	f.prefetchSlots(homes[:len(queue)])
	var offsets [queueSize]int
	for n, i := range homes[:len(queue)] {
		if key := table[i].key; key.long() {
			offsets[n] = key.longOffset()
		}
	}
	prefetch(stored, offsets[:len(queue)], 2*maxShortKey)
	for n := range queue {
		record := &queue[n]
		hash, key := record.key.low, record.key.longBytes(f.queuedBytes)
		for i := homes[n]; ; i = after(i, len(table)) {
			s := &table[i]
			if s.key.low == hash && s.key.long() && bytes.Equal(s.key.longBytes(stored), key) {
				s.value = f.fold(s.value, record.value)
				break
			}
			if s.key.empty() {
				*s = slot[V]{longKey(hash, f.keyBytesUsed, len(key)), record.value}
				f.keyBytesUsed += copy(stored[f.keyBytesUsed:], key)
				f.keys++
				break
			}
		}
	}
}

// makeRoom sees to it that the queued keys fit even if all are new.
func (f *Folder[V]) makeRoom(queued int) {
	slots, slotSize := len(f.table.items), int(unsafe.Sizeof(slot[V]{}))
	if slots == 0 {
		f.restart(firstTableSize)
		return
	}
	// A larger table must fit beside this one, and beside keys that grow with it.
	free := f.memory - slots*slotSize - f.keyBytesUsed
	crowded := 2*(f.keys+queued) > slots
	if !crowded && (free > 0 || f.keyBytesUsed == 0) {
		return
	}
	bytesPerSlot := slotSize + f.keyBytesUsed/max(slots, 1)
	larger := min(max(min(4*slots, smallTableSize), 2*slots), free/bytesPerSlot)
	canGrow := crowded && larger >= slots*3/2

	// n draws from k equally likely keys bring about n²/2k repeats. With fewer
	// than this, there are over twice as many keys as the table could ever hold.
	mostKeys := float64(f.keys)
	if canGrow {
		mostKeys = float64(f.memory / bytesPerSlot / 2)
	}
	keys, repeats := float64(f.keys), float64(f.records-f.keys)
	inVain := (f.keys >= minSample || !canGrow) && repeats < keys*keys/(4*mostKeys)
	if inVain {
		f.passing = passFactor * f.records
	}
	switch {
	case !canGrow:
		f.restart(slots)
	case inVain:
		// The next sample is larger, in case keys repeat only at long range.
		f.restart(larger)
	default:
		f.resize(larger)
	}
}

// restart flushes the table and makes an empty one.
func (f *Folder[V]) restart(slots int) {
	f.flushTable()
	if f.err == nil {
		f.keyBytes, f.err = newRegion[byte](f.memory + queueSize*maxLongKey)
	}
	if f.err == nil {
		f.resize(slots)
	}
}

func (f *Folder[V]) resize(slots int) {
	var larger region[slot[V]]
	if larger, f.err = newRegion[slot[V]](slots); f.err != nil {
		return
	}
	// Were a fresh page read first, it would fault again when written.
	for page := 0; page < len(larger.mapped); page += smallestPage {
		larger.mapped[page] = 0
	}
	for n := range f.table.items {
		if s := &f.table.items[n]; !s.key.empty() {
			i := home(s.key.hash(), slots)
			for !larger.items[i].key.empty() {
				i = after(i, slots)
			}
			larger.items[i] = *s
		}
	}
	f.table.free()
	f.table = larger
}

// flushTable passes on what is in the table, and frees it.
func (f *Folder[V]) flushTable() {
	var buffer [16]byte
	for n := range f.table.items {
		switch s := &f.table.items[n]; {
		case s.key.empty():
		case s.key.long():
			f.send(s.key.longBytes(f.keyBytes.items), s.value)
		default:
			f.send(s.key.shortBytes(&buffer), s.value)
		}
	}
	f.Close()
}

// Flush passes on all that the Folder holds, and frees its memory.
func (f *Folder[V]) Flush() error {
	_ = f.drain()
	f.flushTable()
	return f.err
}

// Close frees the memory, and drops what was not flushed.
func (f *Folder[V]) Close() {
	f.table.free()
	f.keyBytes.free()
	f.keys, f.records, f.keyBytesUsed = 0, 0, 0
}

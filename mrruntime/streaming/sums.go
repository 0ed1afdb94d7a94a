package streaming

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/weftmr/weft/mrruntime/mr"
)

const (
	sumPrefix    = "LongValueSum:"
	taskCounters = "org.apache.hadoop.mapreduce.TaskCounter"
)

// sumCache adds up aggregate's LongValueSum records as a mapper writes them, so
// that those of common keys are never sorted. A key has one slot, and pushes out
// the key that was there. It is small on purpose: a lookup that misses the
// processor's cache costs as much as sorting the record.
type sumCache struct {
	emit  emitter
	slots [1 << 15]sumSlot
	// absorbed counts the records that were added to an earlier one.
	absorbed int64
	line     []byte
}

// sumSlot is empty if its length is 0.
type sumSlot struct {
	id     [23]byte
	length uint8
	sum    int64
}

// add passes on any other record, and a wrong one, which the combiner then reports.
func (c *sumCache) add(key, value []byte) {
	id, isSum := bytes.CutPrefix(key, []byte(sumPrefix))
	if !isSum || len(id) == 0 || len(id) > len(sumSlot{}.id) {
		c.emit(key, value)
		return
	}
	n, err := parseLong(value)
	switch slot := &c.slots[xxh3.Hash(id)%uint64(len(c.slots))]; {
	case err != nil:
		c.emit(key, value)
	case bytes.Equal(slot.id[:slot.length], id):
		slot.sum += n
		c.absorbed++
	default:
		c.evict(slot)
		slot.length, slot.sum = uint8(copy(slot.id[:], id)), n
	}
}

func (c *sumCache) evict(slot *sumSlot) {
	if slot.length > 0 {
		key := append(append(c.line[:0], sumPrefix...), slot.id[:slot.length]...)
		c.line = appendLong(key, slot.sum)
		c.emit(c.line[:len(key)], c.line[len(key):])
	}
}

// flush leaves the counters as they would be if the combiner had done the adding.
func (c *sumCache) flush(ctx *mr.Context) {
	for i := range c.slots {
		c.evict(&c.slots[i])
	}
	ctx.Counter(taskCounters, "MAP_OUTPUT_RECORDS").Add(c.absorbed)
	ctx.Counter(taskCounters, "COMBINE_INPUT_RECORDS").Add(c.absorbed)
}

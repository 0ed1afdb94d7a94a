package sorter

import (
	"runtime"
	"unsafe"
)

// An entry stands for one record of a batch. Sorting moves only entries.
type entry struct {
	prefix    prefix
	offset    uint32
	partition uint32
}

const (
	// recordOverhead is what a record costs beside its key and value: its lengths
	// at their usual size, its entry, and the room to sort that entry.
	recordOverhead = 2 + 2*int(unsafe.Sizeof(entry{}))
	// maxBatchSize keeps offsets within an entry's 32 bits.
	maxBatchSize = 3 << 30
)

// A batch is the records of one spill.
type batch struct {
	data    region[byte]
	entries region[entry]
	// How much of each region is filled.
	size, count int
}

// newBatch makes room for records whose costs add up to capacity.
func newBatch(capacity int) (*batch, error) {
	b := new(batch)
	var err error
	if b.data, err = newRegion[byte](capacity + maxLengthsSize + prefixSlack); err != nil {
		return nil, err
	}
	if b.entries, err = newRegion[entry](capacity / recordOverhead); err != nil {
		b.free()
		return nil, err
	}
	return b, nil
}

func (b *batch) free() {
	b.data.free()
	b.entries.free()
}

// cost is the memory that the batch takes while it is sorted.
func (b *batch) cost() int { return b.size + b.count*(recordOverhead-2) }

func (b *batch) add(partition int, key, value []byte) {
	data := b.data.items
	keyStart := len(appendLengths(data[:b.size], len(key), len(value)))
	end := keyStart + copy(data[keyStart:], key)
	if len(value) > 0 {
		end += copy(data[end:], value)
	}
	// Reading the copy back at once would stall on the stores that made it.
	if cap(key) < prefixSlack {
		key = data[keyStart : keyStart+len(key)]
	}
	b.entries.items[b.count] = entry{prefixOf(key), uint32(b.size), uint32(partition)}
	b.size = end
	b.count++
}

// write sorts the batch into a file, one partition at a time.
func (b *batch) write(options *Options, path string, pulse pulse) (written, error) {
	second, err := newRegion[entry](b.count)
	if err != nil {
		return written{}, err
	}
	defer second.free()
	entries, spare := b.entries.items[:b.count], second.items
	ends := []uint32{uint32(b.count)}
	if options.Partitions > 1 {
		ends = groupByPartition(spare, entries, options.Partitions)
		entries, spare = spare, entries
	}
	sorter := entrySorter{data: b.data.items, spare: spare, pulse: pulse}
	records := batchReader{data: b.data.items}
	var start uint32
	return writeFile(options, path, func(w *writer, partition int) error {
		records.rest, start = entries[start:ends[partition]], ends[partition]
		if len(records.rest) == 0 {
			return nil
		}
		if err := sorter.sort(records.rest, options.Compare); err != nil {
			return err
		}
		if options.Combine != nil {
			return w.addMerged(newMerger([]blockSource{&records}, int64(len(records.rest)), nil, pulse), options.Combine)
		}
		return records.writeTo(w, pulse)
	})
}

// groupByPartition is a counting sort. It returns where each partition ends.
func groupByPartition(dst, src []entry, partitions int) []uint32 {
	next := make([]uint32, partitions)
	for i := range src {
		next[src[i].partition]++
	}
	countsToStarts(next)
	for _, e := range src {
		dst[next[e.partition]] = e
		next[e.partition]++
	}
	return next
}

func countsToStarts(counts []uint32) {
	var start uint32
	for i, count := range counts {
		counts[i], start = start, start+count
	}
}

// A batchReader follows sorted entries to their records, which lie all over
// the batch. It is the blockSource of a spill's combiner.
type batchReader struct {
	data  []byte
	rest  []entry
	block []byte
}

// touchCount is how many records are fetched into the cache together.
const touchCount = 32

// touch reads a little of each entry's record. None of these reads waits for
// another, so their cache misses overlap.
func touch(data []byte, entries []entry) {
	const cacheLine = 64
	var sum byte
	last := len(data) - 1
	for _, e := range entries {
		at := int(e.offset)
		sum += data[at] + data[min(at+cacheLine, last)] + data[min(at+2*cacheLine, last)]
	}
	runtime.KeepAlive(sum)
}

func (r *batchReader) record(e entry) []byte {
	data := r.data[e.offset:]
	_, _, end := parseRecord(data)
	return data[:end]
}

func (r *batchReader) writeTo(w *writer, pulse pulse) error {
	unreported, reportedLength := 0, int64(-1)
	for len(r.rest) > 0 && w.err == nil {
		group := r.rest[:min(touchCount, len(r.rest))]
		r.rest = r.rest[len(group):]
		touch(r.data, group)
		for _, e := range group {
			w.addEncoded(r.record(e))
		}
		if unreported += len(group); w.extent.Length != reportedLength {
			if err := pulse(unreported); err != nil {
				return err
			}
			unreported, reportedLength = 0, w.extent.Length
		}
	}
	return w.err
}

func (r *batchReader) nextBlock() ([]byte, error) {
	if r.block == nil {
		r.block = make([]byte, 0, blockSize+prefixSlack)
	}
	block := r.block
	for i := 0; len(r.rest) > 0; i++ {
		if i%touchCount == 0 {
			touch(r.data, r.rest[:min(touchCount, len(r.rest))])
		}
		record := r.record(r.rest[0])
		if len(block)+len(record) > blockSize {
			if len(block) == 0 {
				block, r.rest = record, r.rest[1:]
			}
			break
		}
		block, r.rest = append(block, record...), r.rest[1:]
	}
	return block, nil
}

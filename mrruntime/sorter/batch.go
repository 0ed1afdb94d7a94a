package sorter

import "unsafe"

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
	b.entries.items[b.count] = entry{newPrefix(Head(key), len(key)), uint32(b.size), uint32(partition)}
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
	arena := arena{b.data.items, min(b.size/max(b.count, 1), maxPrefetchSpan)}
	sorter := entrySorter{arena: arena, spare: spare, pulse: pulse}
	var start uint32
	var readers batchReaders
	return writeFile(options, path, func(w *writer, partition int) error {
		own := entries[start:ends[partition]]
		if start = ends[partition]; len(own) == 0 {
			return nil
		}
		sorted := [][]entry{own}
		if options.Order == nil {
			sorter.sort(own)
		} else {
			sorted = sorter.sortChunks(own, options.Order)
		}
		switch {
		case sorter.err != nil:
			return sorter.err
		case len(sorted) == 1 && options.Combine == nil:
			return arena.writeTo(w, own, pulse)
		}
		return w.addMerged(newMerger(readers.over(arena, sorted), int64(len(own)), options.Order, pulse), options.Combine)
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

// An arena is the records of a batch. Sorted entries lead all over it, so
// whoever follows them fetches their records ahead.
type arena struct {
	data []byte
	// span is how much of a record is worth fetching.
	span int
}

const (
	// prefetchGroup is how many records are fetched together.
	prefetchGroup   = 16
	maxPrefetchSpan = 128
)

// prefetch fetches a group of records from entries[start] on.
func (a *arena) prefetch(entries []entry, start int) {
	var offsets [prefetchGroup]int
	group := entries[min(start, len(entries)):min(start+prefetchGroup, len(entries))]
	for i, e := range group {
		offsets[i] = int(e.offset)
	}
	prefetch(a.data, offsets[:len(group)], a.span)
}

func (a *arena) record(e entry) []byte {
	data := a.data[e.offset:]
	_, _, end := parseRecord(data)
	return data[:end]
}

// key returns an entry's key from depth on.
func (a *arena) key(e entry, depth int) []byte {
	data := a.data[e.offset:]
	key, value, _ := parseRecord(data)
	return data[key+depth : value]
}

// writeTo writes the records of sorted entries.
func (a *arena) writeTo(w *writer, rest []entry, pulse pulse) error {
	unreported, reportedLength := 0, int64(-1)
	for len(rest) > 0 && w.err == nil {
		a.prefetch(rest, 2*prefetchGroup)
		group := rest[:min(prefetchGroup, len(rest))]
		rest = rest[len(group):]
		for _, e := range group {
			w.addEncoded(a.record(e))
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

// A batchReader is the blockSource of sorted entries.
type batchReader struct {
	arena
	rest  []entry
	block [batchBlockSize + prefixSlack]byte
}

// batchBlockSize lets the blocks of all of a merge's batchReaders share the cache.
const batchBlockSize = 8 << 10

// batchReaders are used again for each partition.
type batchReaders []blockSource

func (readers *batchReaders) over(records arena, sorted [][]entry) []blockSource {
	for i, entries := range sorted {
		if i == len(*readers) {
			*readers = append(*readers, &batchReader{arena: records})
		}
		(*readers)[i].(*batchReader).rest = entries
	}
	return (*readers)[:len(sorted)]
}

func (r *batchReader) nextBlock() ([]byte, error) {
	block := r.block[:0]
	for i := 0; len(r.rest) > 0; i++ {
		if i%prefetchGroup == 0 {
			r.prefetch(r.rest, 2*prefetchGroup)
		}
		record := r.record(r.rest[0])
		if len(block)+len(record) > batchBlockSize {
			if len(block) == 0 {
				block, r.rest = record, r.rest[1:]
			}
			break
		}
		block, r.rest = append(block, record...), r.rest[1:]
	}
	return block, nil
}

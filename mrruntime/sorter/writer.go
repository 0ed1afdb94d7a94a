package sorter

import (
	"cmp"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"

	"github.com/weftmr/weft/mrruntime/counters"
)

// writeSize is how much is gathered for one write.
const writeSize = 256 << 10

// A writer lays out the runs of one file. Equal records give equal blocks, and
// so an equal digest, however they were spilled and merged before.
type writer struct {
	file     file
	compress bool
	// err is the first failure to write. Nothing is written after it.
	err error

	// pending belongs at offset. It holds sealed blocks, and from blockStart on
	// the open one, which starts with room for its header.
	pending    []byte
	offset     int64
	blockStart int
	compressed []byte

	partition int
	extent    Extent // of the run being written
	digest    uint64
}

// written describes a finished file.
type written struct {
	// Run reads the file back. Its extent sums up those of all partitions.
	Run
	digest uint64
}

// writeFile makes a file, calling fill for the records of each partition in
// turn. It leaves no file behind when it fails.
func writeFile(options *Options, path string, fill func(w *writer, partition int) error) (result written, err error) {
	file, err := options.files.Create(path)
	if err != nil {
		return written{}, writeError(err)
	}
	defer func() {
		if err = cmp.Or(err, writeError(file.Close())); err != nil {
			_ = options.files.Remove(path)
		}
	}()
	defer catchPanic(&err)

	w := &writer{file: file, compress: options.Compress, offset: indexSize(options.Partitions)}
	w.openBlock()
	extents := make([]Extent, options.Partitions)
	var total Extent
	for partition := range extents {
		w.partition, w.extent = partition, Extent{Offset: w.offset + int64(w.blockStart)}
		if err := fill(w, partition); err != nil || w.err != nil {
			return written{}, cmp.Or(w.err, err)
		}
		w.sealBlock()
		extents[partition] = w.extent
		total.Length += w.extent.Length
		total.Records += w.extent.Records
		total.Buffer = max(total.Buffer, w.extent.Buffer)
	}
	w.write(w.pending[:w.blockStart])
	w.offset = 0
	w.write(encodeIndex(extents, w.digest))
	options.Counters.Get(counters.SpilledRecords).Add(total.Records)
	return written{Run{Extent: total, Path: path, indexed: true}, w.digest}, w.err
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing sorted records to this node's disk: %w", err)
}

func (w *writer) add(key, value []byte) {
	if len(key)+len(value) >= largeRecordSize {
		w.addLarge(key, value)
		return
	}
	w.pending = append(append(appendLengths(w.pending, len(key), len(value)), key...), value...)
	w.added()
}

// addEncoded is add for a record in its encoded form.
func (w *writer) addEncoded(record []byte) {
	if len(record) >= largeRecordSize {
		key, value, _ := parseRecord(record)
		w.add(record[key:value], record[value:])
		return
	}
	w.pending = append(w.pending, record...)
	w.added()
}

func (w *writer) added() {
	w.extent.Records++
	if len(w.pending)-w.blockStart >= blockSize {
		w.sealBlock()
	}
}

func (w *writer) addLarge(key, value []byte) {
	if w.err = cmp.Or(w.err, checkRecordSize(len(key)+len(value))); w.err != nil {
		return
	}
	w.sealBlock()
	w.pending = appendLengths(w.pending, len(key), len(value))
	start := w.pending[w.blockStart:]
	size := len(start) - blockHeaderSize + len(key) + len(value)
	w.finishHeader(start, blockHeader{stored: size, plain: size}, func() uint64 {
		hasher := xxh3.New()
		for _, part := range [...][]byte{start[checksumSize:], key, value} {
			_, _ = hasher.Write(part)
		}
		return hasher.Sum64()
	})
	w.extent.Records++
	w.flush()
	w.write(key)
	w.write(value)
	w.openBlock()
}

func checkRecordSize(size int) error {
	if size > maxRecordSize {
		return fmt.Errorf("a key and value of %d bytes together are too large to sort: the limit is %d", size, maxRecordSize)
	}
	return nil
}

func (w *writer) openBlock() {
	w.blockStart = len(w.pending)
	w.pending = append(w.pending, make([]byte, blockHeaderSize)...)
}

// sealBlock ends the open block, unless it is empty, and opens the next.
func (w *writer) sealBlock() {
	records := w.pending[w.blockStart+blockHeaderSize:]
	if len(records) == 0 {
		return
	}
	header := blockHeader{stored: len(records), plain: len(records)}
	if w.compress {
		w.compressed = s2.Encode(w.compressed[:cap(w.compressed)], records) //nolint:staticcheck // S2 is the stored format
		if len(w.compressed) < len(records) {
			header.stored = copy(records, w.compressed)
			w.pending = w.pending[:w.blockStart+blockHeaderSize+header.stored]
		}
	}
	block := w.pending[w.blockStart:]
	w.finishHeader(block, header, func() uint64 { return xxh3.Hash(block[checksumSize:]) })
	if len(w.pending) >= writeSize {
		w.flush()
	}
	w.openBlock()
}

// finishHeader fills in a block's header, calling checksum once the sizes are
// in place, and accounts for the block.
func (w *writer) finishHeader(block []byte, header blockHeader, checksum func() uint64) {
	header.put(block)
	header.checksum = checksum()
	header.put(block)
	w.digest = xxh3.HashSeed(block[:checksumSize], w.digest+uint64(w.partition))
	w.extent.Length += header.length()
	w.extent.Buffer = max(w.extent.Buffer, header.buffer())
}

func (w *writer) flush() {
	w.write(w.pending)
	w.pending = w.pending[:0]
}

func (w *writer) write(data []byte) {
	if w.err == nil {
		_, err := w.file.WriteAt(data, w.offset)
		w.err = writeError(err)
	}
	w.offset += int64(len(data))
}

// addMerged adds all of a merge, through combine if that is set.
func (w *writer) addMerged(in *Merger, combine Combiner) error {
	if combine != nil {
		err := combine(w.partition, in, w.add)
		return cmp.Or(in.Err(), err)
	}
	for w.err == nil && in.Next() {
		w.addEncoded(in.encoded())
	}
	return in.Err()
}

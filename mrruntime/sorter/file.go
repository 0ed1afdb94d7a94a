package sorter

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"
)

// Spills and map output share one format, in which integers are little-endian:
//
//	file    header, an index entry for each partition, a run for each partition
//	header  "WEFTSORT", version:4, partitions:4, digest:8
//	entry   offset:8, length:8, records:8, buffer:8, checksum:8
//	run     blocks
//	block   checksum:8, stored size:4, plain size:4, whole records
//
// A block whose sizes differ is compressed with S2. Its checksum covers all
// that follows it, and the digest covers every block's checksum and partition.
// An entry's checksum covers the header and its partition too, so that a
// reducer can trust it without reading the rest of the index.
const (
	magic         = "WEFTSORT"
	formatVersion = 1

	headerSize      = 24
	indexEntrySize  = 40
	blockHeaderSize = 16
	checksumSize    = 8

	// A block ends with the record that takes it to blockSize.
	blockSize = 64 << 10
	// A record of largeRecordSize is a block by itself, and is never copied or
	// compressed on its way to a file.
	largeRecordSize = 1 << 20
)

// ErrCorrupt means that sorted data is not as it was written.
var ErrCorrupt = errors.New("the data is corrupt")

var le = binary.LittleEndian

// Extent describes one partition's run in a file.
type Extent struct {
	Offset  int64 `json:"offset"`
	Length  int64 `json:"length"`
	Records int64 `json:"records"`
	// Buffer is the memory that reading the run takes.
	Buffer int64 `json:"buffer"`
}

// encodeIndex returns all of a file that comes before its runs.
func encodeIndex(extents []Extent, digest uint64) []byte {
	index := append(make([]byte, 0, indexSize(len(extents))), magic...)
	index = le.AppendUint32(index, formatVersion)
	index = le.AppendUint32(index, uint32(len(extents)))
	index = le.AppendUint64(index, digest)
	for partition, extent := range extents {
		start := len(index)
		for _, field := range [...]int64{extent.Offset, extent.Length, extent.Records, extent.Buffer} {
			index = le.AppendUint64(index, uint64(field))
		}
		index = le.AppendUint64(index, entryChecksum(index[:headerSize], partition, index[start:]))
	}
	return index
}

func indexSize(partitions int) int64 { return headerSize + int64(partitions)*indexEntrySize }

func entryChecksum(header []byte, partition int, fields []byte) uint64 {
	return xxh3.HashSeed(fields, xxh3.Hash(header)+uint64(partition))
}

// Locate finds a partition's run in a Collector's output, and returns the
// digest of the whole file with it.
func Locate(file io.ReaderAt, partition int) (extent Extent, digest uint64, err error) {
	var header [headerSize]byte
	if err := readAt(file, header[:], 0); err != nil {
		return Extent{}, 0, err
	}
	if string(header[:len(magic)]) != magic {
		return Extent{}, 0, fmt.Errorf("%w: it does not begin like sorted output", ErrCorrupt)
	}
	if version := le.Uint32(header[8:]); version != formatVersion {
		return Extent{}, 0, fmt.Errorf("the sorted output has format version %d, but this program reads version %d", version, formatVersion)
	}
	if partitions := int(le.Uint32(header[12:])); partition < 0 || partition >= partitions {
		return Extent{}, 0, fmt.Errorf("there is no partition %d among the %d of the sorted output", partition, partitions)
	}
	var entry [indexEntrySize]byte
	if err := readAt(file, entry[:], indexSize(partition)); err != nil {
		return Extent{}, 0, err
	}
	fields, checksum := entry[:indexEntrySize-checksumSize], le.Uint64(entry[indexEntrySize-checksumSize:])
	if checksum != entryChecksum(header[:], partition, fields) {
		return Extent{}, 0, fmt.Errorf("%w: its index fails its checksum", ErrCorrupt)
	}
	field := func(i int) int64 { return int64(le.Uint64(fields[8*i:])) }
	return Extent{Offset: field(0), Length: field(1), Records: field(2), Buffer: field(3)}, le.Uint64(header[16:]), nil
}

var (
	errTruncated     = fmt.Errorf("%w: it is cut short", ErrCorrupt)
	errBlockSize     = fmt.Errorf("%w: a block has an impossible size", ErrCorrupt)
	errBlockChecksum = fmt.Errorf("%w: a block fails its checksum", ErrCorrupt)
)

func readAt(file io.ReaderAt, into []byte, offset int64) error {
	n, err := file.ReadAt(into, offset)
	switch {
	case n == len(into):
		return nil
	case errors.Is(err, io.EOF):
		return errTruncated
	}
	return err
}

type blockHeader struct {
	checksum      uint64
	stored, plain int
}

// parseBlockHeader refuses a block that does not fit in the rest of its run.
func parseBlockHeader(data []byte, rest Extent) (blockHeader, error) {
	header := blockHeader{le.Uint64(data), int(le.Uint32(data[8:])), int(le.Uint32(data[12:]))}
	if header.length() > rest.Length || header.buffer() > rest.Buffer {
		return blockHeader{}, errBlockSize
	}
	return header, nil
}

func (h blockHeader) put(data []byte) {
	le.PutUint64(data, h.checksum)
	le.PutUint32(data[8:], uint32(h.stored))
	le.PutUint32(data[12:], uint32(h.plain))
}

func (h blockHeader) compressed() bool { return h.stored != h.plain }

// length is the block's size in its file.
func (h blockHeader) length() int64 { return blockHeaderSize + int64(h.stored) }

// buffer is the memory that reading the block takes.
func (h blockHeader) buffer() int64 {
	if h.compressed() {
		return h.length() + int64(h.plain)
	}
	return h.length()
}

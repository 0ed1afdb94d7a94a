// Package stepfile is the format of the records between a pipeline's steps. It
// can be cut anywhere, and any damage to it is an error.
//
// A record is the lengths of its key and value as uvarints, then their bytes.
// The records run on through frames of one size; only the last frame may be
// shorter. Each frame starts with:
//
//	checksum  4 bytes  CRC-32C of the rest, seeded with the frame's number
//	version   1 byte
//	last      1 byte   1 in the last frame, which even a file without records has
//	first     2 bytes  where in the frame a record first starts, or 0 if none does
package stepfile

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/weftmr/weft/mrruntime/format"
)

const (
	version    = 1
	frameBytes = 4 << 10

	versionAt   = 4
	lastAt      = 5
	firstAt     = 6
	headerBytes = 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum also tells a frame from a sound one that is in the wrong place.
func checksum(frame []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset/frameBytes), castagnoli, frame[versionAt:])
}

// NewWriter starts a file.
func NewWriter(out io.Writer) format.Writer[[]byte, []byte] {
	return &writer{out: out, frame: make([]byte, headerBytes, frameBytes)}
}

type writer struct {
	out io.Writer
	// frame is at offset. A full one waits, since it may be the last.
	frame  []byte
	offset int64
	err    error
}

func (w *writer) Write(key, value []byte) error {
	w.makeRoom()
	if binary.BigEndian.Uint16(w.frame[firstAt:]) == 0 {
		binary.BigEndian.PutUint16(w.frame[firstAt:], uint16(len(w.frame)))
	}
	var lengths [2 * binary.MaxVarintLen64]byte
	w.add(binary.AppendUvarint(binary.AppendUvarint(lengths[:0], uint64(len(key))), uint64(len(value))))
	w.add(key)
	w.add(value)
	return w.err
}

func (w *writer) add(data []byte) {
	for len(data) > 0 {
		w.makeRoom()
		n := min(len(data), frameBytes-len(w.frame))
		w.frame, data = append(w.frame, data[:n]...), data[n:]
	}
}

func (w *writer) makeRoom() {
	if len(w.frame) == frameBytes {
		w.flush()
	}
}

func (w *writer) flush() {
	w.frame[versionAt] = version
	binary.BigEndian.PutUint32(w.frame, checksum(w.frame, w.offset))
	if w.err == nil {
		_, w.err = w.out.Write(w.frame)
	}
	w.frame, w.offset = w.frame[:headerBytes], w.offset+frameBytes
	clear(w.frame)
}

func (w *writer) Close() error {
	w.frame[lastAt] = 1
	w.flush()
	return w.err
}

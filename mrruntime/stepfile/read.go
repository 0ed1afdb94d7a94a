package stepfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/weftmr/weft/mrruntime/format"
)

const maxBufferBytes = 256 << 10

var errDamaged = errors.New("the data that the step before wrote is truncated or corrupt; run the pipeline again from its start")

// Read is a format.Input's Read. It yields the records that start in the frames
// that start in the range.
func Read(source *format.Source, yield func(key, value []byte) bool) error {
	if source.FileSize == 0 {
		return errDamaged
	}
	r := &reader{size: source.FileSize, end: (source.Start + frameBytes - 1) / frameBytes * frameBytes}
	content, rangeEnd := source.Content(r.end)
	r.in = bufio.NewReaderSize(content, int(min(source.Length+frameBytes, maxBufferBytes)))
	for {
		for len(r.rest) == 0 {
			if r.end >= rangeEnd {
				return nil
			}
			source.Offset = r.end
			if err := r.nextFrame(); err != nil {
				return err
			}
			if first := binary.BigEndian.Uint16(r.frame[firstAt:]); first == 0 {
				r.rest = nil
			} else {
				r.rest = r.rest[first-headerBytes:]
			}
		}
		if r.start >= rangeEnd {
			return nil
		}
		source.Offset = r.end - int64(len(r.rest))
		key, value, err := r.record(source)
		if err != nil || !yield(key, value) {
			return err
		}
	}
}

type reader struct {
	in   io.Reader
	size int64
	// frame holds the file from start to end, and rest is its unread part.
	frame      [frameBytes]byte
	start, end int64
	rest       []byte
	// joined holds a record that is in several frames.
	joined []byte
}

func (r *reader) nextFrame() error {
	r.start, r.end = r.end, min(r.end+frameBytes, r.size)
	frame := r.frame[:r.end-r.start]
	if len(frame) < headerBytes {
		return errDamaged
	}
	if _, err := io.ReadFull(r.in, frame); err != nil {
		return err
	}
	switch {
	case binary.BigEndian.Uint32(frame) != checksum(frame, r.start):
		return errDamaged
	case frame[versionAt] != version:
		return fmt.Errorf("the data that the step before wrote has format version %d, and this job reads version %d", frame[versionAt], version)
	case (frame[lastAt] == 1) != (r.end == r.size):
		return errDamaged
	}
	r.rest = frame[headerBytes:]
	return nil
}

// ReadByte implements io.ByteReader.
func (r *reader) ReadByte() (byte, error) {
	data, err := r.take(1)
	if err != nil {
		return 0, err
	}
	return data[0], nil
}

// take returns bytes that are valid until the next call.
func (r *reader) take(n int) (data []byte, err error) {
	if n <= len(r.rest) {
		data, r.rest = r.rest[:n:n], r.rest[n:]
		return data, nil
	}
	r.joined = append(slices.Grow(r.joined[:0], n), r.rest...)
	for len(r.joined) < n {
		if err := r.nextFrame(); err != nil {
			return nil, err
		}
		part := min(n-len(r.joined), len(r.rest))
		r.joined, r.rest = append(r.joined, r.rest[:part]...), r.rest[part:]
	}
	return r.joined, nil
}

func (r *reader) record(source *format.Source) (key, value []byte, err error) {
	keyBytes, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, nil, err
	}
	valueBytes, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, nil, err
	}
	if keyBytes+valueBytes > uint64(source.MaxRecordBytes) {
		return nil, nil, source.TooLarge("record")
	}
	record, err := r.take(int(keyBytes + valueBytes))
	if err != nil {
		return nil, nil, err
	}
	return record[:keyBytes:keyBytes], record[keyBytes:], nil
}

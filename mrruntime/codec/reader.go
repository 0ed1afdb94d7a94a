package codec

import (
	"encoding/binary"
	"errors"
)

var errMalformed = errors.New("the data is not an encoding of this type")

// reader consumes an encoding. After an error it returns zeros.
type reader struct {
	data []byte
	// invert is 0xff inside a descending field, and otherwise 0.
	invert byte
	err    error
}

func (r *reader) take(n int) []byte {
	if n < 0 || n > len(r.data) {
		r.data, r.err = nil, errMalformed
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) fixed(width int) (bits uint64) {
	taken := r.take(width)
	if len(taken) == 8 {
		return binary.BigEndian.Uint64(taken) ^ uint64(int8(r.invert))
	}
	for _, b := range taken {
		bits = bits<<8 | uint64(b^r.invert)
	}
	return bits
}

func (r *reader) uvarint() uint64 {
	value, n := binary.Uvarint(r.data)
	if n == 0 {
		n = -1
	}
	r.take(n)
	return value
}

func (r *reader) varint() int64 {
	zigzag := r.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// more reads the mark before each element of a list, or after its last.
func (r *reader) more() bool { return r.fixed(1) == markMore && r.err == nil }

func (r *reader) finish() error {
	if r.err == nil && len(r.data) > 0 {
		return errMalformed
	}
	return r.err
}

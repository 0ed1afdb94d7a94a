package seqfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
)

// maxTextBytes bounds a class name or an item of metadata.
const maxTextBytes = 1 << 20

var errTruncated = errors.New("the SequenceFile is truncated")

func corrupt(how string) error { return errors.New("the SequenceFile is corrupt: " + how) }

// stream reads Java's encodings. After its first failure, which err keeps, it
// returns only zeros.
type stream struct {
	reader *bufio.Reader
	offset int64
	buffer []byte
	err    error
}

func (s *stream) fail(err error) {
	if err == nil || s.err != nil {
		return
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errTruncated
	}
	s.err = err
}

// peek returns fewer than n bytes at the end of the file.
func (s *stream) peek(n int) []byte {
	ahead, err := s.reader.Peek(n)
	if err != nil && !errors.Is(err, io.EOF) {
		s.fail(err)
	}
	return ahead
}

// more reports whether there is anything left to read.
func (s *stream) more() bool { return len(s.peek(1)) > 0 && s.err == nil }

// take returns n bytes, valid until the stream is next used, or nil on failure.
func (s *stream) take(n int) []byte {
	if s.err != nil {
		return nil
	}
	if n <= s.reader.Buffered() {
		taken, _ := s.reader.Peek(n)
		_, _ = s.reader.Discard(n)
		s.offset += int64(n)
		return taken[:n:n]
	}
	s.buffer = slices.Grow(s.buffer[:0], n)[:n]
	if _, err := io.ReadFull(s.reader, s.buffer); err != nil {
		s.fail(err)
		return nil
	}
	s.offset += int64(n)
	return s.buffer
}

func (s *stream) byte() byte {
	if b := s.take(1); s.err == nil {
		return b[0]
	}
	return 0
}

func (s *stream) int32() int {
	if b := s.take(4); s.err == nil {
		return int(int32(binary.BigEndian.Uint32(b)))
	}
	return 0
}

// count reads a variable-length integer that is not negative.
func (s *stream) count() int {
	ahead := s.peek(maxCountBytes)
	n, rest, ok := cutCount(ahead)
	switch {
	case ok:
		s.take(len(ahead) - len(rest))
	case len(ahead) < maxCountBytes:
		s.fail(errTruncated)
	default:
		s.fail(corrupt("a length is not valid"))
	}
	return n
}

func (s *stream) text() string {
	n := s.count()
	if n > maxTextBytes {
		s.fail(corrupt("a name in its header is too long"))
	}
	return string(s.take(n))
}

// skipTo moves to the next mark and reports whether there is one before end.
func (s *stream) skipTo(mark []byte, end int64) bool {
	for s.offset < end && s.err == nil {
		ahead := s.peek(s.reader.Size())
		if at := bytes.Index(ahead, mark); at >= 0 {
			s.take(at)
			return s.offset < end
		}
		if len(ahead) < s.reader.Size() {
			break
		}
		s.take(len(ahead) - len(mark) + 1)
	}
	return false
}

// Hadoop writes a count up to 127 as one byte. A larger one is the byte
// countPrefix-n, and then n bytes, big-endian.
const (
	countPrefix   = 0x90
	maxCountBytes = 5
)

func appendCount(encoded []byte, n int) []byte {
	if n <= 127 {
		return append(encoded, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	encoded = append(encoded, byte(countPrefix-size))
	for i := size - 1; i >= 0; i-- {
		encoded = append(encoded, byte(n>>(8*i)))
	}
	return encoded
}

func cutCount(encoded []byte) (n int, rest []byte, ok bool) {
	if len(encoded) == 0 {
		return 0, nil, false
	}
	if encoded[0] <= 127 {
		return int(encoded[0]), encoded[1:], true
	}
	size := countPrefix - int(encoded[0])
	if size < 1 || size >= min(maxCountBytes, len(encoded)) {
		return 0, nil, false
	}
	for _, b := range encoded[1 : 1+size] {
		n = n<<8 | int(b)
	}
	return n, encoded[1+size:], true
}

func appendText(encoded []byte, text string) []byte {
	return append(appendCount(encoded, len(text)), text...)
}

func appendBool(encoded []byte, b bool) []byte {
	if b {
		return append(encoded, 1)
	}
	return append(encoded, 0)
}

package format

import (
	"bytes"
	"io"
	"math"
	"sync"

	"github.com/weftmr/weft/mrruntime/settings"
)

// overreadBytes is how far past its range a scanner first reads for the end of
// its last line.
const overreadBytes = 4 << 10

// scanners keeps one buffer going through all the small files of a split.
var scanners = sync.Pool{New: func() any { return new(lineScanner) }}

// lineScanner cuts a file into lines, in place in its buffer.
type lineScanner struct {
	source  *Source
	content io.Reader
	// delimiter is empty for LF, CRLF and CR.
	delimiter []byte
	readBytes int
	// rangeEnd is the last offset at which a line of the range can start.
	rangeEnd int64

	// buffer holds the content from the offset base on.
	buffer []byte
	base   int64
	// The next line begins at buffer[head]. No delimiter begins between there
	// and buffer[searched].
	head, searched int
	// Each is where in buffer that byte is next, len(buffer) if nowhere, or less
	// than searched if not known. So a file without CR is searched for it once a
	// buffer, not once a line.
	nextLF, nextCR int

	// drained is set once buffer ends where the content does.
	drained bool
	// unterminated is set once the content has ended within a line.
	unterminated bool
	err          error
}

// newLineScanner returns a scanner at the first line of the source's range.
func newLineScanner(source *Source, delimiter []byte, aligned bool) (s *lineScanner, err error) {
	source.Offset = source.Start
	from := source.Start
	if !aligned {
		if from, err = scanStart(source, delimiter); err != nil {
			return nil, err
		}
	}
	s = scanners.Get().(*lineScanner)
	*s = lineScanner{
		source: source, delimiter: delimiter, readBytes: settings.ReadBufferBytes.Get(source.Conf),
		buffer: s.buffer[:0], base: from,
	}
	s.content, s.rangeEnd = source.Content(from)
	if aligned {
		s.rangeEnd--
		return s, nil
	}
	// A delimiter that starts in a range may end this far past it.
	overhang := int64(max(len(delimiter)-1, 0))
	s.rangeEnd += min(overhang, math.MaxInt64-s.rangeEnd)
	if source.Start > 0 {
		s.skipPast(source.Start + overhang)
	}
	return s, nil
}

// scanStart returns an offset from which a scan finds the first delimiter that
// starts in the range, just as a scan of the whole file would. That is any early
// enough offset that is not inside an occurrence of the delimiter: in "aaa",
// only the bytes before tell which "aa" counts.
func scanStart(source *Source, delimiter []byte) (int64, error) {
	if len(delimiter) <= 1 {
		return source.Start, nil
	}
	reach := int64(len(delimiter) - 1)
	var window []byte
	from := source.Start
	for base := from; from > 0; {
		low := max(from-reach, 0)
		if low < base {
			base = max(low-overreadBytes, 0)
			window = make([]byte, min(from+reach, source.FileSize)-base)
			if n, err := source.File.ReadAt(window, base); n < len(window) {
				return 0, err
			}
		}
		around := window[low-base : min(from+reach, source.FileSize)-base]
		at := bytes.Index(around, delimiter)
		if at < 0 {
			break
		}
		from = low + int64(at)
	}
	return from, nil
}

func (s *lineScanner) release() {
	*s = lineScanner{buffer: s.buffer}
	scanners.Put(s)
}

// offset is where the next line starts.
func (s *lineScanner) offset() int64 { return s.base + int64(s.head) }

// skipPast moves to the first line that starts after an offset. It keeps
// nothing of the lines before, and gives up at the end of the range.
func (s *lineScanner) skipPast(offset int64) {
	for s.offset() <= s.rangeEnd {
		at, width := s.find()
		if width > 0 {
			s.head, s.searched = at+width, at+width
			if s.offset() > offset {
				return
			}
			continue
		}
		s.head = s.searched
		if s.drained || !s.fill() {
			s.rangeEnd = -1
		}
	}
}

// next returns a line, valid until the following call, or false at the end of
// the content or on an error.
func (s *lineScanner) next() ([]byte, bool) {
	for {
		at, width := s.find()
		if width == 0 && s.drained {
			at, s.unterminated = len(s.buffer), true
		}
		if width > 0 || s.drained {
			line := s.buffer[s.head:at:at]
			s.head, s.searched = at+width, at+width
			return line, width > 0 || len(line) > 0
		}
		if s.searched-s.head > s.source.MaxRecordBytes+len(byteOrderMark) {
			s.err = s.source.TooLarge("line")
			return nil, false
		}
		if !s.fill() {
			return nil, false
		}
	}
}

// find returns the position and width of the next delimiter in the buffer. The
// width is 0 if there is none.
func (s *lineScanner) find() (at, width int) {
	if len(s.delimiter) > 0 {
		if i := bytes.Index(s.buffer[s.searched:], s.delimiter); i >= 0 {
			return s.searched + i, len(s.delimiter)
		}
		s.searched = max(s.searched, len(s.buffer)-len(s.delimiter)+1)
		return 0, 0
	}
	if s.nextLF < s.searched {
		s.nextLF = s.locate('\n')
	}
	if s.nextCR < s.searched {
		s.nextCR = s.locate('\r')
	}
	last := len(s.buffer) - 1
	switch {
	case s.nextLF < s.nextCR:
		return s.nextLF, 1
	case s.nextCR > last, s.nextCR == last && !s.drained: // an LF may be about to follow
		s.searched = s.nextCR
		return 0, 0
	case s.nextCR < last && s.nextLF == s.nextCR+1:
		return s.nextCR, 2
	}
	return s.nextCR, 1
}

func (s *lineScanner) locate(b byte) int {
	if i := bytes.IndexByte(s.buffer[s.searched:], b); i >= 0 {
		return s.searched + i
	}
	return len(s.buffer)
}

// fill drops what is before head and reads more. It returns false on an error.
func (s *lineScanner) fill() bool {
	kept := s.buffer[s.head:]
	s.base += int64(s.head)
	want := s.readBytes
	if left := max(s.rangeEnd-s.base, 0); left < int64(want) {
		want = min(want, max(int(left), len(kept))+overreadBytes)
	}
	switch {
	case cap(s.buffer) < len(kept)+want:
		s.buffer = append(make([]byte, 0, len(kept)+len(kept)/2+want+overreadBytes), kept...)
	case s.head > 0:
		s.buffer = append(s.buffer[:0], kept...)
	}
	s.head, s.searched = 0, s.searched-s.head
	s.nextLF, s.nextCR = -1, -1

	n, err := s.content.Read(s.buffer[len(kept) : len(kept)+want])
	s.buffer = s.buffer[:len(kept)+n]
	if err == io.EOF {
		s.drained = true
	} else {
		s.err = err
	}
	return s.err == nil
}

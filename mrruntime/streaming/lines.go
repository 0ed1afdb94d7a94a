package streaming

import (
	"bytes"
	"slices"

	"github.com/weftmr/weft/mrruntime/settings"
)

// lineFormat says how records are written to a command and read from it.
type lineFormat struct {
	readsKeysAlone, writesKeysAlone bool
	inputSeparator, outputSeparator []byte
	keyFields                       int
}

func newLineFormat(lines settings.Lines, conf settings.Conf) lineFormat {
	return lineFormat{
		readsKeysAlone:  lines.Input.Get(conf) == settings.KeyOnly,
		writesKeysAlone: lines.Output.Get(conf) == settings.KeyOnly,
		inputSeparator:  []byte(lines.InputSeparator.Get(conf)),
		outputSeparator: []byte(lines.OutputSeparator.Get(conf)),
		keyFields:       lines.KeyFields.Get(conf),
	}
}

// split cuts a line of output after its key's fields. With too few, all of it is the key.
func (f *lineFormat) split(line []byte) (key, value []byte) {
	if !f.writesKeysAlone {
		if start := fieldStart(line, f.outputSeparator, f.keyFields+1); start >= 0 {
			return line[:start-len(f.outputSeparator)], line[start:]
		}
	}
	return line, nil
}

// fieldStart returns where a field starts, counted from 1, or -1 if there are too few.
func fieldStart(text, separator []byte, field int) (start int) {
	for ; field > 1; field-- {
		length := bytes.Index(text[start:], separator)
		if length < 0 {
			return -1
		}
		start += length + len(separator)
	}
	return start
}

// lineReader cuts a stream into lines, in place in its buffer. LF, CRLF and CR
// each end one.
type lineReader struct {
	// each gets a line that is longer than limit in pieces, the first also longer.
	each  func(line []byte)
	limit int
	// buffer holds the start of a line whose end has not come yet.
	buffer []byte
	// afterCR is set if the last byte was a CR, which an LF may yet belong to.
	afterCR bool
}

// room returns where to read to. Call filled next.
func (r *lineReader) room() []byte {
	r.buffer = slices.Grow(r.buffer, min(r.limit, batchBytes))
	return r.buffer[len(r.buffer):cap(r.buffer)]
}

// filled hands over the lines that n more bytes complete.
func (r *lineReader) filled(n int) {
	start, searched := 0, len(r.buffer)
	text := r.buffer[:searched+n]
	hasCR := bytes.IndexByte(text[searched:], '\r') >= 0
	for searched < len(text) {
		if r.afterCR && text[start] == '\n' {
			start, searched = start+1, searched+1
		}
		var end int
		if r.afterCR = false; hasCR {
			end = bytes.IndexAny(text[searched:], "\r\n")
		} else {
			end = bytes.IndexByte(text[searched:], '\n')
		}
		if end < 0 {
			break
		}
		end += searched
		r.each(text[start:end])
		start, searched, r.afterCR = end+1, end+1, text[end] == '\r'
	}
	if r.buffer = text; start > 0 {
		r.buffer = text[:copy(text, text[start:])]
	}
	if len(r.buffer) > r.limit {
		r.end()
	}
}

// end hands over a last line that nothing ended.
func (r *lineReader) end() {
	if len(r.buffer) > 0 {
		r.each(r.buffer)
		r.buffer = r.buffer[:0]
	}
}

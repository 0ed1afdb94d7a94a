package csv

// encoding/csv will not do here: it has no limit on a record's size, does not
// take CR as a line ending, rewrites CRLF inside quotes, and cannot find where
// records end without parsing every cell.

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

const byteOrderMark = "\uFEFF"

// records finds the records in CSV text. A quote is special only as the first
// thing in a cell, and line endings inside such quotes are data.
type records struct {
	scanner   *bufio.Scanner
	separator byte
	// offset is where the current record starts, and end where the next does.
	offset, end int64
	repeat      bool
	// Records without quotes that end before skipUntil may be passed over as one blank record.
	skipUntil int64

	// The search for a record's end resumes at searched, inside quotes or not.
	searched int
	quoted   bool
	// Each is the offset of the next such byte, or one before which there is none.
	nextLF, nextCR, nextQuote int64
}

// newRecords reads content, which is at an offset where a record starts. A
// record past limit bytes gives bufio.ErrTooLong.
func newRecords(content io.Reader, offset int64, separator byte, bufferBytes, limit int) *records {
	r := &records{scanner: bufio.NewScanner(content), separator: separator, offset: offset, end: offset}
	limit += len("\r\n")
	r.scanner.Buffer(make([]byte, min(bufferBytes, limit)), limit)
	r.scanner.Split(r.split)
	return r
}

// next moves to the next record. Afterwards, err tells a failure from the end.
func (r *records) next() bool {
	if r.repeat {
		r.repeat = false
		return true
	}
	r.offset = r.end
	// A Scanner offers what it has left even after a failed read.
	return r.scanner.Scan() && r.err() == nil
}

// unread makes next stay at the current record once.
func (r *records) unread() { r.repeat = true }

func (r *records) err() error { return r.scanner.Err() }

// text is the current record without its line ending, valid until next.
func (r *records) text() []byte { return r.scanner.Bytes() }

func (r *records) split(data []byte, atEOF bool) (advance int, record []byte, err error) {
	start := 0
	if r.offset == 0 && bytes.HasPrefix(data, []byte(byteOrderMark)) {
		start = len(byteOrderMark)
	}
	length, advance := start, r.skippable(data)
	if advance == 0 {
		length, advance = r.findEnd(data, start, atEOF)
	}
	if advance == 0 {
		return 0, nil, nil
	}
	r.end, r.searched, r.quoted = r.offset+int64(advance), 0, false
	return advance, data[start:length], nil
}

// skippable returns how many bytes of whole records skipUntil lets go.
func (r *records) skippable(data []byte) int {
	if r.offset >= r.skipUntil || r.searched > 0 {
		return 0
	}
	plain := data[:min(int64(r.locate(data, '"', &r.nextQuote)), r.skipUntil-r.offset)]
	// Without an LF ahead, a search from the end would be repeated for every record.
	if r.locate(data, '\n', &r.nextLF) >= len(plain) {
		return 0
	}
	return bytes.LastIndexByte(plain, '\n') + 1
}

// findEnd returns the length of the record in data without and with its line
// ending, or zeros if it needs more data.
func (r *records) findEnd(data []byte, start int, atEOF bool) (length, advance int) {
	for {
		at := r.locate(data, '"', &r.nextQuote)
		if !r.quoted {
			at = min(at, r.locate(data, '\n', &r.nextLF), r.locate(data, '\r', &r.nextCR))
		}
		switch r.searched = at; {
		case at == len(data) && atEOF:
			return at, at
		case at == len(data), at == len(data)-1 && !atEOF: // what a byte means can depend on the next
			return 0, 0
		case data[at] == '\r' && at+1 < len(data) && data[at+1] == '\n':
			return at, at + 2
		case data[at] != '"':
			return at, at + 1
		case !r.quoted:
			before := bytes.TrimRight(data[start:at], " ")
			r.quoted = len(before) == 0 || before[len(before)-1] == r.separator
		case at+1 < len(data) && data[at+1] == '"':
			r.searched++
		default:
			r.quoted = false
		}
		r.searched++
	}
}

// locate returns where b is next in data, or len(data), and remembers that in
// next so that no byte is searched twice.
func (r *records) locate(data []byte, b byte, next *int64) int {
	at := max(int(*next-r.offset), r.searched)
	if at < len(data) && data[at] != b {
		if i := bytes.IndexByte(data[at:], b); i >= 0 {
			at += i
		} else {
			at = len(data)
		}
	}
	*next = r.offset + int64(at)
	return at
}

// cell is one value of a record.
type cell struct {
	text   string
	quoted bool
}

// appendCells cuts up a record. Spaces around a cell count only inside its quotes.
func appendCells(cells []cell, record string, separator byte) ([]cell, error) {
	for {
		for record != "" && record[0] == ' ' {
			record = record[1:]
		}
		var next cell
		if next.quoted = strings.HasPrefix(record, `"`); next.quoted {
			var closed bool
			if next.text, record, closed = unquote(record[1:]); !closed {
				return nil, errors.New("a quote is never closed: the file is truncated, or a quote in a cell is not doubled")
			}
		}
		end := strings.IndexByte(record, separator)
		if end < 0 {
			end = len(record)
		}
		if bare := trim(record[:end]); !next.quoted {
			next.text = bare
		} else if bare != "" {
			return nil, errors.New(`text follows a closing quote; inside quotes, a quote must be doubled ("")`)
		}
		if cells = append(cells, next); end == len(record) {
			return cells, nil
		}
		record = record[end+1:]
	}
}

// trim is strings.TrimSpace, without a call where there is plainly nothing to trim.
func trim(text string) string {
	if text != "" && int8(text[0]) > ' ' && int8(text[len(text)-1]) > ' ' {
		return text
	}
	return strings.TrimSpace(text)
}

// unquote takes what follows an opening quote.
func unquote(s string) (text, rest string, closed bool) {
	for end := 0; ; end += 2 {
		i := strings.IndexByte(s[end:], '"')
		if i < 0 {
			return "", "", false
		}
		if end += i; !strings.HasPrefix(s[end+1:], `"`) {
			return strings.ReplaceAll(s[:end], `""`, `"`), s[end+1:], true
		}
	}
}

// isBlank reports whether a record has nothing but separators and white space.
func isBlank(record []byte, separator byte) bool {
	for _, b := range record {
		if b != separator && b != ' ' && b != '\t' {
			return false
		}
	}
	return true
}

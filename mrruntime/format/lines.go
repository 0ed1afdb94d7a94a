package format

import (
	"bytes"
	"strings"

	"github.com/weftmr/weft/mrruntime/settings"
)

// Inputs of one record to a line. LF, CRLF and CR each end a line, unless
// textinputformat.record.delimiter is set. A UTF-8 byte-order mark is dropped;
// all other bytes arrive as they are. Without that setting, a file that begins
// as UTF-16, an archive or another binary format does is an error.
var (
	// Lines reads lines keyed by their offset in the file.
	Lines Input[int64, string] = lines{}
	// LineBytes is Lines without an allocation for each line.
	LineBytes Input[int64, []byte] = lineBytes{}
	// RawLines is LineBytes that drops nothing but LF: CR and a byte-order mark
	// are data.
	RawLines Input[int64, []byte] = lineBytes{raw: true}
	// KeyValueLines cuts each line at its first tab. A line without one is a key
	// with an empty value.
	KeyValueLines Input[string, string] = keyValueLines{}
	// KeyValueLineBytes is KeyValueLines without an allocation for each line.
	KeyValueLineBytes Input[[]byte, []byte] = keyValueLineBytes{}
)

var byteOrderMark = []byte("\uFEFF")

type lineBytes struct {
	raw bool
	// aligned ranges were cut between lines, and have just the lines inside them.
	aligned bool
}

// Read follows Hadoop: a line goes to the range that holds the last byte of the
// line ending before it, or the first byte of a custom delimiter. The file's
// first range has the first line.
func (l lineBytes) Read(source *Source, yield func(int64, []byte) bool) error {
	delimiter := settings.RecordDelimiter.Get(source.Conf)
	// Whoever names a delimiter may be cutting up binary data.
	wantsText := delimiter == ""
	if l.raw && delimiter == "" {
		delimiter = "\n"
	}
	scanner, err := newLineScanner(source, []byte(delimiter), l.aligned)
	if err != nil {
		return err
	}
	defer scanner.release()
	for scanner.offset() <= scanner.rangeEnd {
		offset := scanner.offset()
		source.Offset = offset
		line, ok := scanner.next()
		if !ok {
			break
		}
		if offset == 0 && wantsText {
			if err := checkIsText(line); err != nil {
				return err
			}
		}
		if offset == 0 && !l.raw {
			line = bytes.TrimPrefix(line, byteOrderMark)
			if len(line) == 0 && scanner.unterminated {
				break
			}
		}
		if len(line) > source.MaxRecordBytes {
			return source.TooLarge("line")
		}
		if !yield(offset, line) {
			return nil
		}
	}
	return scanner.err
}

type lines struct{}

func (lines) Read(source *Source, yield func(int64, string) bool) error {
	return LineBytes.Read(source, func(offset int64, line []byte) bool { return yield(offset, string(line)) })
}

type keyValueLines struct{}

func (keyValueLines) Read(source *Source, yield func(string, string) bool) error {
	separator := settings.KeyValueSeparator.Get(source.Conf)
	return LineBytes.Read(source, func(_ int64, line []byte) bool {
		key, value, _ := strings.Cut(string(line), separator)
		return yield(key, value)
	})
}

type keyValueLineBytes struct{}

func (keyValueLineBytes) Read(source *Source, yield func(key, value []byte) bool) error {
	separator := []byte(settings.KeyValueSeparator.Get(source.Conf))
	return LineBytes.Read(source, func(_ int64, line []byte) bool {
		key, value, _ := bytes.Cut(line, separator)
		return yield(key, value)
	})
}

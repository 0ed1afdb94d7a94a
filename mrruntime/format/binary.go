package format

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

// FixedLength reads records of n bytes each, keyed by their offset. A file that
// ends within a record is an error.
func FixedLength(n int) Input[int64, []byte] { return fixedLength(n) }

type fixedLength int

const fixedLengthBufferBytes = 256 << 10

// Read yields the records whose first byte is in the range.
func (n fixedLength) Read(source *Source, yield func(int64, []byte) bool) error {
	if n < 1 {
		return fmt.Errorf("format.FixedLength needs records of at least 1 byte, not %d", n)
	}
	if int(n) > source.MaxRecordBytes {
		return source.TooLarge("record")
	}
	size := int64(n)
	offset := (source.Start + size - 1) / size * size
	content, end := source.Content(offset)
	reader := bufio.NewReaderSize(content, int(min(source.Length, fixedLengthBufferBytes)+size))
	for ; offset < end; offset += size {
		source.Offset = offset
		record, err := reader.Peek(int(n))
		switch {
		case errors.Is(err, io.EOF) && len(record) == 0:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("the file is truncated: its last record has %d of %d bytes", len(record), n)
		case err != nil:
			return err
		case !yield(offset, record[:n:n]):
			return nil
		}
		_, _ = reader.Discard(int(n)) // what was peeked is buffered
	}
	return nil
}

// WholeFile reads each file as one record, keyed by its path.
var WholeFile Input[string, []byte] = wholeFile{}

type wholeFile struct{}

func (wholeFile) Split(_ context.Context, request SplitRequest) ([][]Range, error) {
	return request.Pack(request.Files), nil
}

func (wholeFile) Read(source *Source, yield func(string, []byte) bool) error {
	source.Offset = 0
	limit := int64(source.MaxRecordBytes)
	if source.FileSize > limit && !source.Compressed() {
		return source.TooLarge("file")
	}
	content, _ := source.Content(0)
	whole := bytes.NewBuffer(make([]byte, 0, min(source.FileSize, limit)+bytes.MinRead))
	n, err := whole.ReadFrom(io.LimitReader(content, limit+1))
	if err != nil {
		return err
	}
	if n > limit {
		return source.TooLarge("file")
	}
	yield(source.Path, whole.Bytes())
	return nil
}

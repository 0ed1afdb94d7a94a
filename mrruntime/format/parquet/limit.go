package parquet

import (
	"bufio"
	"fmt"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pqformat "github.com/parquet-go/parquet-go/format"

	"github.com/weftmr/weft/mrruntime/format"
)

// minPageLimit keeps ordinary pages readable under a low record limit.
const minPageLimit = 8 << 20

// checkPages refuses a page far past the record limit before it is loaded, since
// the library holds the whole of each.
func checkPages(source *format.Source, column *pqformat.ColumnMetaData) error {
	limit := max(2*int64(source.MaxRecordBytes), minPageLimit)
	if column.TotalUncompressedSize <= limit {
		return nil
	}
	largest, err := largestPage(source, column)
	if err != nil {
		return fmt.Errorf("the Parquet file is corrupt: %w", err)
	}
	if largest > limit {
		return fmt.Errorf("the column %q has a page of %d bytes: write smaller pages, or else %w", column.PathInSchema, largest, source.TooLarge("row"))
	}
	return nil
}

func largestPage(source *format.Source, column *pqformat.ColumnMetaData) (largest int64, err error) {
	at := firstPage(column)
	for end := at + column.TotalCompressedSize; at < end; {
		stored := io.NewSectionReader(source.File, at, end-at)
		buffered := bufio.NewReader(stored)
		var header pqformat.PageHeader
		if err := guarded(func() error {
			return thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffered)).Decode(&header)
		}); err != nil {
			return 0, err
		}
		read, _ := stored.Seek(0, io.SeekCurrent)
		at += read - int64(buffered.Buffered()) + int64(max(header.CompressedPageSize, 0))
		largest = max(largest, int64(header.UncompressedPageSize))
	}
	return largest, nil
}

func firstPage(column *pqformat.ColumnMetaData) int64 {
	if column.DictionaryPageOffset > 0 {
		return column.DictionaryPageOffset
	}
	return column.DataPageOffset
}

func isBytes(kind pq.Kind) bool { return kind == pq.ByteArray || kind == pq.FixedLenByteArray }

// valueBytes counts a number as eight bytes, and no value as less than one.
func valueBytes(v *pq.Value, isBytes bool) int {
	if isBytes {
		return max(len(v.ByteArray()), 1)
	}
	return 8
}

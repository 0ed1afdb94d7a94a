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

const (
	maxBatchRows = 32
	// minPageLimit keeps ordinary pages readable under a low record limit.
	minPageLimit = 8 << 20
)

// batchRows is how many of a group's rows to read at once. The library holds
// the whole of each page that they touch, so a page far past the record limit
// is refused before it is loaded.
func batchRows(source *format.Source, group pqformat.RowGroup, conversion *conversion) (int, error) {
	limit, rows := max(2*int64(source.MaxRecordBytes), minPageLimit), int64(maxBatchRows)
	for i := range conversion.Schema().Columns() {
		column := conversion.Column(i)
		if column < 0 || column >= len(group.Columns) || group.Columns[column].MetaData.TotalUncompressedSize <= limit {
			continue
		}
		largest, err := largestPage(source, &group.Columns[column].MetaData)
		if err != nil {
			return 0, fmt.Errorf("the Parquet file is corrupt: %w", err)
		}
		if largest > limit {
			return 0, fmt.Errorf("the column %q has a page of %d bytes: write smaller pages, or else %w",
				group.Columns[column].MetaData.PathInSchema, largest, source.TooLarge("row"))
		}
		rows = min(rows, limit/max(largest, 1))
	}
	return int(rows), nil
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

// rowBytes counts each number as eight bytes.
func rowBytes(row pq.Row) (size int) {
	for _, value := range row {
		if kind := value.Kind(); kind == pq.ByteArray || kind == pq.FixedLenByteArray {
			size += len(value.ByteArray())
		} else {
			size += 8
		}
	}
	return size
}

// Package parquet reads and writes Parquet files as Go structs, which take the
// tags of github.com/parquet-go/parquet-go.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	pqformat "github.com/parquet-go/parquet-go/format"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/format"
)

// columnBufferBytes is held for each column that is read.
const columnBufferBytes = 64 << 10

// Input reads the columns that Row has, in parallel by row groups. A row's key
// is its number in its file, from 0.
func Input[Row any]() format.Input[int64, Row] { return input[Row]{} }

type input[Row any] struct{}

func (input[Row]) Split(_ context.Context, request format.SplitRequest) ([][]format.Range, error) {
	if _, err := schemaOf(reflect.TypeFor[Row]()); err != nil {
		return nil, err
	}
	return request.CutAt(func(source *format.Source, boundary func(int64) bool) error {
		_, starts, err := open(source)
		for i := 1; i < len(starts) && boundary(starts[i]); i++ {
		}
		return err
	})
}

// Read yields the row groups that start in the range.
func (input[Row]) Read(source *format.Source, yield func(int64, Row) bool) error {
	if source.FileSize == 0 {
		return nil
	}
	file, starts, err := open(source)
	if err != nil {
		return err
	}
	rows, err := newAssembler(reflect.TypeFor[Row](), file.Schema())
	if err != nil {
		return err
	}
	var first int64
	for i, group := range file.RowGroups() {
		if group.NumRows() != 0 && starts[i] >= source.Start && starts[i] < source.End() {
			source.Offset = starts[i]
			if err := prepareGroup(source, &file.Metadata().RowGroups[i], rows.columns); err != nil {
				return err
			}
			if more, err := readGroup(source, group, rows, first, yield); !more {
				return err
			}
		}
		first += group.NumRows()
	}
	return nil
}

// prepareGroup checks the pages of the columns, and lets a remote file fetch them side by side.
func prepareGroup(source *format.Source, group *pqformat.RowGroup, columns []*column) error {
	var spans []storage.Span
	for _, c := range columns {
		chunk := &group.Columns[c.index].MetaData
		if err := checkPages(source, chunk); err != nil {
			return err
		}
		spans = append(spans, storage.Span{Start: firstPage(chunk), End: firstPage(chunk) + chunk.TotalCompressedSize})
	}
	if file, ok := source.File.(interface{ ExpectColumns([]storage.Span) }); ok {
		file.ExpectColumns(spans)
	}
	return nil
}

// open also returns where each row group starts, which is inside the file and
// never before the group ahead of it.
func open(source *format.Source) (file *pq.File, starts []int64, err error) {
	source.Offset = 0
	err = guarded(func() error {
		file, err = pq.OpenFile(source.File, source.FileSize,
			pq.SkipPageIndex(true), pq.SkipBloomFilters(true), pq.ReadBufferSize(int(min(source.FileSize, columnBufferBytes))))
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("the file is truncated or corrupt, or is not Parquet: %w", err)
	}
	var start, rows int64
	for _, group := range file.Metadata().RowGroups {
		if len(group.Columns) != len(file.Schema().Columns()) {
			return nil, nil, errors.New("the Parquet file is corrupt: a row group does not have the file's columns")
		}
		if len(group.Columns) > 0 {
			start = min(max(start, firstPage(&group.Columns[0].MetaData)), source.FileSize-1)
		}
		starts = append(starts, start)
		rows += group.NumRows
	}
	if rows != file.NumRows() {
		return nil, nil, fmt.Errorf("the Parquet file is corrupt: it has %d rows, but its row groups have %d", file.NumRows(), rows)
	}
	return file, starts, nil
}

// readGroup reports whether to go on to the next group.
func readGroup[Row any](source *format.Source, group pq.RowGroup, rows *assembler, first int64, yield func(int64, Row) bool) (bool, error) {
	number, end := first, first+group.NumRows()
	unreadable := func(err error) error {
		if errors.Is(err, errRowTooLarge) {
			return source.TooLarge(fmt.Sprint("row with number ", number))
		}
		return fmt.Errorf("the Parquet rows from number %d cannot be read: %w", number, err)
	}
	for _, c := range rows.columns {
		defer c.close()
		if err := guarded(func() error { return c.open(group) }); err != nil {
			return false, unreadable(err)
		}
	}
	var row, zero Row
	for fields := reflect.ValueOf(&row).Elem(); number < end; number++ {
		row = zero
		if err := rows.next(fields, source.MaxRecordBytes); err != nil {
			return false, unreadable(err)
		}
		if !yield(number, row) {
			return false, nil
		}
	}
	if slices.ContainsFunc(rows.columns, func(c *column) bool { return !c.ended }) {
		return false, unreadable(errRowCount)
	}
	return true, nil
}

// guarded calls the library, which panics at unsuitable types and some corrupt
// files. The job's own code is never called inside it.
func guarded(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return call()
}

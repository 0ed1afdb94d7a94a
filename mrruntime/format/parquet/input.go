// Package parquet reads and writes Parquet files as Go structs, which take the
// tags of github.com/parquet-go/parquet-go.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	pq "github.com/parquet-go/parquet-go"
	pqformat "github.com/parquet-go/parquet-go/format"

	"github.com/weftmr/weft/mrruntime/format"
)

const (
	batchRows = 32
	// columnBufferBytes is held for each column that is read.
	columnBufferBytes = 64 << 10
)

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
	conversion, err := newConversion(reflect.TypeFor[Row](), file.Schema())
	if err != nil {
		return err
	}
	var first int64
	for i, group := range file.RowGroups() {
		if starts[i] >= source.Start && starts[i] < source.End() {
			source.Offset = starts[i]
			if more, err := readGroup(group, conversion, first, yield); !more {
				return err
			}
		}
		first += group.NumRows()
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
		start = min(max(start, firstPage(group)), source.FileSize-1)
		starts = append(starts, start)
		rows += group.NumRows
	}
	if rows != file.NumRows() {
		return nil, nil, fmt.Errorf("the Parquet file is corrupt: it has %d rows, but its row groups have %d", file.NumRows(), rows)
	}
	return file, starts, nil
}

func firstPage(group pqformat.RowGroup) int64 {
	if len(group.Columns) == 0 {
		return 0
	}
	column := group.Columns[0].MetaData
	if column.DictionaryPageOffset > 0 {
		return column.DictionaryPageOffset
	}
	return column.DataPageOffset
}

// readGroup reports whether to go on to the next group.
func readGroup[Row any](group pq.RowGroup, conversion *conversion, first int64, yield func(int64, Row) bool) (bool, error) {
	rows, closer := conversion.rowsOf(group)
	defer closer.Close()
	values, batch := make([]pq.Row, batchRows), make([]Row, batchRows)
	for done := int64(0); done < group.NumRows(); {
		clear(batch) // or slices that were yielded would be reused
		var n int
		err := guarded(func() (err error) {
			if n, err = rows.ReadRows(values); errors.Is(err, io.EOF) {
				err = nil
			}
			for i := 0; i < n && err == nil; i++ {
				err = conversion.Schema().Reconstruct(&batch[i], values[i])
			}
			return err
		})
		if err != nil {
			return false, fmt.Errorf("the Parquet rows from number %d cannot be read: %w", first+done, err)
		}
		if n == 0 || done+int64(n) > group.NumRows() {
			return false, fmt.Errorf("the Parquet file is corrupt: a row group does not have the %d rows that it says", group.NumRows())
		}
		for _, row := range batch[:n] {
			if !yield(first+done, row) {
				return false, nil
			}
			done++
		}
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

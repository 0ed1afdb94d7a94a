package csv

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/weftmr/weft/mrruntime/format"
)

const readBufferBytes = 256 << 10

// Input reads the rows below each file's header, keyed by their offset. Columns
// may be in any order, and those that Row lacks are ignored.
//
// A field may be a string, []byte, bool, number, time.Time, time.Duration or
// encoding.TextUnmarshaler, or a pointer to one of these.
func Input[Row any]() format.Input[int64, Row] {
	columns, err := columnsOf(reflect.TypeFor[Row]())
	if err == nil {
		_, err = new(dialect).parsers(columns)
	}
	return input[Row]{columns, err}
}

type input[Row any] struct {
	columns []column
	// err says why Row cannot be read.
	err error
}

// Split reads large files through, since only what came before tells whether a
// line ending is inside quotes.
func (in input[Row]) Split(_ context.Context, request format.SplitRequest) ([][]format.Range, error) {
	if in.err != nil {
		return nil, in.err
	}
	return request.CutAt(func(source *format.Source, boundary func(int64) bool) error {
		table, err := openTable(source, in.columns)
		if table == nil {
			return err
		}
		for table.skipUntil = request.Size; table.nextRow() && boundary(table.offset); {
			if table.offset >= table.skipUntil {
				table.skipUntil = table.offset + request.Size
			}
		}
		return table.failure()
	})
}

func (in input[Row]) Read(source *format.Source, yield func(int64, Row) bool) error {
	if in.err != nil {
		return in.err
	}
	table, err := openTable(source, in.columns)
	if table == nil {
		return err
	}
	if table.parsers, err = newDialect(source.Conf, table.separator).parsers(in.columns); err != nil {
		return err
	}
	var row, empty Row
	for _, column := range in.columns {
		table.fields = append(table.fields, reflect.ValueOf(&row).Elem().FieldByIndex(column.field.Index))
	}
	for table.nextRow() {
		offset, text := table.offset, string(table.text())
		row = empty
		if err := table.parse(text); err != nil {
			if err := source.Skip([]byte(text), err); err != nil {
				return err
			}
		} else if !yield(offset, row) {
			return nil
		}
	}
	return table.failure()
}

// table reads the rows of one range.
type table struct {
	*records
	source   *format.Source
	rangeEnd int64
	header   *header
	// Each column has a parser, and a field of the row that is being read.
	parsers []parser
	fields  []reflect.Value
	cells   []cell
}

// openTable returns nil if the file is blank or on an error.
func openTable(source *format.Source, columns []column) (*table, error) {
	header, err := findHeader(source, columns)
	if header == nil || err != nil {
		return nil, err
	}
	content, end := source.Content(source.Start)
	bufferBytes := int(min(source.Length+headerBufferBytes, readBufferBytes))
	rows := newRecords(content, source.Start, header.separator, bufferBytes, source.MaxRecordBytes)
	return &table{records: rows, source: source, rangeEnd: end, header: header}, nil
}

// nextRow moves to the range's next row of data.
func (t *table) nextRow() bool {
	for t.next() && t.offset < t.rangeEnd {
		if t.offset >= t.header.end && !isBlank(t.text(), t.separator) {
			t.source.Offset = t.offset
			return true
		}
	}
	return false
}

// failure is what stopped nextRow, unless that was the end of the range.
func (t *table) failure() error {
	err := t.err()
	if err == nil {
		return nil
	}
	t.source.Offset = t.offset
	if !errors.Is(err, bufio.ErrTooLong) {
		return err
	}
	if t.quoted {
		return fmt.Errorf("a quote is never closed, or %w", t.source.TooLarge("row"))
	}
	return t.source.TooLarge("row")
}

func (t *table) parse(text string) (err error) {
	// With one column, the header's text is too likely to be a value as well.
	if len(t.header.names) > 1 && strings.TrimPrefix(text, byteOrderMark) == t.header.text {
		return errors.New("the header is repeated, as when files are joined end to end; give them as separate inputs")
	}
	if t.cells, err = appendCells(t.cells[:0], text, t.separator); err != nil {
		return err
	}
	if first := &t.cells[0]; !first.quoted && isTotalLabel(first.text) && t.atLastRow() {
		return fmt.Errorf("the last row starts with %q, so it seems to sum up the others; remove it, or if it is data put that cell in quotes", first.text)
	}
	if err := t.header.checkWidth(t.cells); err != nil {
		return err
	}
	for i, position := range t.header.positions {
		if position < 0 {
			continue
		}
		cell := t.cells[position].text
		if err := t.parsers[i](cell, t.fields[i]); err != nil {
			return fmt.Errorf("column %q is %.100q: %w", t.header.names[position], cell, err)
		}
	}
	return nil
}

var totalLabels = []string{"total", "totals", "grand total"}

func isTotalLabel(text string) bool {
	if text == "" || text[0] <= '9' {
		return false
	}
	text = strings.TrimSuffix(text, ":")
	return slices.ContainsFunc(totalLabels, func(label string) bool {
		return len(text) == len(label) && strings.EqualFold(text, label)
	})
}

// atLastRow looks ahead, past the range if need be.
func (t *table) atLastRow() bool {
	for t.next() {
		if !isBlank(t.text(), t.separator) {
			t.unread()
			return false
		}
	}
	return t.err() == nil
}

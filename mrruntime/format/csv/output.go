package csv

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/internal/textual"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Output writes a header and then a row for each Row, with values spelled as by
// format.Text. Text that a spreadsheet would run as a formula gets an apostrophe
// before it, which Input removes.
func Output[Row any]() format.Output[format.None, Row] { return output[Row]{} }

type output[Row any] struct{}

func (output[Row]) Extension() string { return ".csv" }

func (output[Row]) NewWriter(out io.Writer, conf settings.Conf) (format.Writer[format.None, Row], error) {
	columns, err := columnsOf(reflect.TypeFor[Row]())
	if err != nil {
		return nil, err
	}
	w := &writer[Row]{out: out, separator: settings.CSVOutputSeparator.Get(conf), firstName: columns[0].name}
	for _, b := range append([]byte(usualSeparators+"\"\r\n"), w.separator) {
		w.special[b] = true
	}
	escape := settings.CSVEscapeFormulas.Get(conf)
	row := reflect.ValueOf(&w.row).Elem()
	for i, column := range columns {
		field := outputField{value: row.FieldByIndex(column.field.Index), escape: escape && isText(column.field.Type)}
		if field.append, err = appenderFor(column); err != nil {
			return nil, fmt.Errorf("the field %s: %w", column.field.Name, err)
		}
		w.fields = append(w.fields, field)
		w.addCell(i, []byte(column.name), escape, false)
	}
	return w, w.endRow()
}

// isText is false for the types whose minus sign is only ever a minus sign.
func isText(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		return isText(t.Elem())
	}
	zero := reflect.Zero(t)
	isNumber := (zero.CanInt() || zero.CanFloat()) && !textual.HasMethod(t)
	return !isNumber && t != reflect.TypeFor[time.Duration]() && t != reflect.TypeFor[time.Time]()
}

func appenderFor(column column) (textual.Appender, error) {
	t := column.field.Type
	if column.layout == "" || t != reflect.TypeFor[time.Time]() && t != reflect.TypeFor[*time.Time]() {
		return textual.NewStyle(",").For(t)
	}
	return func(text []byte, value reflect.Value) ([]byte, error) {
		if value = reflect.Indirect(value); !value.IsValid() {
			return text, nil
		}
		return value.Addr().Interface().(*time.Time).AppendFormat(text, column.layout), nil
	}, nil
}

type writer[Row any] struct {
	out       io.Writer
	separator byte
	// special bytes need quotes. They include the separators of other countries,
	// where a spreadsheet would otherwise start a cell, perhaps with a formula.
	special   [256]bool
	firstName string
	// Each record is copied to row, which fields already reflect.
	row        Row
	fields     []outputField
	cell, line []byte
}

type outputField struct {
	value  reflect.Value
	append textual.Appender
	escape bool
}

func (w *writer[Row]) Write(_ format.None, row Row) (err error) {
	w.row = row
	for i, field := range w.fields {
		if w.cell, err = field.append(w.cell[:0], field.value); err != nil {
			return err
		}
		w.addCell(i, w.cell, field.escape, i == 0 && w.looksLikeOtherRow(w.cell))
	}
	return w.endRow()
}

// looksLikeOtherRow reports whether Input could take a row that starts with an
// unquoted cell for a header or a total.
func (w *writer[Row]) looksLikeOtherRow(first []byte) bool {
	first = bytes.TrimPrefix(first, []byte(byteOrderMark))
	return string(first) == w.firstName || len(first) < 16 && isTotalLabel(string(first))
}

func (w *writer[Row]) addCell(index int, text []byte, escape, quote bool) {
	if index > 0 {
		w.line = append(w.line, w.separator)
	}
	escape = escape && looksLikeFormula(text)
	quote = quote || escape || len(bytes.TrimSpace(text)) < len(text)
	for _, b := range text {
		quote = quote || w.special[b]
	}
	if !quote {
		w.line = append(w.line, text...)
		return
	}
	w.line = append(w.line, '"')
	if escape {
		w.line = append(w.line, '\'')
	}
	for _, b := range text {
		if w.line = append(w.line, b); b == '"' {
			w.line = append(w.line, b)
		}
	}
	w.line = append(w.line, '"')
}

func (w *writer[Row]) endRow() error {
	if isBlank(w.line, w.separator) {
		// Readers skip a blank row.
		w.line = append([]byte(`""`), w.line...)
	}
	w.line = append(w.line, '\n')
	_, err := w.out.Write(w.line)
	w.line = w.line[:0]
	return err
}

func (*writer[Row]) Close() error { return nil }

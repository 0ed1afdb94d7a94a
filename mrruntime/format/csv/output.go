package csv

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"time"
	"unicode/utf8"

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
		w.marks[b] = special
	}
	for b := range w.marks {
		if b <= ' ' || b >= utf8.RuneSelf {
			w.marks[b] |= maybeSpace
		}
	}
	escape := settings.CSVEscapeFormulas.Get(conf)
	row := reflect.ValueOf(&w.row).Elem()
	for i, column := range columns {
		field := outputField{value: row.FieldByIndex(column.field.Index), escape: escape && isText(column.field.Type)}
		if field.append, err = appenderFor(column); err != nil {
			return nil, fmt.Errorf("the field %s: %w", column.field.Name, err)
		}
		w.fields = append(w.fields, field)
		w.line = append(w.startCell(i), column.name...)
		w.protect(len(w.line)-len(column.name), escape, false)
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

const (
	// special bytes need quotes. They include the separators of other countries,
	// where a spreadsheet would otherwise start a cell, perhaps with a formula.
	special = 1 << iota
	// maybeSpace bytes can be part of white space, which needs quotes at a cell's ends.
	maybeSpace
)

type writer[Row any] struct {
	out       io.Writer
	separator byte
	// marks has those of each byte.
	marks     [256]byte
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
	for i := range w.fields {
		field, line := &w.fields[i], w.startCell(i)
		if w.line, err = field.append(line, field.value); err != nil {
			w.line = line[:0]
			return err
		}
		w.protect(len(line), field.escape, i == 0 && w.looksLikeOtherRow(w.line))
	}
	return w.endRow()
}

// looksLikeOtherRow reports whether Input could take a row that starts with an
// unquoted cell for a header or a total.
func (w *writer[Row]) looksLikeOtherRow(first []byte) bool {
	first = bytes.TrimPrefix(first, []byte(byteOrderMark))
	return string(first) == w.firstName || len(first) < 16 && isTotalLabel(string(first))
}

func (w *writer[Row]) startCell(index int) []byte {
	if index == 0 {
		return w.line
	}
	return append(w.line, w.separator)
}

// protect quotes and escapes the line's last cell, if it needs that.
func (w *writer[Row]) protect(start int, escape, quote bool) {
	text := w.line[start:]
	escape = escape && looksLikeFormula(text)
	var marks byte
	for _, b := range text {
		marks |= w.marks[b]
	}
	if !quote && !escape && marks&special == 0 && (marks&maybeSpace == 0 || len(bytes.TrimSpace(text)) == len(text)) {
		return
	}
	w.cell = append(w.cell[:0], text...)
	w.line = append(w.line[:start], '"')
	if escape {
		w.line = append(w.line, '\'')
	}
	for _, b := range w.cell {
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

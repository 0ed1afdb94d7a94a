package csv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/internal/textual"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// usualSeparators are tried in this order.
	usualSeparators = ",;\t|"
	// The header is sought within this many rows and bytes of a file's start.
	headerRows  = 30
	headerBytes = 1 << 20

	headerBufferBytes = 4 << 10
)

// header is a row taken as the names of a file's columns.
type header struct {
	text      string
	separator byte
	// end is the offset of the row after it.
	end   int64
	names []string
	// positions has the index in names of each of the struct's columns, or -1.
	positions []int
	found     int
	missing   []string
	ambiguity error
}

// findHeader returns the first row that names the columns, under whichever
// separator makes it do so. Rows above it are titles and notes. A file with
// only blank rows has no header, and that is no error.
func findHeader(source *format.Source, columns []column) (*header, error) {
	separators := []byte(usualSeparators)
	if set := settings.CSVInputSeparator.Get(source.Conf); set != 0 {
		separators = []byte{set}
	}
	source.Offset = 0
	var best *header
	for _, separator := range separators {
		content, _ := source.Content(0)
		rows := newRecords(io.LimitReader(content, headerBytes), 0, separator, headerBufferBytes, headerBytes)
		for tried := 0; tried < headerRows && rows.next(); {
			if isBlank(rows.text(), separator) {
				continue
			}
			tried++
			candidate := tryHeader(rows, columns)
			if best == nil || candidate.betterThan(best) {
				best = candidate
			}
			if candidate.found == len(columns) {
				return candidate, candidate.problem()
			}
			if candidate.usable() {
				break
			}
		}
		if err := rows.err(); err != nil {
			return nil, err
		}
		if best == nil && rows.end < headerBytes {
			return nil, nil
		}
	}
	if best == nil {
		return nil, fmt.Errorf("the first %d bytes have no header", headerBytes)
	}
	return best, best.problem()
}

func tryHeader(rows *records, columns []column) *header {
	h := &header{text: string(rows.text()), separator: rows.separator, end: rows.end}
	cells, _ := appendCells(nil, h.text, h.separator) // a malformed row names nothing
	for _, cell := range cells {
		h.names = append(h.names, unescapeFormula(cell.text))
	}
	for _, column := range columns {
		position, err := textual.FindColumn(h.names, column.name)
		h.positions, h.ambiguity = append(h.positions, position), cmp.Or(h.ambiguity, err)
		if position >= 0 {
			h.found++
		} else if !column.optional {
			h.missing = append(h.missing, column.name)
		}
	}
	return h
}

func (h *header) usable() bool { return h.found > 0 && len(h.missing) == 0 }

func (h *header) betterThan(other *header) bool {
	if h.usable() != other.usable() {
		return h.usable()
	}
	return h.found > other.found
}

func (h *header) problem() error {
	switch {
	case h.usable() && h.end < headerBytes:
		return h.ambiguity
	case h.usable():
		return fmt.Errorf("the header does not end within the first %d bytes", headerBytes)
	case !utf8.ValidString(h.text):
		return errors.New(`the file is not UTF-8 text; save it as "CSV UTF-8"`)
	case h.found > 0:
		return fmt.Errorf("the header lacks the columns %q; it is %.200q", h.missing, h.text)
	}
	return fmt.Errorf("none of the first %d rows is a header with the columns %q; the file starts %.200q (for an unusual separator, set %s)",
		headerRows, h.missing, h.text, settings.CSVInputSeparator.Key)
}

// checkWidth allows a row to differ from the header only in empty cells under
// the header's own trailing separators. Anything else may mean shifted cells.
func (h *header) checkWidth(cells []cell) error {
	named := len(h.names)
	for h.names[named-1] == "" {
		named--
	}
	switch {
	case len(cells) < named:
		return fmt.Errorf("the row has %d cells, but the header has %d", len(cells), named)
	case len(cells) > len(h.names), slices.ContainsFunc(cells[named:], func(c cell) bool { return c.text != "" }):
		return fmt.Errorf("the row has %d cells, but the header has %d; a cell that contains %q must be in quotes",
			len(cells), named, h.separator)
	}
	return nil
}

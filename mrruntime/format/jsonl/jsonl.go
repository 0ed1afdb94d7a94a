// Package jsonl reads and writes JSON Lines: one JSON value to a line, mapped
// to Go as by encoding/json.
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/goccy/go-json" // the rules of encoding/json, several times as quick

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Input reads a Row from each line that is not blank, keyed by the line's offset.
func Input[Row any]() format.Input[int64, Row] { return input[Row]{} }

type input[Row any] struct{}

func (input[Row]) Read(source *format.Source, yield func(int64, Row) bool) error {
	// Another input of the job may have set a delimiter for its own lines.
	conf := source.Conf
	source.Conf = settings.Merge(conf, settings.Conf{settings.RecordDelimiter.Key: ""})
	defer func() { source.Conf = conf }()

	var refused error
	var row, zero Row
	err := format.LineBytes.Read(source, func(offset int64, line []byte) bool {
		// Files joined end to end have a byte-order mark where each began.
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if len(text) == 0 {
			return true
		}
		row = zero
		if err := parse(text, &row); err != nil {
			refused = source.Skip(line, err)
			return refused == nil
		}
		return yield(offset, row)
	})
	return errors.Join(err, refused)
}

func parse[Row any](text []byte, row *Row) error {
	// encoding/json would pass over both of these in silence.
	if !utf8.Valid(text) {
		return errors.New("the line is not UTF-8 text; save the file as UTF-8")
	}
	if string(text) == "null" && reflect.TypeFor[Row]().Kind() == reflect.Struct {
		return errors.New("the line is null, not an object")
	}
	if err := json.Unmarshal(text, row); err != nil {
		return explain(text, err)
	}
	return nil
}

func explain(text []byte, err error) error {
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	_, isSyntax := errors.AsType[*json.SyntaxError](err)
	badTime, isTime := errors.AsType[*time.ParseError](err)
	switch {
	case isTime:
		return fmt.Errorf("%q is not a time spelled as a time.Time field needs, such as 2006-01-02T15:04:05Z; read other spellings into a string", badTime.Value)
	case text[0] == '[' && (isSyntax || isMismatch && mismatch.Field == ""):
		return fmt.Errorf("the line starts a JSON array, but JSON Lines has one record to a line (`jq -c '.[]'` converts): %w", err)
	case isSyntax:
		return fmt.Errorf("the line is not one whole JSON value: %w", err)
	case isMismatch && mismatch.Field != "":
		article := "a"
		if strings.HasPrefix(mismatch.Value, "number ") {
			article = "the" // it goes on to give the number
		}
		return errors.Join(fmt.Errorf("%q is %s JSON %.100s, but the job reads it as %v", mismatch.Field, article, mismatch.Value, mismatch.Type), errors.Unwrap(mismatch))
	}
	return err
}

// Output writes each Row as a line. A string that is not UTF-8 is an error.
func Output[Row any]() format.Output[format.None, Row] { return output[Row]{} }

type output[Row any] struct{}

func (output[Row]) Extension() string { return ".jsonl" }

func (output[Row]) NewWriter(out io.Writer, _ settings.Conf) (format.Writer[format.None, Row], error) {
	w := &writer[Row]{out: out}
	w.encoder = newEncoder(&w.line, reflect.TypeFor[Row]())
	w.encoder.SetEscapeHTML(false)
	return w, nil
}

type writer[Row any] struct {
	out     io.Writer
	encoder encoder
	line    bytes.Buffer
	// row gives each record an address without an allocation.
	row Row
}

func (w *writer[Row]) Write(_ format.None, row Row) error {
	w.row = row
	w.line.Reset()
	if err := w.encoder.Encode(&w.row); err != nil {
		return err
	}
	if err := checkUTF8(w.line.Bytes(), &w.row); err != nil {
		return err
	}
	_, err := w.line.WriteTo(w.out)
	return err
}

func (*writer[Row]) Close() error { return nil }

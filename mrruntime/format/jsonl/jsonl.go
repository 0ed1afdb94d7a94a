// Package jsonl reads and writes JSON Lines: one JSON value to a line, mapped
// to Go as by encoding/json.
package jsonl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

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
	err := format.LineBytes.Read(source, func(offset int64, line []byte) bool {
		// Files joined end to end have a byte-order mark where each began.
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if len(text) == 0 {
			return true
		}
		row, err := parse[Row](text)
		if err != nil {
			refused = source.Skip(line, err)
			return refused == nil
		}
		return yield(offset, row)
	})
	return errors.Join(err, refused)
}

// decoding has the rules of encoding/json, whose successor reads a line in one
// pass and is twice as quick.
var decoding = jsonv2.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv1.ReportErrorsWithLegacySemantics(false),
	jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(func(in *jsontext.Decoder, number *json.Number) error {
		return (*jsonv1.Number)(number).UnmarshalJSONFrom(in)
	})),
)

func parse[Row any](text []byte) (row Row, err error) {
	// encoding/json would pass over both of these in silence.
	if !utf8.Valid(text) {
		return row, errors.New("the line is not UTF-8 text; save the file as UTF-8")
	}
	if string(text) == "null" && reflect.TypeFor[Row]().Kind() == reflect.Struct {
		return row, errors.New("the line is null, not an object")
	}
	if err = jsonv2.Unmarshal(text, &row, decoding); err == nil {
		return row, nil
	}
	mismatch, isMismatch := errors.AsType[*jsonv2.SemanticError](err)
	_, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	badTime, isTime := errors.AsType[*time.ParseError](err)
	switch {
	case isTime:
		return row, fmt.Errorf("%q is not a time spelled as a time.Time field needs, such as 2006-01-02T15:04:05Z; read other spellings into a string", badTime.Value)
	case text[0] == '[' && (isSyntax || isMismatch && mismatch.JSONPointer == ""):
		return row, fmt.Errorf("the line starts a JSON array, but JSON Lines has one record to a line (`jq -c '.[]'` converts): %w", err)
	case isSyntax:
		return row, fmt.Errorf("the line is not one whole JSON value: %w", err)
	case isMismatch && mismatch.JSONPointer != "":
		field := strings.Join(slices.Collect(mismatch.JSONPointer.Tokens()), ".")
		if mismatch.JSONKind == '0' && len(mismatch.JSONValue) > 0 {
			return row, fmt.Errorf("%q is the JSON number %.100s, but the job reads it as %v", field, mismatch.JSONValue, mismatch.GoType)
		}
		return row, errors.Join(fmt.Errorf("%q is a JSON %s, but the job reads it as %v", field, kindName(mismatch.JSONKind), mismatch.GoType), mismatch.Err)
	}
	return row, err
}

func kindName(kind jsontext.Kind) string {
	return cmp.Or(map[jsontext.Kind]string{'{': "object", '[': "array", 't': "bool", 'f': "bool"}[kind], kind.String())
}

// Output writes each Row as a line. A string that is not UTF-8 is an error.
func Output[Row any]() format.Output[format.None, Row] { return output[Row]{} }

type output[Row any] struct{}

func (output[Row]) Extension() string { return ".jsonl" }

func (output[Row]) NewWriter(out io.Writer, _ settings.Conf) (format.Writer[format.None, Row], error) {
	w := &writer[Row]{out: out}
	w.encoder = json.NewEncoder(&w.line)
	w.encoder.SetEscapeHTML(false)
	return w, nil
}

type writer[Row any] struct {
	out     io.Writer
	encoder *json.Encoder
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

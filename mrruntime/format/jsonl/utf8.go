package jsonl

import (
	"bytes"
	"fmt"
	"reflect"
	"unicode/utf8"
)

// checkUTF8 refuses a row whose line is not what it holds: encoding/json writes
// U+FFFD for the bytes of a string that are not UTF-8, and passes those of a
// json.RawMessage through.
func checkUTF8(line []byte, row any) error {
	text, found := "", false
	switch {
	case !utf8.Valid(line):
		text, found = string(bytes.TrimSpace(line)), true
	case bytes.Contains(line, []byte(`\ufffd`)), bytes.Contains(line, []byte("\ufffd")): // as Go's version has it
		text, found = findInvalid(reflect.ValueOf(row))
	}
	if found {
		return fmt.Errorf("JSON cannot hold %.200q, which is not UTF-8; make it a []byte to keep its bytes, or apply strings.ToValidUTF8", text)
	}
	return nil
}

func findInvalid(v reflect.Value) (text string, found bool) {
	visit := func(inner reflect.Value) {
		if !found {
			text, found = findInvalid(inner)
		}
	}
	switch v.Kind() {
	case reflect.String:
		return v.String(), !utf8.ValidString(v.String())
	case reflect.Pointer, reflect.Interface:
		visit(v.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for key, value := range v.Seq2() {
			visit(key)
			visit(value)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				visit(value)
			}
		}
	}
	return text, found
}

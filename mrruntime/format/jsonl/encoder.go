package jsonl

import (
	standard "encoding/json"
	"io"
	"reflect"

	"github.com/goccy/go-json"
)

type encoder interface {
	Encode(row any) error
	SetEscapeHTML(on bool)
}

// newEncoder keeps a pointer to a pointer, such as a **big.Int, from the quick
// encoder, which follows only the first and marshals whatever memory is there.
func newEncoder(out io.Writer, row reflect.Type) encoder {
	if mayHoldDoublePointer(reflect.PointerTo(row), map[reflect.Type]bool{}) {
		return standard.NewEncoder(out)
	}
	return json.NewEncoder(out)
}

func mayHoldDoublePointer(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Pointer:
		return t.Elem().Kind() == reflect.Pointer || mayHoldDoublePointer(t.Elem(), seen)
	case reflect.Slice, reflect.Array, reflect.Map:
		return mayHoldDoublePointer(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if (field.IsExported() || field.Anonymous) && mayHoldDoublePointer(field.Type, seen) {
				return true
			}
		}
	}
	return false
}

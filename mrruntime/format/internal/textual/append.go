// Package textual relates Go types to text: values to their spelling, and fields
// to column names.
package textual

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
)

// Appender appends the text of an addressable value.
type Appender func(text []byte, value reflect.Value) ([]byte, error)

// Style makes Appenders. Neither it nor they are safe for concurrent use.
type Style struct {
	separator string
	// made holds an Appender's place while it is made, for types that contain themselves.
	made map[reflect.Type]*Appender
}

// NewStyle returns a Style that puts separator between a struct's fields.
func NewStyle(separator string) *Style {
	return &Style{separator, map[reflect.Type]*Appender{}}
}

// For returns the Appender of a type, or says why the type has no text.
func (s *Style) For(t reflect.Type) (Appender, error) {
	if made := s.made[t]; made != nil {
		if *made != nil {
			return *made, nil
		}
		return func(text []byte, v reflect.Value) ([]byte, error) { return (*made)(text, v) }, nil
	}
	made := new(Appender)
	s.made[t] = made
	if *made = byMethod(t); *made != nil {
		return *made, nil
	}
	var err error
	if *made, err = s.byKind(t); err != nil {
		clear(s.made)
	}
	return *made, err
}

// HasMethod reports whether a type says for itself what its text is.
func HasMethod(t reflect.Type) bool { return byMethod(t) != nil }

func byMethod(t reflect.Type) Appender {
	switch reflect.New(t).Interface().(type) {
	case encoding.TextAppender:
		return func(text []byte, v reflect.Value) ([]byte, error) {
			return v.Addr().Interface().(encoding.TextAppender).AppendText(text)
		}
	case encoding.TextMarshaler:
		return func(text []byte, v reflect.Value) ([]byte, error) {
			marshaled, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
			return append(text, marshaled...), err
		}
	case fmt.Stringer:
		return func(text []byte, v reflect.Value) ([]byte, error) {
			return append(text, v.Addr().Interface().(fmt.Stringer).String()...), nil
		}
	}
	return nil
}

func (s *Style) byKind(t reflect.Type) (Appender, error) {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return func(text []byte, v reflect.Value) ([]byte, error) { return append(text, v.String()...), nil }, nil
	case t.Kind() == reflect.Bool:
		return func(text []byte, v reflect.Value) ([]byte, error) { return strconv.AppendBool(text, v.Bool()), nil }, nil
	case zero.CanInt():
		return func(text []byte, v reflect.Value) ([]byte, error) { return strconv.AppendInt(text, v.Int(), 10), nil }, nil
	case zero.CanUint():
		return func(text []byte, v reflect.Value) ([]byte, error) { return strconv.AppendUint(text, v.Uint(), 10), nil }, nil
	case zero.CanFloat():
		bits := t.Bits()
		return func(text []byte, v reflect.Value) ([]byte, error) { return appendFloat(text, v.Float(), bits), nil }, nil
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return s.list(t)
	case t.Kind() == reflect.Struct:
		return s.fields(t)
	case t.Kind() == reflect.Pointer:
		return s.pointer(t)
	case t.Kind() == reflect.Interface:
		return s.appendDynamic, nil
	}
	return nil, noText(t)
}

func noText(t reflect.Type) error {
	return fmt.Errorf("%v cannot be written as text: give it a String method, or make it a struct with exported fields", t)
}

// appendFloat uses the fewest digits that read back the same, and an exponent
// only for extremes.
func appendFloat(text []byte, f float64, bits int) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(text, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(text, f, 'f', -1, bits)
}

func (s *Style) list(t reflect.Type) (Appender, error) {
	if t.Elem() == reflect.TypeFor[byte]() {
		return func(text []byte, v reflect.Value) ([]byte, error) { return append(text, v.Bytes()...), nil }, nil
	}
	element, err := s.For(t.Elem())
	return func(text []byte, v reflect.Value) (_ []byte, err error) {
		for i := 0; i < v.Len() && err == nil; i++ {
			if i > 0 {
				text = append(text, ',')
			}
			text, err = element(text, v.Index(i))
		}
		return text, err
	}, err
}

// Fields lists a struct's exported fields. Those of an embedded struct stand in
// its place.
func Fields(t reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for field := range t.Fields() {
		switch {
		case field.Anonymous && field.Type.Kind() == reflect.Struct && !HasMethod(field.Type):
			for _, inner := range Fields(field.Type) {
				inner.Index = append([]int{field.Index[0]}, inner.Index...)
				fields = append(fields, inner)
			}
		case field.IsExported():
			fields = append(fields, field)
		}
	}
	return fields
}

func (s *Style) fields(t reflect.Type) (_ Appender, err error) {
	fields := Fields(t)
	if len(fields) == 0 && t.NumField() > 0 {
		return nil, noText(t)
	}
	appenders := make([]Appender, len(fields))
	for i, field := range fields {
		if appenders[i], err = s.For(field.Type); err != nil {
			return nil, err
		}
	}
	return func(text []byte, v reflect.Value) (_ []byte, err error) {
		for i := 0; i < len(fields) && err == nil; i++ {
			if i > 0 {
				text = append(text, s.separator...)
			}
			text, err = appenders[i](text, v.FieldByIndex(fields[i].Index))
		}
		return text, err
	}, nil
}

func (s *Style) pointer(t reflect.Type) (Appender, error) {
	target, err := s.For(t.Elem())
	return func(text []byte, v reflect.Value) ([]byte, error) {
		if v.IsNil() {
			return text, nil
		}
		return target(text, v.Elem())
	}, err
}

func (s *Style) appendDynamic(text []byte, v reflect.Value) ([]byte, error) {
	if v.IsNil() {
		return text, nil
	}
	appender, err := s.For(v.Elem().Type())
	if err != nil {
		return nil, err
	}
	addressable := reflect.New(v.Elem().Type()).Elem()
	addressable.Set(v.Elem())
	return appender(text, addressable)
}

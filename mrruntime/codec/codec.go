// Package codec turns keys and values into bytes. Keys are encoded so that the
// order of their bytes is the order of the keys, which lets the sorter work
// without decoding them.
package codec

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// Codec is a serializer of the user's own. It must be safe for concurrent use.
type Codec[T any] interface {
	// Append appends the encoding of value to dst.
	Append(dst []byte, value T) ([]byte, error)
	// Decode is the reverse. It must not keep data.
	Decode(data []byte) (T, error)
}

// Scheme says how a type is encoded.
type Scheme[T any] struct {
	form   form
	layout *layout
	custom Codec[T]
	// size is that of every encoding in the form fixed.
	size int
}

type form uint8

const (
	rawBytes form = iota // the bytes themselves
	rawString
	nothing
	fixed // the layout has words
	structured
	custom
)

// Key returns the order-preserving scheme for T.
func Key[T any]() (Scheme[T], error) { return automatic[T](true) }

// Value returns the compact scheme for T.
func Value[T any]() (Scheme[T], error) { return automatic[T](false) }

// Custom returns the scheme that uses a Codec.
func Custom[T any](codec Codec[T]) Scheme[T] { return Scheme[T]{form: custom, custom: codec} }

func automatic[T any](ordered bool) (Scheme[T], error) {
	typ := reflect.TypeFor[T]()
	l, err := (&compiler{ordered: ordered}).compile(typ)
	if err != nil {
		return Scheme[T]{}, fmt.Errorf("cannot encode %s: %w", typ, err)
	}
	scheme := Scheme[T]{form: structured, layout: l}
	switch {
	case l.marshals:
	case typ.Kind() == reflect.String:
		scheme.form = rawString
	case isBytes(typ):
		scheme.form = rawBytes
	case typ.Size() == 0:
		scheme.form = nothing
	case l.words != nil:
		scheme.form, scheme.size = fixed, l.words.size()
	}
	return scheme, nil
}

// Coder encodes and decodes on one goroutine. It calls fail for any error and
// returns a zero result, so that loops over records need no checks of their own.
type Coder[T any] struct {
	Scheme[T]
	fail   func(error)
	buffer []byte
	// The layout works through pointers. These two keep it off the heap.
	scratch T
	reader  reader
}

// NewCoder returns a Coder for one goroutine.
func (s Scheme[T]) NewCoder(fail func(error)) *Coder[T] { return &Coder[T]{Scheme: s, fail: fail} }

// Encode returns bytes that must not be changed. They are valid until the next
// call, or until value changes.
func (c *Coder[T]) Encode(value T) []byte {
	if c.form == rawBytes {
		return *(*[]byte)(unsafe.Pointer(&value))
	}
	return c.encode(value)
}

func (c *Coder[T]) encode(value T) []byte {
	var err error
	switch c.form {
	case rawString:
		text := *(*string)(unsafe.Pointer(&value))
		return unsafe.Slice(unsafe.StringData(text), len(text))
	case nothing:
		return nil
	case fixed:
		c.buffer = c.layout.words.append(c.buffer[:0], unsafe.Pointer(&value))
	case custom:
		c.buffer, err = c.custom.Append(c.buffer[:0], value)
	default:
		c.scratch = value
		c.buffer, err = c.layout.append(c.buffer[:0], unsafe.Pointer(&c.scratch))
	}
	if err != nil {
		c.fail(fmt.Errorf("encoding %T: %w", value, err))
	}
	return c.buffer
}

// Decode returns a value that is the caller's to keep, except that a T that is
// a byte slice is data itself.
func (c *Coder[T]) Decode(data []byte) (value T) {
	var err error
	switch c.form {
	case rawString:
		*(*string)(unsafe.Pointer(&value)) = string(data)
	case rawBytes:
		*(*[]byte)(unsafe.Pointer(&value)) = slices.Clip(data)
	case custom:
		value, err = c.custom.Decode(data)
	case fixed:
		if len(data) != c.size {
			err = errMalformed
			break
		}
		c.layout.words.decode(data, 0, unsafe.Pointer(&value))
	case structured:
		c.scratch = value
		c.reader = reader{data: data}
		c.layout.decode(&c.reader, unsafe.Pointer(&c.scratch))
		value, err = c.scratch, c.reader.finish()
	}
	if err != nil {
		c.fail(fmt.Errorf("decoding %s: %w", reflect.TypeFor[T](), err))
	}
	return value
}

// Keep is Decode, except that a byte slice too is the caller's to keep and change.
func (c *Coder[T]) Keep(data []byte) T {
	if c.form == rawBytes {
		data = bytes.Clone(data)
	}
	return c.Decode(data)
}

package codec

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"time"
	"unsafe"
)

// layout encodes the value of one type that a pointer points to. No encoding
// is a prefix of another of the same type, so encodings can be joined into a
// struct's, and inverted to reverse their order.
type layout struct {
	append func(dst []byte, p unsafe.Pointer) ([]byte, error)
	// decode fills in a zero value.
	decode func(r *reader, p unsafe.Pointer)
	// skip passes over an encoded key. Without it, the key is decoded to find its end.
	skip func(r *reader)

	typ    reflect.Type
	fields []field
	// words is set if the type is made of nothing else.
	words    words
	marshals bool
}

type compiler struct {
	// ordered chooses the encodings for keys over the shorter ones for values.
	ordered bool
	// enclosing holds the types being compiled, outermost first.
	enclosing []reflect.Type
}

func (c *compiler) compile(typ reflect.Type) (*layout, error) {
	if slices.Contains(c.enclosing, typ) {
		return nil, fmt.Errorf("%s contains itself; give it MarshalBinary and UnmarshalBinary methods", typ)
	}
	c.enclosing = append(c.enclosing, typ)
	defer func() { c.enclosing = c.enclosing[:len(c.enclosing)-1] }()

	l, err := c.choose(typ)
	if err != nil {
		return nil, err
	}
	if kind := typ.Kind(); !c.ordered && !l.marshals && (kind == reflect.Slice || kind == reflect.Map) {
		l = keepingNil(typ, l)
	}
	l.typ = typ
	if l.skip == nil {
		l.skip = func(r *reader) { l.decode(r, reflect.New(typ).UnsafePointer()) }
	}
	return l, nil
}

func (c *compiler) choose(typ reflect.Type) (*layout, error) {
	switch {
	case isTime(typ):
		return c.timeLayout(), nil
	case marshalsItself(typ):
		return c.marshalerLayout(typ), nil
	case isBytes(typ):
		return c.bytesLayout(), nil
	}
	if l := c.scalarLayout(typ.Kind()); l != nil {
		return l, nil
	}
	switch typ.Kind() {
	case reflect.String:
		return c.stringLayout(), nil
	case reflect.Struct:
		return c.structLayout(typ)
	case reflect.Array:
		return c.arrayLayout(typ)
	case reflect.Slice:
		return c.sliceLayout(typ)
	case reflect.Pointer:
		return c.pointerLayout(typ)
	case reflect.Map:
		return c.mapLayout(typ)
	}
	return nil, fmt.Errorf("%s has no encoding; use a concrete type, or supply a codec", typ)
}

func isBytes(typ reflect.Type) bool {
	return typ.Kind() == reflect.Slice && typ.Elem().Kind() == reflect.Uint8
}

// isTime also recognizes types defined as time.Time, whose Location must not be copied.
func isTime(typ reflect.Type) bool {
	return typ.Kind() == reflect.Struct && typ.ConvertibleTo(timeType)
}

type marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

var (
	timeType      = reflect.TypeFor[time.Time]()
	marshalerType = reflect.TypeFor[marshaler]()
)

func marshalsItself(typ reflect.Type) bool {
	if typ.Kind() == reflect.Struct {
		for field := range typ.Fields() {
			// Methods promoted from an embedded field would lose the other fields.
			if field.Anonymous && (field.Type.Implements(marshalerType) || reflect.PointerTo(field.Type).Implements(marshalerType)) {
				return false
			}
		}
	}
	return reflect.PointerTo(typ).Implements(marshalerType)
}

func (c *compiler) marshalerLayout(typ reflect.Type) *layout {
	at := func(p unsafe.Pointer) marshaler { return reflect.NewAt(typ, p).Interface().(marshaler) }
	appendText, readText := c.textCoding()
	return &layout{
		marshals: true,
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			data, err := at(p).MarshalBinary()
			return appendText(dst, asString(data)), err
		},
		decode: func(r *reader, p unsafe.Pointer) {
			if data := readText(r); r.err == nil {
				r.err = at(p).UnmarshalBinary(data)
			}
		},
	}
}

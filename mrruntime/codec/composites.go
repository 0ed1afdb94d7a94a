package codec

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// A list has markMore before each element and markEnd after the last, so it
// sorts before any longer list that it begins. A pointer is a list of at most one.
const (
	markEnd  = 0
	markMore = 1
)

type field struct {
	*layout
	name   string
	offset uintptr
	// invert is 0xff for a descending field of a key, and otherwise 0.
	invert byte
}

// structLayout encodes unexported fields too: dropping them would lose data silently.
func (c *compiler) structLayout(typ reflect.Type) (*layout, error) {
	var fields []field
	for declared := range typ.Fields() {
		tag := declared.Tag.Get("mr")
		if tag == "-" || declared.Name == "_" {
			continue
		}
		if tag != "" && tag != "desc" {
			return nil, fmt.Errorf(`field %s: the tag mr:%q is not mr:"desc" or mr:"-"`, declared.Name, tag)
		}
		l, err := c.compile(declared.Type)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", declared.Name, err)
		}
		f := field{layout: l, name: declared.Name, offset: declared.Offset}
		if tag == "desc" && c.ordered {
			f.invert = 0xff
		}
		fields = append(fields, f)
	}
	if w := wordsOf(fields); w != nil {
		l := wordsLayout(w)
		l.fields = fields
		return l, nil
	}
	return &layout{
		fields: fields,
		append: func(dst []byte, p unsafe.Pointer) (_ []byte, err error) {
			for i := range fields {
				f, start := &fields[i], len(dst)
				if dst, err = f.append(dst, unsafe.Add(p, f.offset)); err != nil {
					break
				}
				for i := start; f.invert != 0 && i < len(dst); i++ {
					dst[i] = ^dst[i]
				}
			}
			return dst, err
		},
		decode: func(r *reader, p unsafe.Pointer) {
			outer := r.invert
			for i := range fields {
				f := &fields[i]
				r.invert = outer ^ f.invert
				f.decode(r, unsafe.Add(p, f.offset))
			}
			r.invert = outer
		},
	}, nil
}

func (c *compiler) arrayLayout(typ reflect.Type) (*layout, error) {
	element, err := c.compile(typ.Elem())
	length, size := typ.Len(), int(typ.Elem().Size())
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) (_ []byte, err error) {
			for i := 0; i < length && err == nil; i++ {
				dst, err = element.append(dst, unsafe.Add(p, i*size))
			}
			return dst, err
		},
		decode: func(r *reader, p unsafe.Pointer) {
			for i := range length {
				element.decode(r, unsafe.Add(p, i*size))
			}
		},
	}, err
}

func (c *compiler) sliceLayout(typ reflect.Type) (*layout, error) {
	element, err := c.compile(typ.Elem())
	size := int(typ.Elem().Size())
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) (_ []byte, err error) {
			slice := reflect.NewAt(typ, p).Elem()
			first, length := slice.UnsafePointer(), slice.Len()
			for i := 0; i < length && err == nil; i++ {
				dst, err = element.append(append(dst, markMore), unsafe.Add(first, i*size))
			}
			return append(dst, markEnd), err
		},
		decode: func(r *reader, p unsafe.Pointer) {
			slice := reflect.NewAt(typ, p).Elem()
			for i := 0; r.more(); i++ {
				slice.Grow(1)
				slice.SetLen(i + 1)
				element.decode(r, unsafe.Add(slice.UnsafePointer(), i*size))
			}
		},
	}, err
}

func (c *compiler) pointerLayout(typ reflect.Type) (*layout, error) {
	target, err := c.compile(typ.Elem())
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			if p = *(*unsafe.Pointer)(p); p == nil {
				return append(dst, markEnd), nil
			}
			return target.append(append(dst, markMore), p)
		},
		decode: func(r *reader, p unsafe.Pointer) {
			if r.more() {
				fresh := reflect.New(typ.Elem()).UnsafePointer()
				target.decode(r, fresh)
				*(*unsafe.Pointer)(p) = fresh
			}
		},
	}, err
}

// keepingNil tells a nil slice or map from an empty one. As keys they are equal.
func keepingNil(typ reflect.Type, l *layout) *layout {
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			if *(*unsafe.Pointer)(p) == nil {
				return append(dst, markEnd), nil
			}
			return l.append(append(dst, markMore), p)
		},
		decode: func(r *reader, p unsafe.Pointer) {
			if !r.more() {
				return
			}
			if l.decode(r, p); *(*unsafe.Pointer)(p) == nil {
				reflect.NewAt(typ, p).Elem().Set(reflect.MakeSlice(typ, 0, 0))
			}
		},
	}
}

// mapLayout sorts the entries, so that equal maps have equal bytes.
func (c *compiler) mapLayout(typ reflect.Type) (*layout, error) {
	entryType := reflect.StructOf([]reflect.StructField{{Name: "Key", Type: typ.Key()}, {Name: "Value", Type: typ.Elem()}})
	entry, err := c.compile(entryType)
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			var encoded [][]byte
			pair := reflect.New(entryType)
			for key, value := range reflect.NewAt(typ, p).Elem().Seq2() {
				pair.Elem().Field(0).Set(key)
				pair.Elem().Field(1).Set(value)
				data, err := entry.append([]byte{markMore}, pair.UnsafePointer())
				if err != nil {
					return dst, err
				}
				encoded = append(encoded, data)
			}
			slices.SortFunc(encoded, bytes.Compare)
			return append(append(dst, bytes.Join(encoded, nil)...), markEnd), nil
		},
		decode: func(r *reader, p unsafe.Pointer) {
			result := reflect.MakeMap(typ)
			for pair := reflect.New(entryType); r.more(); pair.Elem().SetZero() {
				entry.decode(r, pair.UnsafePointer())
				result.SetMapIndex(pair.Elem().Field(0), pair.Elem().Field(1))
			}
			reflect.NewAt(typ, p).Elem().Set(result)
		},
	}, err
}

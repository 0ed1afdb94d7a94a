package codec

import (
	"encoding/binary"
	"math"
	"reflect"
	"time"
	"unsafe"
)

type (
	signed interface {
		int | int8 | int16 | int32 | int64
	}
	unsigned interface {
		uint | uint8 | uint16 | uint32 | uint64
	}
)

// scalarLayout returns nil for a kind that is not a number or a bool.
func (c *compiler) scalarLayout(kind reflect.Kind) *layout {
	switch kind {
	case reflect.Int:
		return signedLayout[int](c.ordered)
	case reflect.Int8:
		return signedLayout[int8](c.ordered)
	case reflect.Int16:
		return signedLayout[int16](c.ordered)
	case reflect.Int32:
		return signedLayout[int32](c.ordered)
	case reflect.Int64:
		return signedLayout[int64](c.ordered)
	case reflect.Uint:
		return unsignedLayout[uint](c.ordered)
	case reflect.Uint8, reflect.Bool:
		return unsignedLayout[uint8](true)
	case reflect.Uint16:
		return unsignedLayout[uint16](c.ordered)
	case reflect.Uint32:
		return unsignedLayout[uint32](c.ordered)
	case reflect.Uint64:
		return unsignedLayout[uint64](c.ordered)
	case reflect.Float32:
		return floatLayout[float32, uint32](c.ordered)
	case reflect.Float64:
		return floatLayout[float64, uint64](c.ordered)
	}
	return nil
}

// appendFixed appends the low width bytes of bits, most significant first.
func appendFixed(dst []byte, bits uint64, width int) []byte {
	return binary.BigEndian.AppendUint64(dst, bits<<(64-8*width))[:len(dst)+width]
}

// fixedLayout stores a T with the bits in flip inverted.
func fixedLayout[T signed | unsigned](flip uint64) *layout {
	return wordsLayout(words{{width: int(unsafe.Sizeof(T(0))), flip: flip}})
}

func signBit[T any]() uint64 { return 1 << (8*unsafe.Sizeof(*new(T)) - 1) }

func signedLayout[T signed](ordered bool) *layout {
	if ordered {
		return fixedLayout[T](signBit[T]()) // so that negative numbers come first
	}
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			return binary.AppendVarint(dst, int64(*(*T)(p))), nil
		},
		decode: func(r *reader, p unsafe.Pointer) { *(*T)(p) = T(r.varint()) },
	}
}

func unsignedLayout[T unsigned](ordered bool) *layout {
	if ordered {
		return fixedLayout[T](0)
	}
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			return binary.AppendUvarint(dst, uint64(*(*T)(p))), nil
		},
		decode: func(r *reader, p unsafe.Pointer) { *(*T)(p) = T(r.uvarint()) },
	}
}

// floatLayout orders keys as cmp.Compare does: -0 is 0, and all NaNs are one
// key, which comes first.
func floatLayout[F float32 | float64, Bits uint32 | uint64](ordered bool) *layout {
	l := fixedLayout[Bits](0)
	if !ordered {
		return l
	}
	width, sign := int(unsafe.Sizeof(F(0))), Bits(signBit[Bits]())
	l.words = nil
	l.append = func(dst []byte, p unsafe.Pointer) ([]byte, error) {
		bits := *(*Bits)(p)
		switch value := *(*F)(p); {
		case math.IsNaN(float64(value)):
			bits = 0
		case value < 0:
			bits = ^bits
		default:
			bits |= sign
		}
		return appendFixed(dst, uint64(bits), width), nil
	}
	l.decode = func(r *reader, p unsafe.Pointer) {
		if bits := Bits(r.fixed(width)); bits&sign != 0 {
			*(*Bits)(p) = bits &^ sign
		} else {
			*(*Bits)(p) = ^bits
		}
	}
	return l
}

// timeLayout keeps a value's offset from UTC. A key is only an instant, since
// equal instants must be one key; it is decoded in UTC.
func (c *compiler) timeLayout() *layout {
	ordered := c.ordered
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) {
			t := (*time.Time)(p)
			dst = appendFixed(dst, uint64(t.Unix())^signBit[int64](), 8)
			dst = appendFixed(dst, uint64(t.Nanosecond()), 4)
			if ordered {
				return dst, nil
			}
			_, offset := t.Zone()
			return binary.AppendVarint(dst, int64(offset)), nil
		},
		decode: func(r *reader, p unsafe.Pointer) {
			seconds := int64(r.fixed(8) ^ signBit[int64]())
			t := time.Unix(seconds, int64(r.fixed(4))).UTC()
			if !ordered {
				if offset := r.varint(); offset != 0 {
					t = t.In(time.FixedZone("", int(offset)))
				}
			}
			*(*time.Time)(p) = t
		},
	}
}

package seqfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/weftmr/weft/mrruntime/format"
)

// writable is one of Hadoop's classes for keys and values.
type writable struct {
	class string
	// writes are the kinds of Go value written as this class, and widens the
	// further kinds that can hold all its values.
	writes, widens []reflect.Kind
	encode         func(encoded []byte, v reflect.Value) []byte
	// size is the length of every encoding, or 0 if that varies.
	size int
	// decode reports whether the encoding was valid.
	decode func(encoded []byte, v reflect.Value) bool
}

const hadoopIO = "org.apache.hadoop.io."

var bigEndian = binary.BigEndian

var null = writable{
	class:  hadoopIO + "NullWritable",
	encode: func(b []byte, _ reflect.Value) []byte { return b },
	decode: func([]byte, reflect.Value) bool { return true },
}

var writables = []writable{{
	class: hadoopIO + "Text", writes: []reflect.Kind{reflect.String}, widens: []reflect.Kind{reflect.Slice},
	encode: func(b []byte, v reflect.Value) []byte { return appendText(b, v.String()) },
	decode: func(b []byte, v reflect.Value) bool {
		n, content, ok := cutCount(b)
		return ok && setContent(v, content, n)
	},
}, {
	class: hadoopIO + "BytesWritable", writes: []reflect.Kind{reflect.Slice}, widens: []reflect.Kind{reflect.String},
	encode: func(b []byte, v reflect.Value) []byte {
		return append(bigEndian.AppendUint32(b, uint32(v.Len())), v.Bytes()...)
	},
	decode: func(b []byte, v reflect.Value) bool {
		return len(b) >= 4 && setContent(v, b[4:], int(bigEndian.Uint32(b)))
	},
}, {
	class: hadoopIO + "IntWritable", writes: []reflect.Kind{reflect.Int32}, widens: []reflect.Kind{reflect.Int64, reflect.Int}, size: 4,
	encode: func(b []byte, v reflect.Value) []byte { return bigEndian.AppendUint32(b, uint32(v.Int())) },
	decode: func(b []byte, v reflect.Value) bool {
		v.SetInt(int64(int32(bigEndian.Uint32(b))))
		return true
	},
}, {
	class: hadoopIO + "LongWritable", writes: []reflect.Kind{reflect.Int64, reflect.Int}, size: 8,
	encode: func(b []byte, v reflect.Value) []byte { return bigEndian.AppendUint64(b, uint64(v.Int())) },
	decode: func(b []byte, v reflect.Value) bool {
		v.SetInt(int64(bigEndian.Uint64(b)))
		return true
	},
}, {
	class: hadoopIO + "FloatWritable", writes: []reflect.Kind{reflect.Float32}, widens: []reflect.Kind{reflect.Float64}, size: 4,
	encode: func(b []byte, v reflect.Value) []byte {
		return bigEndian.AppendUint32(b, math.Float32bits(float32(v.Float())))
	},
	decode: func(b []byte, v reflect.Value) bool {
		v.SetFloat(float64(math.Float32frombits(bigEndian.Uint32(b))))
		return true
	},
}, {
	class: hadoopIO + "DoubleWritable", writes: []reflect.Kind{reflect.Float64}, size: 8,
	encode: func(b []byte, v reflect.Value) []byte { return bigEndian.AppendUint64(b, math.Float64bits(v.Float())) },
	decode: func(b []byte, v reflect.Value) bool {
		v.SetFloat(math.Float64frombits(bigEndian.Uint64(b)))
		return true
	},
}, {
	class: hadoopIO + "BooleanWritable", writes: []reflect.Kind{reflect.Bool}, size: 1,
	encode: func(b []byte, v reflect.Value) []byte { return appendBool(b, v.Bool()) },
	decode: func(b []byte, v reflect.Value) bool {
		v.SetBool(b[0] != 0)
		return true
	},
}}

func setContent(v reflect.Value, content []byte, length int) bool {
	if v.Kind() == reflect.String {
		v.SetString(string(content))
	} else {
		v.SetBytes(slices.Clip(content))
	}
	return len(content) == length
}

// slot is a variable that keys or values pass through, and their class.
type slot struct {
	value    reflect.Value
	writable writable
}

// slotToWrite picks the class for what variable points to.
func slotToWrite(variable any) (slot, error) {
	v := reflect.ValueOf(variable).Elem()
	if v.Type() == reflect.TypeFor[format.None]() {
		return slot{v, null}, nil
	}
	for _, w := range writables {
		if slices.Contains(w.writes, v.Kind()) && (v.Kind() != reflect.Slice || v.Type().Elem().Kind() == reflect.Uint8) {
			return slot{v, w}, nil
		}
	}
	return slot{}, fmt.Errorf("a SequenceFile holds string, []byte, int32, int64, int, float32, float64, bool or format.None, not %v", v.Type())
}

// slotToRead checks that what variable points to can hold a file's "keys" or "values".
func slotToRead(variable any, class, role string) (slot, error) {
	if boxed, ok := variable.(*any); ok {
		return slotToBox(boxed, class, role)
	}
	s, err := slotToWrite(variable)
	if err != nil || s.writable.class == class || s.writable.class == null.class {
		return s, err
	}
	for _, w := range writables {
		if w.class == class && slices.Contains(w.widens, s.value.Kind()) {
			return slot{s.value, w}, nil
		}
	}
	return slot{}, fmt.Errorf("the SequenceFile's %s are %.200q, which cannot be read as %v", role, class, s.value.Type())
}

// slotToBox reads each key or value as the type that is written as its class.
func slotToBox(boxed *any, class, role string) (slot, error) {
	for _, typed := range []any{new(string), new([]byte), new(int32), new(int64), new(float32), new(float64), new(bool), new(format.None)} {
		if s, _ := slotToWrite(typed); s.writable.class == class {
			decode := s.writable.decode
			s.writable.decode = func(encoded []byte, v reflect.Value) bool {
				valid := decode(encoded, v)
				*boxed = v.Interface()
				return valid
			}
			return s, nil
		}
	}
	return slot{}, fmt.Errorf("the SequenceFile's %s are %.200q, which only Java can read", role, class)
}

func (s *slot) appendTo(encoded []byte) []byte { return s.writable.encode(encoded, s.value) }

func (s *slot) set(encoded []byte) error {
	if size := s.writable.size; size != 0 && len(encoded) != size || !s.writable.decode(encoded, s.value) {
		return fmt.Errorf("%d bytes of the record are not a valid %s", len(encoded), s.writable.class)
	}
	return nil
}

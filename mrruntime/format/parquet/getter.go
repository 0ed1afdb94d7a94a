package parquet

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"time"

	pq "github.com/parquet-go/parquet-go"
	pqformat "github.com/parquet-go/parquet-go/format"
	"github.com/twpayne/go-geom"
	"github.com/twpayne/go-geom/encoding/wkb"
)

// getter turns a field into a value of its column. It does so in place, since to
// copy a pq.Value that was just made stalls the processor. An error reads on from
// "the column".
type getter func(field reflect.Value, to *pq.Value) error

// getterFor returns nil for the rare types that are left to the library.
func (b *batch) getterFor(column pq.Type, typ reflect.Type) getter {
	ofBytes := (typ.Kind() == reflect.Slice || typ.Kind() == reflect.Array) && typ.Elem().Kind() == reflect.Uint8
	switch zero := reflect.Zero(typ); {
	case is[*pqformat.VariantType](column):
		return nil
	case typ.Kind() == reflect.String && column.Kind() == pq.ByteArray:
		return func(v reflect.Value, to *pq.Value) error { *to = pq.ByteArrayValue(keep(b, v.String())); return nil }
	case ofBytes && column.Kind() == pq.FixedLenByteArray:
		return func(v reflect.Value, to *pq.Value) (err error) {
			if v.Len() != column.Length() {
				err = fmt.Errorf("holds %d bytes, not %d", column.Length(), v.Len())
			}
			*to = pq.FixedLenByteArrayValue(keep(b, v.Bytes()))
			return err
		}
	case ofBytes && typ.Kind() == reflect.Slice:
		return func(v reflect.Value, to *pq.Value) error { *to = pq.ByteArrayValue(keep(b, v.Bytes())); return nil }
	case is[*pqformat.JsonType](column):
		return b.marshaled(func(v reflect.Value) ([]byte, error) { return json.Marshal(v.Addr().Interface()) })
	case typ == reflect.TypeFor[geom.T]():
		return b.marshaled(func(v reflect.Value) ([]byte, error) {
			shape, _ := reflect.TypeAssert[geom.T](v)
			return wkb.Marshal(shape, wkb.NDR)
		})
	case typ == reflect.TypeFor[time.Time]():
		return timeGetter(tick(column))
	case zero.CanInt(), zero.CanUint():
		return integerGetter(column, typ)
	case column.Kind() == pq.Double:
		return func(v reflect.Value, to *pq.Value) error { *to = pq.DoubleValue(v.Float()); return nil }
	case column.Kind() == pq.Float:
		return func(v reflect.Value, to *pq.Value) error { *to = pq.FloatValue(float32(v.Float())); return nil }
	case column.Kind() == pq.Boolean:
		return func(v reflect.Value, to *pq.Value) error { *to = pq.BooleanValue(v.Bool()); return nil }
	}
	return nil
}

func keep[Text string | []byte](b *batch, text Text) []byte {
	b.text = append(b.text, text...)
	return b.text[len(b.text)-len(text):]
}

func (b *batch) marshaled(marshal func(reflect.Value) ([]byte, error)) getter {
	return func(v reflect.Value, to *pq.Value) error {
		text, err := marshal(v)
		if err != nil {
			err = fmt.Errorf("cannot hold this %v: %w", v.Type(), err)
		}
		*to = pq.ByteArrayValue(keep(b, text))
		return err
	}
}

// integerGetter checks the range, since a tag may make the column narrower than the field.
func integerGetter(column pq.Type, typ reflect.Type) getter {
	bits, signed := integerWidth(column)
	lowest, highest := int64(0), uint64(math.MaxUint64)>>(64-bits)
	if signed {
		lowest, highest = -1<<(bits-1), highest>>1
	}
	var unit time.Duration
	if clock, ok := logical[*pqformat.TimeType](column); ok && typ == reflect.TypeFor[time.Duration]() {
		unit = clock.Unit.Value.Duration()
	}
	narrow := column.Kind() == pq.Int32
	return func(v reflect.Value, to *pq.Value) error {
		var n int64
		var fits bool
		if v.CanInt() {
			if n = v.Int(); unit > 0 {
				n /= int64(unit)
			}
			fits = n >= lowest && uint64(max(n, 0)) <= highest
		} else {
			n, fits = int64(v.Uint()), v.Uint() <= highest
		}
		switch {
		case !fits:
			return fmt.Errorf("is %v, which cannot hold %v", column, v)
		case narrow:
			*to = pq.Int32Value(int32(n))
			return nil
		}
		*to = pq.Int64Value(n)
		return nil
	}
}

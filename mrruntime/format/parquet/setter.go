package parquet

import (
	"fmt"
	"reflect"
	"time"

	pq "github.com/parquet-go/parquet-go"
	pqformat "github.com/parquet-go/parquet-go/format"
)

func logical[T any](t pq.Type) (annotation T, ok bool) {
	if l := t.LogicalType(); l != nil {
		annotation, ok = l.Value.(T)
	}
	return annotation, ok
}

func is[T any](t pq.Type) bool {
	_, ok := logical[T](t)
	return ok
}

// setter stores a value that is not null.
type setter func(field reflect.Value, v *pq.Value) error

// setterFor reports whether a field can hold every value of a column. The field
// has the Go type typ, and would be written as want.
func setterFor(want, have pq.Type, typ reflect.Type) (set setter, exact bool) {
	switch zero := reflect.Zero(typ); {
	case is[*pqformat.TimestampType](want):
		return timeSetter(tick(want), tick(have), typ), have.Kind() == pq.Int96 || tick(have) >= tick(want)
	case typ == reflect.TypeFor[time.Duration]() && (is[*pqformat.TimeType](have) || tick(have) > 0):
		return clockSetter(have)
	// The commonest fields are spared the library's search for what to do.
	case zero.CanInt() && typ.Size() == 8 && have.Kind() == pq.Int64 && isSigned(have):
		set = func(field reflect.Value, v *pq.Value) error { field.SetInt(v.Int64()); return nil }
	case (zero.CanInt() || zero.CanUint()) && (have.Kind() == pq.Int32 || have.Kind() == pq.Int64):
		set = integerSetter(isSigned(have))
	case want.Kind() != have.Kind():
		set = func(field reflect.Value, v *pq.Value) error {
			converted, err := want.ConvertValue(*v, have)
			if err != nil {
				return err
			}
			return want.AssignValue(field, converted)
		}
	case zero.CanFloat() && have.Kind() == pq.Double:
		set = func(field reflect.Value, v *pq.Value) error { field.SetFloat(v.Double()); return nil }
	case typ.Kind() == reflect.String && have.Kind() == pq.ByteArray:
		set = func(field reflect.Value, v *pq.Value) error { field.SetString(string(v.ByteArray())); return nil }
	default:
		set = func(field reflect.Value, v *pq.Value) error { return want.AssignValue(field, *v) }
	}
	return set, holds(want, have)
}

// integerSetter checks the range, since a tag may make the column wider than the field.
func integerSetter(signed bool) setter {
	return func(field reflect.Value, v *pq.Value) error {
		n := wholeNumber(v)
		if !signed && v.Kind() == pq.Int32 {
			n = int64(v.Uint32())
		}
		switch {
		case field.CanInt() && (signed || n >= 0) && !field.OverflowInt(n):
			field.SetInt(n)
		case field.CanUint() && (!signed || n >= 0) && !field.OverflowUint(uint64(n)):
			field.SetUint(uint64(n))
		default:
			return fmt.Errorf("a value is out of the range of %v", field.Type())
		}
		return nil
	}
}

func holds(want, have pq.Type) bool {
	switch {
	case is[*pqformat.DateType](want):
		return is[*pqformat.DateType](have)
	case pq.EqualTypes(want, have), is[*pqformat.NullType](have):
		return true
	case is[*pqformat.DecimalType](want), is[*pqformat.DecimalType](have), is[*pqformat.TimeType](want):
		return false
	}
	switch want.Kind() {
	case pq.Int32, pq.Int64:
		return holdsIntegers(want, have)
	case pq.Double:
		return have.Kind() == pq.Double || have.Kind() == pq.Float || tick(have) == 0 && holdsIntegers(pq.Int32Type, have)
	case pq.ByteArray:
		return have.Kind() == pq.ByteArray || is[*pqformat.DateType](have) && is[*pqformat.StringType](want)
	}
	return want.Kind() == have.Kind() && want.Length() == have.Length()
}

func holdsIntegers(want, have pq.Type) bool {
	wantBits, wantSigned := integerWidth(want)
	haveBits, haveSigned := integerWidth(have)
	if wantSigned == haveSigned {
		return haveBits > 0 && haveBits <= wantBits
	}
	return wantSigned && haveBits > 0 && haveBits < wantBits
}

// integerWidth is 0 bits for a type that is not an integer.
func integerWidth(t pq.Type) (bits int, signed bool) {
	if integer, ok := logical[*pqformat.IntType](t); ok {
		return int(integer.BitWidth), integer.IsSigned
	}
	return map[pq.Kind]int{pq.Int32: 32, pq.Int64: 64}[t.Kind()], true
}

func isSigned(t pq.Type) bool {
	_, signed := integerWidth(t)
	return signed
}

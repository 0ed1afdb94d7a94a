package parquet

import (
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

// leafConversion reports whether a field can hold every value of a column, and
// what must be done to the values first, if anything.
func leafConversion(want, have pq.Type) (adjust adjuster, exact bool) {
	switch {
	case is[*pqformat.TimestampType](want) && have.Kind() == pq.Int96:
		return func(v pq.Value) (pq.Value, error) { return unpackInt96(v, tick(want)) }, true
	case tick(want) != 0:
		if tick(want) != day {
			adjust = func(v pq.Value) (pq.Value, error) { return v, checkTime(wholeNumber(v), tick(have)) }
		}
		return adjust, tick(have) >= tick(want)
	case pq.EqualTypes(want, have), is[*pqformat.NullType](have):
		return nil, true
	case is[*pqformat.DecimalType](want), is[*pqformat.DecimalType](have), is[*pqformat.TimeType](want):
		return nil, false
	}
	switch want.Kind() {
	case pq.Int32, pq.Int64:
		return nil, holdsIntegers(want, have)
	case pq.Double:
		return nil, have.Kind() == pq.Double || have.Kind() == pq.Float || tick(have) == 0 && holdsIntegers(pq.Int32Type, have)
	case pq.ByteArray:
		return nil, have.Kind() == pq.ByteArray || is[*pqformat.DateType](have) && is[*pqformat.StringType](want)
	}
	return nil, want.Kind() == have.Kind() && want.Length() == have.Length()
}

func holdsIntegers(want, have pq.Type) bool {
	wantBits, wantSigned := integerWidth(want)
	haveBits, haveSigned := integerWidth(have)
	if !haveSigned && haveBits == 32 && wantBits == 64 {
		return false // the library would extend the top bit as a sign
	}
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

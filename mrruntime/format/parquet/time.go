package parquet

// The library passes times as 64 bits of nanoseconds and lets them overflow.
// This file turns that into errors.

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	pqformat "github.com/parquet-go/parquet-go/format"
)

const (
	day = 24 * time.Hour
	// julianEpoch is the Julian day of 1970-01-01.
	julianEpoch = 2440588
)

var errTimeRange = errors.New("a time is outside the years 1678 to 2261; read the column into an int64 with no timestamp tag")

// tick returns the unit of a column of dates or timestamps, and otherwise 0.
func tick(t pq.Type) time.Duration {
	if timestamp, ok := logical[*pqformat.TimestampType](t); ok {
		return timestamp.Unit.Value.Duration()
	}
	if is[*pqformat.DateType](t) {
		return day
	}
	return 0
}

func wholeNumber(v pq.Value) int64 {
	if v.Kind() == pq.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func checkTime(ticks int64, tick time.Duration) error {
	if limit := math.MaxInt64 / int64(tick); ticks > limit || ticks < -limit {
		return errTimeRange
	}
	return nil
}

// unpackInt96 rewrites the timestamps of Spark and Hive, a Julian day above the
// nanoseconds in it, as the plain number that the library takes an INT96 for.
func unpackInt96(v pq.Value, tick time.Duration) (pq.Value, error) {
	packed := v.Int96()
	days := int64(packed[2]) - julianEpoch
	if checkTime(days, day) != nil || checkTime(days+1, day) != nil {
		return v, errTimeRange
	}
	ticks := (days*int64(day) + packed.Int64()) / int64(tick)
	return pq.Int96Value(deprecated.Int64ToInt96(ticks)).Level(v.RepetitionLevel(), v.DefinitionLevel(), v.Column()), nil
}

// timeCheck refuses a value with a time.Time that the library would write wrongly.
type timeCheck func(reflect.Value) error

// timeChecks returns the checks for a Go type that is written as node. It
// is nested if it is inside a list, a map or an optional group.
func timeChecks(name string, node pq.Node, typ reflect.Type, nested bool) (checks []timeCheck) {
	// within checks the parts that each yields of a value.
	within := func(inner []timeCheck, each func(v reflect.Value, visit timeCheck) error) {
		for _, check := range inner {
			checks = append(checks, func(v reflect.Value) error { return each(v, check) })
		}
	}
	switch kind := typ.Kind(); {
	case typ == reflect.TypeFor[time.Time]():
		return leafChecks(name, node, nested)
	case kind == reflect.Pointer:
		within(timeChecks(name, pq.Required(node), typ.Elem(), true), func(v reflect.Value, visit timeCheck) error {
			if v.IsNil() {
				return nil
			}
			return visit(v.Elem())
		})
	case kind == reflect.Slice:
		if is[*pqformat.ListType](node.Type()) {
			node = node.Fields()[0].Fields()[0]
		}
		within(timeChecks(name, node, typ.Elem(), true), eachValue)
	case kind == reflect.Map && is[*pqformat.MapType](node.Type()):
		entry := node.Fields()[0]
		within(timeChecks(name, fieldNamed(entry, "key"), typ.Key(), true), eachKey)
		within(timeChecks(name, fieldNamed(entry, "value"), typ.Elem(), true), eachValue)
	case kind == reflect.Struct && !node.Leaf():
		for _, field := range node.Fields() {
			inner := timeChecks(field.Name(), field, field.Value(reflect.New(typ).Elem()).Type(), nested || node.Optional())
			within(inner, func(v reflect.Value, visit timeCheck) error { return visit(field.Value(v)) })
		}
	}
	return checks
}

func eachKey(v reflect.Value, visit timeCheck) error {
	for key := range v.Seq() {
		if err := visit(key); err != nil {
			return err
		}
	}
	return nil
}

func eachValue(v reflect.Value, visit timeCheck) error {
	for _, value := range v.Seq2() {
		if err := visit(value); err != nil {
			return err
		}
	}
	return nil
}

func leafChecks(name string, node pq.Node, nested bool) []timeCheck {
	column, optional := node.Type(), node.Optional()
	if optional && nested {
		// The library would write every such time as null.
		return []timeCheck{func(reflect.Value) error {
			return fmt.Errorf("the optional Parquet column %q is inside a list, map or optional group, so it must be a *time.Time", name)
		}}
	}
	unit := tick(column)
	if unit == time.Millisecond || unit == time.Microsecond || column.Kind() == pq.ByteArray {
		return nil
	}
	return []timeCheck{func(v reflect.Value) error {
		switch t, _ := reflect.TypeAssert[time.Time](v); {
		case t.IsZero() && optional: // written as null
		case unit != time.Nanosecond:
			return fmt.Errorf("the Parquet %v column %q cannot be written from a time.Time; use a timestamp, or for a date an int32 of days since 1970", column, name)
		case checkTime(t.Unix(), time.Second) != nil:
			return fmt.Errorf("the Parquet column %q cannot hold %v in nanoseconds; tag it timestamp(microsecond), or use a nil pointer for no time", name, t)
		}
		return nil
	}}
}

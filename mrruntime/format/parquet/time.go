package parquet

// The library passes times as 64 bits of nanoseconds and lets them overflow.
// This file turns that into errors.

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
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

// fieldPath leads from a row through nested structs to a field.
type fieldPath []pq.Field

// timeFields returns the fields, outside lists, whose columns cannot take every
// time.Time.
func timeFields(group pq.Node, path fieldPath) (paths []fieldPath) {
	for _, field := range group.Fields() {
		inner := append(slices.Clip(path), field)
		switch t := field.Type(); {
		case field.Repeated():
		case !field.Leaf():
			paths = append(paths, timeFields(field, inner)...)
		case tick(t) == time.Nanosecond, tick(t) == day:
			paths = append(paths, inner)
		}
	}
	return paths
}

// checkTime refuses a time.Time in a row that the library would write wrongly.
func (p fieldPath) checkTime(v reflect.Value) error {
	var direct bool
	for _, field := range p {
		v = field.Value(v)
		direct = v.Kind() != reflect.Pointer
		if v = reflect.Indirect(v); !v.IsValid() {
			return nil
		}
	}
	field := p[len(p)-1]
	switch t, isTime := reflect.TypeAssert[time.Time](v); {
	case !isTime, t.IsZero() && direct && field.Optional(): // the latter is written as null
	case tick(field.Type()) == day:
		return fmt.Errorf("the Parquet date column %q cannot be written from a time.Time; use a timestamp, or an int32 of days since 1970", field.Name())
	case checkTime(t.Unix(), time.Second) != nil:
		return fmt.Errorf("the Parquet column %q cannot hold %v in nanoseconds; tag the field timestamp(microsecond), or optional to write the zero time as null",
			field.Name(), t)
	}
	return nil
}

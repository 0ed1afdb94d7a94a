package parquet

// Times pass through 64 bits of nanoseconds, and one that would overflow is an error.

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	pq "github.com/parquet-go/parquet-go"
	pqformat "github.com/parquet-go/parquet-go/format"
)

const (
	day = 24 * time.Hour
	// julianEpoch is the Julian day of 1970-01-01.
	julianEpoch = 2440588
	// maxSeconds is as far from 1970 as microseconds reach.
	maxSeconds = math.MaxInt64/1_000_000 - 1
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

func wholeNumber(v *pq.Value) int64 {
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

// nanoseconds returns a date or timestamp as a time since 1970. An INT96, as
// Spark and Hive write, is a Julian day above the nanoseconds in it.
func nanoseconds(v *pq.Value, tick time.Duration) (int64, error) {
	if v.Kind() != pq.Int96 {
		return wholeNumber(v) * int64(tick), checkTime(wholeNumber(v), tick)
	}
	packed := v.Int96()
	days := int64(packed[2]) - julianEpoch
	return days*int64(day) + packed.Int64(), cmp.Or(checkTime(days, day), checkTime(days+1, day))
}

// timeSetter reads a column in units of have into a timestamp in units of want.
func timeSetter(want, have time.Duration, typ reflect.Type) setter {
	isTime := typ == reflect.TypeFor[time.Time]()
	return func(field reflect.Value, v *pq.Value) error {
		since1970, err := nanoseconds(v, have)
		if ticks := since1970 / int64(want); isTime {
			*timeIn(field) = time.Unix(0, ticks*int64(want)).UTC()
		} else {
			field.SetInt(ticks)
		}
		return err
	}
}

// clockSetter reads a time of day, in any unit, as the time.Duration since midnight.
func clockSetter(have pq.Type) (set setter, exact bool) {
	clock, ok := logical[*pqformat.TimeType](have)
	if !ok {
		return nil, false
	}
	unit := int64(clock.Unit.Value.Duration())
	return func(field reflect.Value, v *pq.Value) error { field.SetInt(wholeNumber(v) * unit); return nil }, true
}

func timeIn(field reflect.Value) *time.Time { return field.Addr().Interface().(*time.Time) }

// timeGetter writes a date as the time's own calendar has it.
func timeGetter(tick time.Duration) getter {
	return func(field reflect.Value, to *pq.Value) error {
		t := timeIn(field)
		switch {
		case tick == time.Nanosecond && checkTime(t.Unix(), time.Second) != nil:
			return fmt.Errorf("cannot hold %v in nanoseconds; tag it timestamp(microsecond), or use a nil pointer for no time", t)
		case t.Unix() > maxSeconds || t.Unix() < -maxSeconds:
			return fmt.Errorf("cannot hold %v", t)
		case tick == day:
			year, month, date := t.Date()
			*to = pq.Int32Value(int32(time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Unix() / int64(day/time.Second)))
			return nil
		}
		*to = pq.Int64Value(t.Unix()*int64(time.Second/tick) + int64(t.Nanosecond())/int64(tick))
		return nil
	}
}

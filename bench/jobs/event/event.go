// Package event reads the lines of the benchmarks' events dataset.
package event

import (
	"bytes"
	"errors"
	"strconv"
)

// Event is a line of tab-separated fields. Item is a slice of that line.
type Event struct {
	User, Time, Amount int64
	Item               []byte
}

// Parse reads one line.
func Parse(line []byte) (e Event, err error) {
	var errs [3]error
	e.User, line, errs[0] = Number(line)
	e.Time, line, errs[1] = Number(line)
	e.Amount, line, errs[2] = Number(line)
	e.Item, _ = Field(line)
	return e, errors.Join(errs[:]...)
}

// Field cuts the first field off a line.
func Field(line []byte) (field, rest []byte) {
	field, rest, _ = bytes.Cut(line, []byte{'\t'})
	return field, rest
}

// Number is Field for a whole number.
func Number(line []byte) (number int64, rest []byte, err error) {
	field, rest := Field(line)
	n, err := strconv.Atoi(string(field))
	return int64(n), rest, err
}

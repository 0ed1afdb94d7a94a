// Package settings is the one table of job settings, and the typed way to read
// them. Keys are Hadoop's wherever Hadoop has the setting.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Conf holds the settings that differ from their defaults, and the job's own
// parameters.
type Conf map[string]string

// Row is what the table says about one setting.
type Row struct {
	Key, Default, Doc string
	check             func(string) error
}

// Setting reads one row as a T.
type Setting[T any] struct {
	Row
	parse func(string) (T, error)
}

var table []Row

// Table lists every setting.
func Table() []Row { return slices.Clone(table) }

func define[T any](key, fallback string, parse func(string) (T, error), doc string) Setting[T] {
	row := Row{Key: key, Default: fallback, Doc: doc, check: func(text string) error {
		_, err := parse(text)
		return err
	}}
	table = append(table, row)
	return Setting[T]{row, parse}
}

// Get returns the setting's value in a Conf that has passed Check.
func (s Setting[T]) Get(conf Conf) T {
	text, set := conf[s.Key]
	if !set {
		text = s.Default
	}
	value, _ := s.parse(text)
	return value
}

// IsSet reports whether conf gives the setting a value.
func (s Setting[T]) IsSet(conf Conf) bool {
	_, set := conf[s.Key]
	return set
}

// Merge lays each Conf over the ones before it.
func Merge(layers ...Conf) Conf {
	merged := Conf{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// Check reports every setting whose value is not valid.
func (c Conf) Check() error {
	var problems []error
	for _, row := range table {
		if text, set := c[row.Key]; set {
			if err := row.check(text); err != nil {
				problems = append(problems, fmt.Errorf("%s is %q, but %w", row.Key, text, err))
			}
		}
	}
	return errors.Join(append(problems, c.checkResources()...)...)
}

// Warnings names the unknown keys that look like slips for known ones. Other
// unknown keys are the job's own parameters.
func (c Conf) Warnings() []string {
	const slip = 3
	var warnings []string
	for _, key := range slices.Sorted(maps.Keys(c)) {
		distance := func(row Row) int {
			if len(key) > len(row.Key)+slip {
				return slip + 1
			}
			return levenshtein.ComputeDistance(strings.ToLower(key), row.Key)
		}
		nearest := slices.MinFunc(table, func(a, b Row) int { return distance(a) - distance(b) })
		if _, isResource := resourceName(key); !isResource && nearest.Key != key && distance(nearest) <= slip {
			warnings = append(warnings, fmt.Sprintf("%s is not a setting; did you mean %s?", key, nearest.Key))
		}
	}
	return warnings
}

// Automatic is the value of a count that is set to "auto".
const Automatic = -1

func anyText(text string) (string, error) { return text, nil }

func boolean(text string) (bool, error) {
	value, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		return false, errors.New("it must be true or false")
	}
	return value, nil
}

func whole(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		value, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || value < low || value > high {
			return 0, fmt.Errorf("it must be a whole number from %d to %d", low, high)
		}
		return value, nil
	}
}

func wholeOrAuto(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		if strings.EqualFold(strings.TrimSpace(text), "auto") {
			return Automatic, nil
		}
		value, err := whole(low, high)(text)
		if err != nil {
			return 0, fmt.Errorf("%w, or auto", err)
		}
		return value, nil
	}
}

func decimal(low, high float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err == nil && value >= low && value <= high {
			return value, nil
		}
		return 0, fmt.Errorf("it must be a number from %g to %g", low, high)
	}
}

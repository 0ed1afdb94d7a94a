// Package csv reads and writes CSV files with a header as Go structs.
//
// Each exported field is a column. Tags adjust that:
//
//	type Sale struct {
//		Shop  string                                  // the column "Shop", "shop", "SHOP"…
//		Total float64   `csv:"amount"`                // another name
//		Units *int                                    // nil for an empty cell
//		Note  string    `csv:"note,optional"`         // the column may be missing
//		Day   time.Time `layout:"02/01/2006"`         // as for time.Parse
//		Cache []int     `csv:"-"`                     // not a column
//	}
package csv

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/weftmr/weft/mrruntime/format/internal/textual"
)

// column is one field of a row's struct.
type column struct {
	name     string
	optional bool
	layout   string
	field    reflect.StructField
}

func columnsOf(row reflect.Type) ([]column, error) {
	if row.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a CSV row must be a struct, not %v", row)
	}
	var columns []column
	for _, field := range textual.Fields(row) {
		tag := field.Tag.Get("csv")
		if tag == "-" {
			continue
		}
		name, options, _ := strings.Cut(tag, ",")
		name = cmp.Or(name, field.Name)
		if slices.ContainsFunc(columns, func(c column) bool { return c.name == name }) {
			return nil, fmt.Errorf("%v has two fields for the column %q", row, name)
		}
		optional := slices.Contains(strings.Split(options, ","), "optional")
		columns = append(columns, column{name, optional, field.Tag.Get("layout"), field})
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("%v has no exported fields to be CSV columns", row)
	}
	return columns, nil
}

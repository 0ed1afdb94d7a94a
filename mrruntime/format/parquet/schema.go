package parquet

// The library converts between any two schemas: it fills a missing column with
// zeros, and narrows or reinterprets values. This file allows only what is exact.

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/weftmr/weft/mrruntime/format/internal/textual"
)

func schemaOf(row reflect.Type, options ...pq.SchemaOption) (schema *pq.Schema, err error) {
	if row.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a Parquet row must be a struct, not %v", row)
	}
	if err := guarded(func() error {
		schema = pq.SchemaOf(reflect.New(row).Interface(), options...)
		return nil
	}); err != nil {
		return nil, fmt.Errorf("%v cannot be a Parquet row: %w", row, err)
	}
	if len(schema.Fields()) == 0 {
		return nil, fmt.Errorf("%v has no exported fields to be Parquet columns", row)
	}
	return schema, nil
}

// conversion turns a file's rows into those of a struct.
type conversion struct {
	pq.Conversion
	// adjusters are by the file's column, and run first.
	adjusters map[int]adjuster
}

type adjuster func(pq.Value) (pq.Value, error)

func newConversion(row reflect.Type, file *pq.Schema) (*conversion, error) {
	renames, optional, err := matchNames(row, file)
	if err != nil {
		return nil, err
	}
	schema, err := schemaOf(row, renames...)
	if err != nil {
		return nil, err
	}
	c := &conversion{adjusters: map[int]adjuster{}}
	for _, field := range schema.Fields() {
		if fieldNamed(file, field.Name()) == nil && optional[field.Name()] {
			continue
		}
		if err := c.checkField(file, field, file, nil); err != nil {
			return nil, err
		}
	}
	return c, guarded(func() (err error) {
		c.Conversion, err = pq.Convert(schema, file)
		return err
	})
}

// matchNames respells the struct's columns as the file does, and says which are
// tagged optional.
func matchNames(row reflect.Type, file *pq.Schema) (renames []pq.SchemaOption, optional map[string]bool, err error) {
	names := fieldNames(file)
	optional = map[string]bool{}
	for _, field := range textual.Fields(row) {
		tag := field.Tag.Get("parquet")
		if tag == "-" {
			continue
		}
		parts := strings.Split(tag, ",")
		name := cmp.Or(parts[0], field.Name)
		optional[name] = slices.Contains(parts[1:], "optional")
		at, err := textual.FindColumn(names, name)
		if err != nil {
			return nil, nil, err
		}
		if at >= 0 && names[at] != name {
			// Of two tags with one key, the first counts.
			parts[0] = names[at]
			retagged := "parquet:" + strconv.Quote(strings.Join(parts, ",")) + " " + string(field.Tag)
			renames = append(renames, pq.StructTag(reflect.StructTag(retagged), field.Name))
		}
	}
	return renames, optional, nil
}

func fieldNames(group pq.Node) (names []string) {
	for _, field := range group.Fields() {
		names = append(names, field.Name())
	}
	return names
}

func fieldNamed(group pq.Node, name string) pq.Node {
	if at := slices.Index(fieldNames(group), name); at >= 0 {
		return group.Fields()[at]
	}
	return nil
}

// checkField compares a field of the struct with its namesake in a group of the
// file, which is at path.
func (c *conversion) checkField(file *pq.Schema, want pq.Field, group pq.Node, path []string) error {
	name := want.Name()
	if fieldNamed(group, name) == nil && name == "element" && len(group.Fields()) == 1 {
		name = group.Fields()[0].Name() // writers differ on what they call a list's element
	}
	have := fieldNamed(group, name)
	path = append(slices.Clip(path), name)
	column := strings.Join(path, ".")
	switch {
	case have == nil:
		return fmt.Errorf("the Parquet file has no column %q, only %q", column, fieldNames(group))
	case want.Repeated() && !have.Repeated() && !have.Leaf():
		return fmt.Errorf("the Parquet column %q is a list or a group; for a list, tag the field `parquet:\"%s,list\"`", column, name)
	case want.Leaf() != have.Leaf(), want.Repeated() != have.Repeated():
		return fmt.Errorf("the Parquet column %q and its field differ in being a single value, a list or a group", column)
	case want.Leaf():
		adjust, exact := leafConversion(want.Type(), have.Type())
		if !exact {
			return fmt.Errorf("the Parquet column %q is %v, which cannot be read exactly as %v (%v)", column, have.Type(), want.GoType(), want.Type())
		}
		if leaf, _ := file.Lookup(path...); adjust != nil {
			c.adjusters[leaf.ColumnIndex] = func(v pq.Value) (pq.Value, error) {
				adjusted, err := adjust(v)
				if err != nil {
					err = fmt.Errorf("column %q: %w", column, err)
				}
				return adjusted, err
			}
		}
		return nil
	}
	for _, inner := range want.Fields() {
		if err := c.checkField(file, inner, have, path); err != nil {
			return err
		}
	}
	return nil
}

// rowsOf reads the struct's columns of a row group.
func (c *conversion) rowsOf(group pq.RowGroup) (pq.RowReader, io.Closer) {
	rows := pq.ConvertRowGroup(group, c).Rows()
	if pq.EqualNodes(group.Schema(), c.Schema()) {
		// ConvertRowGroup has left c out, but the adjusters must still run.
		return pq.ConvertRowReader(rows, c), rows
	}
	return rows, rows
}

// Convert implements pq.Conversion.
func (c *conversion) Convert(rows []pq.Row) (_ int, err error) {
	if len(c.adjusters) > 0 {
		for _, row := range rows {
			for i, v := range row {
				if adjust := c.adjusters[v.Column()]; adjust != nil && !v.IsNull() {
					if row[i], err = adjust(v); err != nil {
						return 0, err
					}
				}
			}
		}
	}
	return c.Conversion.Convert(rows)
}

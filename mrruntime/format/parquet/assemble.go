package parquet

// Rows are put together straight from their columns, as in the Dremel paper. The
// library's way copies each value three times, and converts between any two
// schemas: it fills a missing column with zeros, and narrows or reinterprets
// values. This allows only what is exact.

import (
	"errors"
	"fmt"
	"reflect"

	pq "github.com/parquet-go/parquet-go"
	pqformat "github.com/parquet-go/parquet-go/format"
)

var errRowTooLarge = errors.New("the row is too large")

// filler sets a Go value, which is zero, from the current values of its columns,
// and moves them on.
type filler func(reflect.Value) error

// assembler reads the rows of one file as one Go type.
type assembler struct {
	file *pq.Schema
	// columns are those that fill reads. The ones below a node are adjacent.
	columns []*column
	fill    filler
	// room is how many more bytes the current row may have. A number counts as eight.
	room int
}

// namesake finds the child that a field of the struct is read from.
func (p place) namesake(want pq.Field) (place, error) {
	have := p.child(want.Name())
	if have.Node == nil {
		return have, fmt.Errorf("the Parquet file has no column %q, only %q", have, fieldNames(p))
	}
	return have, have.checkShape(want, have.Repeated())
}

func (p place) checkShape(want pq.Field, repeated bool) error {
	switch {
	case want.Repeated() && !repeated && !p.Leaf():
		return fmt.Errorf("the Parquet column %q is a list or a group; for a list, tag the field `parquet:\"%s,list\"`", p, want.Name())
	case want.Leaf() != p.Leaf(), want.Repeated() != repeated:
		return fmt.Errorf("the Parquet column %q and its field differ in being a single value, a list or a group", p)
	}
	return nil
}

func newAssembler(row reflect.Type, file *pq.Schema) (*assembler, error) {
	fields, err := wantedFields(row, file)
	if err != nil {
		return nil, err
	}
	a := &assembler{file: file}
	return a, guarded(func() (err error) {
		a.fill, err = a.group(fields, place{Node: file}, row)
		return err
	})
}

// next reads a row of at most limit bytes.
func (a *assembler) next(row reflect.Value, limit int) error {
	a.room = limit
	err := guarded(func() error { return a.fill(row) })
	if err == nil && a.room < 0 {
		return errRowTooLarge
	}
	return err
}

// field reads a child of parent that may be required, optional or repeated.
func (a *assembler) field(want pq.Field, parent place, typ reflect.Type) (filler, error) {
	have, err := parent.namesake(want)
	if err != nil {
		return nil, err
	}
	return a.fieldAt(want, have, typ)
}

func (a *assembler) fieldAt(want pq.Field, have place, typ reflect.Type) (filler, error) {
	if have.Repeated() {
		return a.slice(have, typ, func() (filler, error) { return a.present(want, have, typ.Elem()) })
	}
	first := len(a.columns)
	fill, err := a.present(want, have, typ)
	if err != nil || have.Required() || have.Leaf() && typ.Kind() != reflect.Pointer {
		return fill, err
	}
	return a.unlessAbsent(have, a.columns[first:], fill), nil
}

// unlessAbsent passes over a null or an empty list, which is one value in each column.
func (a *assembler) unlessAbsent(have place, columns []*column, fill filler) filler {
	return func(v reflect.Value) error {
		if columns[0].value().DefinitionLevel() >= have.definition {
			return fill(v)
		}
		a.room -= 8 * len(columns)
		for _, c := range columns {
			if err := c.advance(); err != nil {
				return err
			}
		}
		return nil
	}
}

// present reads one value that is known to be there. It adds at least one column.
func (a *assembler) present(want pq.Node, have place, typ reflect.Type) (filler, error) {
	switch {
	case isPointerTo(want, typ):
		fill, err := a.present(want, have, typ.Elem())
		target := typ.Elem()
		return func(v reflect.Value) error {
			pointer := reflect.New(target)
			v.Set(pointer)
			return fill(pointer.Elem())
		}, err
	case want.Leaf():
		return a.leaf(want, have, typ)
	case len(want.Fields()) == 0:
		return nil, fmt.Errorf("the Parquet column %q cannot be read as %v, which has no exported fields", have, typ)
	case is[*pqformat.VariantType](want.Type()):
		return a.variant(want, have, typ)
	case typ.Kind() == reflect.Struct:
		return a.group(want.Fields(), have, typ)
	}
	// A list or a map holds one repeated node, which writers name as they like.
	entry, entries := want.Fields()[0], have.onlyChild()
	if entries.Node == nil || !entries.Repeated() {
		return nil, fmt.Errorf("the Parquet column %q is a group of %q, which cannot be read as %v", have, fieldNames(have), typ)
	}
	if typ.Kind() == reflect.Map {
		return a.mapping(entry, entries, typ)
	}
	return a.slice(entries, typ, func() (filler, error) { return a.element(entry.Fields()[0], entries, typ.Elem()) })
}

// element reads that of a list. By the format's rules for older files, such as
// Avro's, the repeated node may be the element itself.
func (a *assembler) element(want pq.Field, entries place, typ reflect.Type) (filler, error) {
	list, name := entries.path[len(entries.path)-2], entries.path[len(entries.path)-1]
	if have := entries.onlyChild(); have.Node != nil && !have.Repeated() && name != "array" && name != list+"_tuple" {
		if err := have.checkShape(want, false); err != nil {
			return nil, err
		}
		return a.fieldAt(want, have, typ)
	}
	if err := entries.checkShape(want, false); err != nil {
		return nil, err
	}
	return a.present(want, entries, typ)
}

func (a *assembler) group(fields []pq.Field, have place, typ reflect.Type) (_ filler, err error) {
	fills := make([]filler, len(fields))
	for i, field := range fields {
		if fills[i], err = a.field(field, have, fieldType(field, typ)); err != nil {
			return nil, err
		}
	}
	cache := fieldCache{fields: fields}
	return func(v reflect.Value) error {
		for i, field := range cache.of(v) {
			if err := fills[i](field); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// repeat calls add for each element of a repeated node, whose columns start at first.
func (a *assembler) repeat(have place, first int, add filler) filler {
	leader := a.columns[first]
	return a.unlessAbsent(have, a.columns[first:], func(v reflect.Value) error {
		for a.room >= 0 {
			if err := add(v); err != nil || leader.value().RepetitionLevel() < have.repetition {
				return err
			}
		}
		return errRowTooLarge
	})
}

func (a *assembler) slice(have place, typ reflect.Type, element func() (filler, error)) (filler, error) {
	first := len(a.columns)
	fill, err := element()
	if err != nil {
		return nil, err
	}
	leader, empty := a.columns[first], reflect.MakeSlice(typ, 0, 0)
	appendAll := a.repeat(have, first, func(v reflect.Value) error {
		n := v.Len()
		if n == v.Cap() {
			v.Grow(leader.elements(have.repetition))
		}
		v.SetLen(n + 1)
		return fill(v.Index(n))
	})
	return func(v reflect.Value) error {
		err := appendAll(v)
		if v.IsNil() {
			v.Set(empty)
		}
		return err
	}, nil
}

func (a *assembler) mapping(entry pq.Node, have place, typ reflect.Type) (filler, error) {
	first := len(a.columns)
	fillKey, err := a.field(fieldNamed(entry, "key"), have, typ.Key())
	if err != nil {
		return nil, err
	}
	fillValue, err := a.field(fieldNamed(entry, "value"), have, typ.Elem())
	if err != nil {
		return nil, err
	}
	key, value := reflect.New(typ.Key()).Elem(), reflect.New(typ.Elem()).Elem()
	insertAll := a.repeat(have, first, func(v reflect.Value) error {
		key.SetZero()
		value.SetZero()
		if err := fillKey(key); err != nil {
			return err
		}
		err := fillValue(value)
		v.SetMapIndex(key, value)
		return err
	})
	return func(v reflect.Value) error {
		v.Set(reflect.MakeMap(typ))
		return insertAll(v)
	}, nil
}

func (a *assembler) addColumn(path []string) *column {
	leaf, _ := a.file.Lookup(path...)
	a.columns = append(a.columns, &column{index: leaf.ColumnIndex})
	return a.columns[len(a.columns)-1]
}

// leaf leaves the Go value zero for a null.
func (a *assembler) leaf(want pq.Node, have place, typ reflect.Type) (filler, error) {
	set, exact := setterFor(want.Type(), have.Type(), typ)
	if !exact {
		return nil, fmt.Errorf("the Parquet column %q is %v, which cannot be read exactly as %v (%v)", have, have.Type(), typ, want.Type())
	}
	c, hasBytes := a.addColumn(have.path), isBytes(have.Type().Kind())
	neverNull := have.definition == 0 && !is[*pqformat.NullType](have.Type())
	return func(v reflect.Value) error {
		value := c.value()
		if a.room -= valueBytes(value, hasBytes); neverNull || !value.IsNull() {
			if err := set(v, value); err != nil {
				return fmt.Errorf("column %q: %w", have, err)
			}
		}
		return c.advance()
	}, nil
}

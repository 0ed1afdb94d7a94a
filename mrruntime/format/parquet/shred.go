package parquet

// Rows are taken apart into batches of column values: the reverse of assemble.go.
// The library's writer would keep a batch's slices, and writes wrong levels for
// pointers in lists, and wrong values for UUIDs, durations and distant times.

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	pq "github.com/parquet-go/parquet-go"
	pqformat "github.com/parquet-go/parquet-go/format"
)

// shredder adds an addressable Go value to its columns. The first value of each
// gets the repetition level.
type shredder func(v reflect.Value, repetition int) error

// valueSize is the memory of a pq.Value.
const valueSize = 24

// batch holds rows by column. It keeps nothing of the Go values.
type batch struct {
	add     shredder
	columns [][]pq.Value
	// text has the bytes that the values point to.
	text   []byte
	values int
}

func newBatch(row reflect.Type, schema *pq.Schema) (*batch, error) {
	b := new(batch)
	return b, guarded(func() (err error) {
		b.add, err = b.group(place{Node: schema}, row)
		return err
	})
}

func (b *batch) size() int { return len(b.text) + valueSize*b.values }

// drain empties the batch.
func (b *batch) drain(writers []*pq.ColumnWriter) error {
	if b.values == 0 {
		return nil // the library would make a bad pointer from a nil slice
	}
	for i, values := range b.columns {
		if _, err := writers[i].WriteRowValues(values); err != nil {
			return err
		}
		b.columns[i] = values[:0]
	}
	b.text, b.values = b.text[:0], 0
	return nil
}

// push adds a value that is yet to be set, and then given its levels.
func (b *batch) push(column int) *pq.Value {
	values := slices.Grow(b.columns[column], 1)
	b.columns[column] = values[:len(values)+1]
	b.values++
	return &b.columns[column][len(values)]
}

// unlessAbsent writes a null or an empty list as one value in each column from first on.
func (b *batch) unlessAbsent(at place, first int, absent func(reflect.Value) bool, add shredder) shredder {
	end := len(b.columns)
	return func(v reflect.Value, repetition int) error {
		if !absent(v) {
			return add(v, repetition)
		}
		for column := first; column < end; column++ {
			*b.push(column) = pq.NullValue().Level(repetition, at.definition-1, column)
		}
		return nil
	}
}

func isEmpty(v reflect.Value) bool { return v.Len() == 0 }

// field writes a node that may be required, optional or repeated.
func (b *batch) field(at place, typ reflect.Type) (shredder, error) {
	first := len(b.columns)
	if at.Repeated() {
		add, err := b.present(at, typ.Elem())
		return b.slice(at, first, add), err
	}
	add, err := b.present(at, typ)
	switch {
	case at.Optional() && typ == reflect.TypeFor[time.Time]():
		add = b.unlessAbsent(at, first, func(v reflect.Value) bool { return timeIn(v).IsZero() }, add)
	case at.Optional() && typ.Kind() != reflect.Struct:
		add = b.unlessAbsent(at, first, reflect.Value.IsZero, add)
	}
	return add, err
}

// present writes one value that is known to be there.
func (b *batch) present(at place, typ reflect.Type) (shredder, error) {
	switch {
	case isPointerTo(at, typ):
		add, err := b.present(at, typ.Elem())
		return func(v reflect.Value, repetition int) error {
			if v.IsNil() {
				return fmt.Errorf("the Parquet column %q cannot hold a nil %v; a slice of pointers needs the tag `parquet:\",list\"`", at, typ)
			}
			return add(v.Elem(), repetition)
		}, err
	case at.Leaf(), is[*pqformat.VariantType](at.Type()):
		return b.leaf(at, typ)
	case len(at.Fields()) == 0:
		return nil, fmt.Errorf("the Parquet column %q cannot be written from %v, which has no exported fields", at, typ)
	case typ.Kind() == reflect.Struct:
		return b.group(at, typ)
	}
	// A list or a map holds one repeated group.
	entries, first := at.child(at.Fields()[0].Name()), len(b.columns)
	if typ.Kind() == reflect.Map {
		return b.mapping(entries, typ)
	}
	add, err := b.field(entries.child("element"), typ.Elem())
	return b.slice(entries, first, add), err
}

func (b *batch) group(at place, typ reflect.Type) (_ shredder, err error) {
	fields, names := fieldCache{fields: at.Fields()}, fieldNames(at)
	adds := make([]shredder, len(names))
	for i, name := range names {
		if slices.Index(names, name) < i {
			return nil, fmt.Errorf("%v has two fields for the Parquet column %q", typ, name)
		}
		if adds[i], err = b.field(at.child(name), fieldType(fields.fields[i], typ)); err != nil {
			return nil, err
		}
	}
	return func(v reflect.Value, repetition int) error {
		for i, field := range fields.of(v) {
			if err := adds[i](field, repetition); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (b *batch) slice(at place, first int, add shredder) shredder {
	return b.unlessAbsent(at, first, isEmpty, func(v reflect.Value, repetition int) error {
		for i := range v.Len() {
			if err := add(v.Index(i), repetition); err != nil {
				return err
			}
			repetition = at.repetition
		}
		return nil
	})
}

// mapping sorts the keys, so that the same rows give the same bytes.
func (b *batch) mapping(at place, typ reflect.Type) (shredder, error) {
	first := len(b.columns)
	addKey, keyErr := b.field(at.child("key"), typ.Key())
	addValue, valueErr := b.field(at.child("value"), typ.Elem())
	key, value := reflect.New(typ.Key()).Elem(), reflect.New(typ.Elem()).Elem()
	return b.unlessAbsent(at, first, isEmpty, func(v reflect.Value, repetition int) error {
		entries := make([][2]reflect.Value, 0, v.Len())
		for entry := v.MapRange(); entry.Next(); {
			entries = append(entries, [2]reflect.Value{entry.Key(), entry.Value()})
		}
		slices.SortFunc(entries, func(x, y [2]reflect.Value) int { return compareKeys(x[0], y[0]) })
		for _, entry := range entries {
			key.Set(entry[0])
			value.Set(entry[1])
			if err := cmp.Or(addKey(key, repetition), addValue(value, repetition)); err != nil {
				return err
			}
			repetition = at.repetition
		}
		return nil
	}), cmp.Or(keyErr, valueErr)
}

func compareKeys(x, y reflect.Value) int {
	switch {
	case x.Kind() == reflect.String:
		return cmp.Compare(x.String(), y.String())
	case x.CanInt():
		return cmp.Compare(x.Int(), y.Int())
	case x.CanUint():
		return cmp.Compare(x.Uint(), y.Uint())
	}
	return cmp.Compare(fmt.Sprintf("%#v", x), fmt.Sprintf("%#v", y))
}

func (b *batch) leaf(at place, typ reflect.Type) (shredder, error) {
	get, column := b.getterFor(at.Type(), typ), len(b.columns)
	if get == nil {
		return b.throughLibrary(at, typ), nil
	}
	b.columns = append(b.columns, nil)
	return func(v reflect.Value, repetition int) error {
		value := b.push(column)
		if err := get(v, value); err != nil {
			return fmt.Errorf("the Parquet column %q %w", at, err)
		}
		value.SetRepetitionLevel(repetition)
		value.SetDefinitionLevel(at.definition)
		return nil
	}, nil
}

package parquet

// A VARIANT may be spread over any columns. It and a few rare leaves are left to
// the library, which takes each as the only field of a row.

import (
	"fmt"
	"reflect"
	"slices"

	pq "github.com/parquet-go/parquet-go"
)

func alone(node pq.Node) *pq.Schema { return pq.NewSchema("", pq.Group{"": pq.Required(node)}) }

// newHolder returns a row for the schemas of alone.
func newHolder(typ reflect.Type) reflect.Value {
	return reflect.MakeMap(reflect.MapOf(reflect.TypeFor[string](), typ))
}

func (b *batch) throughLibrary(at place, typ reflect.Type) shredder {
	schema, holder, first := alone(at.Node), newHolder(typ), len(b.columns)
	b.columns = append(b.columns, make([][]pq.Value, len(schema.Columns()))...)
	var row pq.Row
	return func(v reflect.Value, repetition int) error {
		holder.SetMapIndex(reflect.ValueOf(""), v)
		if err := guarded(func() error { row = schema.Deconstruct(row[:0], holder.Interface()); return nil }); err != nil {
			return fmt.Errorf("the Parquet column %q cannot hold %.100v: %w", at, fmt.Sprint(v), err)
		}
		for _, value := range row {
			column := first + value.Column()
			if kind := value.Kind(); isBytes(kind) {
				value = kind.Value(keep(b, value.ByteArray()))
			}
			*b.push(column) = value.Level(repetition, at.definition, column)
		}
		return nil
	}
}

func (a *assembler) variant(want pq.Node, have place, typ reflect.Type) (filler, error) {
	for _, part := range want.Fields() {
		if _, err := have.namesake(part); err != nil {
			return nil, err
		}
	}
	stored := alone(have.Node)
	conversion, err := pq.Convert(alone(want), stored)
	if err != nil {
		return nil, err
	}
	var columns []*column
	for _, path := range stored.Columns() {
		columns = append(columns, a.addColumn(slices.Concat(have.path, path[1:])))
	}
	rows := make([]pq.Row, 1)
	holder := reflect.New(newHolder(typ).Type())
	holder.Elem().Set(newHolder(typ))
	return func(v reflect.Value) error {
		rows[0] = rows[0][:0]
		for i, c := range columns {
			for more := true; more; more = c.value().RepetitionLevel() > have.repetition {
				value := c.value()
				if a.room -= valueBytes(value, isBytes(value.Kind())); a.room < 0 {
					return errRowTooLarge
				}
				rows[0] = append(rows[0], value.Clone().Level(max(value.RepetitionLevel()-have.repetition, 0), value.DefinitionLevel()-have.definition, i))
				if err := c.advance(); err != nil {
					return err
				}
			}
		}
		if _, err := conversion.Convert(rows); err != nil {
			return err
		}
		if err := conversion.Schema().Reconstruct(holder.Interface(), rows[0]); err != nil {
			return err
		}
		v.Set(holder.Elem().MapIndex(reflect.ValueOf("")))
		return nil
	}, nil
}

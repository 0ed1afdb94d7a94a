package parquet

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	pqformat "github.com/parquet-go/parquet-go/format"

	"github.com/weftmr/weft/mrruntime/format/internal/textual"
)

// place is a node of a file's schema.
type place struct {
	pq.Node
	path []string
	// definition and repetition count the nodes from the root to here that may be
	// absent, and that may repeat. Each value has both levels, which say how far
	// down it is present and where it starts a new element.
	definition, repetition int
}

func (p place) String() string { return strings.Join(p.path, ".") }

func (p place) child(name string) place {
	p.Node, p.path = fieldNamed(p.Node, name), append(slices.Clip(p.path), name)
	if p.Node != nil && !p.Required() {
		p.definition++
	}
	if p.Node != nil && p.Repeated() {
		p.repetition++
	}
	return p
}

// onlyChild has no Node unless there is exactly one.
func (p place) onlyChild() place {
	if fields := p.Fields(); len(fields) == 1 {
		return p.child(fields[0].Name())
	}
	return place{}
}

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

// wantedFields are the struct's, less the optional ones that the file lacks.
func wantedFields(row reflect.Type, file *pq.Schema) ([]pq.Field, error) {
	renames, optional, err := matchNames(row, file)
	if err != nil {
		return nil, err
	}
	schema, err := schemaOf(row, renames...)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(schema.Fields()), func(field pq.Field) bool {
		return optional[field.Name()] && fieldNamed(file, field.Name()) == nil
	}), nil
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

func fieldNamed(group pq.Node, name string) pq.Field {
	for _, field := range group.Fields() {
		if field.Name() == name {
			return field
		}
	}
	return nil
}

// fieldType is the Go type of a field of a struct.
func fieldType(field pq.Field, parent reflect.Type) reflect.Type {
	return field.Value(reflect.New(parent).Elem()).Type()
}

// isPointerTo reports whether a Go type points to what a node holds. In a
// required JSON column the pointer is itself the value, and nil is "null".
func isPointerTo(node pq.Node, typ reflect.Type) bool {
	return typ.Kind() == reflect.Pointer && (node.Optional() || !is[*pqformat.JsonType](node.Type()))
}

// fieldCache finds a struct's fields anew only if it has moved, which a row never does.
type fieldCache struct {
	fields []pq.Field
	// values keep the struct at address alive, so no other can be there.
	values  []reflect.Value
	address uintptr
}

func (c *fieldCache) of(parent reflect.Value) []reflect.Value {
	if address := parent.UnsafeAddr(); address != c.address {
		c.address, c.values = address, c.values[:0]
		for _, field := range c.fields {
			c.values = append(c.values, field.Value(parent))
		}
	}
	return c.values
}

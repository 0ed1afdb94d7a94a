package api

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

// schema is the part of an OpenAPI schema that a Go type determines.
type schema struct {
	Ref        string `yaml:"$ref"`
	Type       string
	Required   []string
	Properties map[string]*schema
	Items      *schema
	AllOf      []*schema `yaml:"allOf"`
	// Values is false for an object that is closed.
	Values yaml.Node `yaml:"additionalProperties"`
}

type schemas map[string]*schema

// describe spells out a schema, following references.
func (all schemas) describe(t *testing.T, s *schema, reached map[string]bool) any {
	switch {
	case s.Ref != "":
		name := strings.TrimPrefix(s.Ref, "#/components/schemas/")
		reached[name] = true
		return all.describe(t, all[name], reached)
	case s.AllOf != nil:
		fields := map[string]any{}
		for _, part := range s.AllOf {
			maps.Copy(fields, all.describe(t, part, reached).(map[string]any))
		}
		return fields
	case s.Type == "array":
		return []any{all.describe(t, s.Items, reached)}
	case s.Type != "object":
		return s.Type
	case s.Properties == nil:
		values := new(schema)
		if err := s.Values.Decode(values); err != nil {
			t.Fatal(err)
		}
		return map[string]any{"*": all.describe(t, values, reached)}
	}
	fields := map[string]any{}
	for name, property := range s.Properties {
		if !slices.Contains(s.Required, name) {
			name += "?"
		}
		fields[name] = all.describe(t, property, reached)
	}
	return fields
}

// describeType spells out a type as encoding/json writes it.
func describeType(goType reflect.Type) any {
	if goType == reflect.TypeFor[time.Time]() {
		return "string"
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return describeType(goType.Elem())
	case reflect.Slice:
		return []any{describeType(goType.Elem())}
	case reflect.Map:
		return map[string]any{"*": describeType(goType.Elem())}
	case reflect.Struct:
		fields := map[string]any{}
		for field := range goType.Fields() {
			if field.Anonymous {
				maps.Copy(fields, describeType(field.Type).(map[string]any))
				continue
			}
			name, _, optional := strings.Cut(field.Tag.Get("json"), ",omit")
			if optional {
				name += "?"
			}
			fields[name] = describeType(field.Type)
		}
		return fields
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int32: "integer", reflect.Int64: "integer", reflect.Float64: "number",
	}[goType.Kind()]
}

func TestOpenAPIMatchesTheTypes(t *testing.T) {
	var document struct{ Components struct{ Schemas schemas } }
	if err := yaml.Unmarshal([]byte(OpenAPI), &document); err != nil {
		t.Fatal(err)
	}
	all, reached := document.Components.Schemas, map[string]bool{}
	for _, value := range []any{Submission{}, JobPage{}, ApplicationSubmission{}, ApplicationPage{}, Diagnosis{}, TaskPage{}, Output{}, FileList{}, LogList{}, Cluster{}, NodeList{}, QueueList{}, QueueTree{}, QueueChange{}, PriorityChange{}, MemberList{}, TokenRequest{}, TokenList{}, Secret{}, Error{}} {
		goType := reflect.TypeOf(value)
		if diff := cmp.Diff(describeType(goType), all.describe(t, &schema{Ref: goType.Name()}, reached)); diff != "" {
			t.Errorf("%s (-Go +OpenAPI):\n%s", goType.Name(), diff)
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(all)), slices.Sorted(maps.Keys(reached))); diff != "" {
		t.Errorf("schemas that no type was compared with:\n%s", diff)
	}
}

func TestOpenAPIReferencesResolve(t *testing.T) {
	var document struct{ Components map[string]map[string]any }
	if err := yaml.Unmarshal([]byte(OpenAPI), &document); err != nil {
		t.Fatal(err)
	}
	for _, ref := range regexp.MustCompile(`#/components/(\w+)/(\w+)`).FindAllStringSubmatch(OpenAPI, -1) {
		if document.Components[ref[1]][ref[2]] == nil {
			t.Errorf("%s is not defined", ref[0])
		}
	}
}

package web

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/weftmr/weft/api"
)

func TestOpenAPIMatchesTheRoutes(t *testing.T) {
	type parameter struct {
		Ref      string `yaml:"$ref"`
		Name, In string
	}
	var document struct {
		Paths map[string]map[string]struct {
			Parameters []parameter
			Security   *[]any
		}
		Components struct{ Parameters map[string]parameter }
	}
	if err := yaml.Unmarshal([]byte(api.OpenAPI), &document); err != nil {
		t.Fatal(err)
	}
	type operation struct {
		Query []string
		Open  bool
	}
	documented, served := map[string]operation{}, map[string]operation{}
	for template, methods := range document.Paths {
		for method, described := range methods {
			found := operation{Open: described.Security != nil}
			for _, p := range described.Parameters {
				if p.Ref != "" {
					p = document.Components.Parameters[path.Base(p.Ref)]
				}
				if p.In == "query" {
					found.Query = append(found.Query, p.Name)
				}
			}
			if _, implied := methods["get"]; method != "head" || !implied {
				documented[strings.ToUpper(method)+" "+template] = found
			}
		}
	}
	var open []string
	for _, route := range new(server).routes() {
		served[route.method+" "+route.path] = operation{route.query, route.audience == anyone}
		if route.audience == anyone {
			open = append(open, route.path)
		}
	}
	if diff := cmp.Diff(served, documented); diff != "" {
		t.Errorf("(-served +documented):\n%s", diff)
	}
	if !slices.Equal(open, []string{"/healthz", "/readyz"}) {
		t.Errorf("%v need no credential", open)
	}
}

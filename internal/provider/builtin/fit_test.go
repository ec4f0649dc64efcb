package builtin_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/builtin"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/directory"
	"github.com/dm-gateway/gateway/internal/provider/providertest"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// TestBuiltinFilesFitTheirAPIs catches a misspelt collection, field or method, which would do nothing.
func TestBuiltinFilesFitTheirAPIs(t *testing.T) {
	c := providertest.Catalog(t, "")
	files, _ := filepath.Glob("*.yaml")
	for _, file := range files {
		name := strings.TrimSuffix(file, ".yaml")
		if strings.HasSuffix(name, ".names") {
			continue
		}
		def := builtin.File(name)
		if err := (rules.Layer{Definition: def, Trust: mapping.Operator}).Check(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, o := range def.CollectionOverrides {
			types := typesMatching(t, c, name, o)
			for pattern := range strings.SplitSeq(o.Collection, "|") {
				if !slices.ContainsFunc(types, func(typ *provider.Type) bool {
					return (&definition.Override{Collection: pattern}).Matches(typ.Binding().Name)
				}) {
					t.Errorf("%s: no collection matches %s", name, pattern)
				}
			}
			paths := slices.Concat(o.Immutable, o.OutputOnly, o.InputOnly, o.Unordered, o.Restate, o.Protection, slices.Collect(maps.Keys(o.ListKeys)))
			paths = append(paths, tree.Filter(o.Bookkeeping, func(path string) bool { return !strings.HasPrefix(path, definition.AccessControl) })...)
			paths = append(paths, tree.Filter(slices.Concat(o.Referable, o.Ephemeral, slices.Collect(maps.Keys(o.ServerDefaults))), func(path string) bool {
				return !strings.HasPrefix(path, definition.AccessControl) && !strings.HasPrefix(path, "*")
			})...)
			for _, step := range slices.Concat(o.Updates, o.StepsOfOtherKeys()) {
				fields := tree.Filter(step.Fields, func(field string) bool { return !strings.HasSuffix(field, "*") })
				paths = append(paths, fields...)
				for _, field := range fields {
					if step.Routes() && !slices.ContainsFunc(types, func(typ *provider.Type) bool {
						return slices.ContainsFunc(typ.Routes().All(), func(r *routing.Route) bool {
							return r.Method == step.Method && slices.Equal(r.Field, tree.PathOf(field))
						})
					}) {
						t.Errorf("%s: %s cannot update %s as its step says", name, o.Collection, field)
					}
				}
			}
			for _, path := range paths {
				path = strings.TrimPrefix(path, definition.TakeBack)
				if !slices.ContainsFunc(types, func(typ *provider.Type) bool { return typ.Field().At(tree.PathOf(path)) != nil }) {
					t.Errorf("%s: %s has no field %s", name, o.Collection, path)
				}
			}
		}
	}
}

func typesMatching(t *testing.T, c *provider.Catalog, file string, o definition.Override) (types []*provider.Type) {
	for _, entry := range discovery.List() {
		if name := entry.Name + "-" + entry.Version; name != file && entry.Name != file || strings.HasPrefix(name, "compute-") && name != "compute-v1" {
			continue
		}
		p, err := c.Builtin(t.Context(), entry.Name+"-"+entry.Version)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range tree.Filter(collectionsOf(t, c, p), o.Matches) {
			typ, err := p.Type(t.Context(), name)
			if err != nil {
				t.Fatal(err)
			}
			types = append(types, typ)
		}
	}
	return types
}

// A misspelt path would hide nothing, and nobody would be told.
func TestSensitivePathsExist(t *testing.T) {
	c := providertest.Catalog(t, "")
	files, _ := filepath.Glob("*.yaml")
	for _, file := range files {
		name := strings.TrimSuffix(file, ".yaml")
		if strings.HasSuffix(name, ".names") {
			continue
		}
		for _, o := range builtin.File(name).CollectionOverrides {
			if len(o.Sensitive) == 0 {
				continue
			}
			var bodies []*discovery.Field
			for _, typ := range typesMatching(t, c, name, o) {
				for _, method := range typ.Binding().Collection.Methods {
					bodies = append(bodies, typ.Binding().API.RequestSchema(method), typ.Binding().API.ResponseSchema(method))
				}
			}
			for _, path := range o.Sensitive {
				if !slices.ContainsFunc(bodies, func(body *discovery.Field) bool { return leadsToField(body, tree.PathOf(path)) }) {
					t.Errorf("%s: no method of %s takes or gives %s", name, o.Collection, path)
				}
			}
		}
	}
}

func leadsToField(schema *discovery.Field, path document.Path) bool {
	switch {
	case schema == nil || len(path) == 0:
		return schema != nil
	case path[0].Kind == document.Field:
		return leadsToField(schema.Child(path[0].Key), path[1:])
	}
	return leadsToField(schema.Items(), path[1:]) ||
		slices.ContainsFunc(schema.Names(), func(name string) bool { return leadsToField(schema.Child(name), path[1:]) })
}

// collectionsOf names an API's collections, also those that have no verb, and its virtual types.
func collectionsOf(t *testing.T, c *provider.Catalog, p *provider.Provider) (names []string) {
	api, _ := directory.At(p.DescriptorURL()) // a retired version has its successor's
	doc, err := discovery.Embedded(api.Name, api.Version)
	if err != nil {
		t.Fatal(err)
	}
	for _, collection := range doc.Collections() {
		if collection.Name != "" {
			names = append(names, collection.Name)
		}
	}
	for _, o := range c.Overrides(p.Name()) {
		if o.Base != "" && doc.Collection(o.Base) != nil {
			names = append(names, o.Collection)
		}
	}
	return names
}

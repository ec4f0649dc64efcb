package fields

import (
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/discovery"
)

func fieldAt(schema *discovery.Field, path string) *discovery.Field {
	for key := range strings.SplitSeq(path, ".") {
		if schema.Type() == "array" {
			schema = schema.Items()
		}
		schema = schema.Child(key)
	}
	return schema
}

// A misspelt name in fields.yaml would turn its rule off unseen.
func TestListedFieldsExist(t *testing.T) {
	schemas := map[*Facts][]*discovery.Field{}
	for _, entry := range discovery.List() {
		if listedFacts()[entry.Name] == nil {
			continue
		}
		doc, err := discovery.Embedded(entry.Name, entry.Version)
		if err != nil {
			t.Fatal(err)
		}
		for _, collection := range doc.Collections() {
			if facts := Of(entry.Name, collection.Name); facts != nil && collection.Methods["get"] != nil {
				schemas[facts] = append(schemas[facts], doc.ResponseSchema(collection.Methods["get"]))
			}
		}
	}
	// An entry for a whole API names some fields that only a few of its collections have.
	sparse := []string{"region", "zone", "params"}
	for api, collections := range listedFacts() {
		for name, f := range collections {
			if schemas[f] == nil {
				t.Errorf("%s has no collection %s", api, name)
			}
			for _, path := range slices.Concat(f.OutputOnly, f.InputOnly, f.Immutable, f.CreateOnly, f.Maskable, f.OwnCall) {
				has := func(schema *discovery.Field) bool { return fieldAt(schema, path) != nil }
				if !slices.ContainsFunc(schemas[f], has) && !slices.Contains(sparse, path) {
					t.Errorf("%s %s has no field %s", api, name, path)
				}
			}
		}
	}
}

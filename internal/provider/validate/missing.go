package validate

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Missing returns the required fields that a declared body lacks, at its top and in the blocks that it has.
// Those that the gateway fills in from the resource's identity are never missing, nor are their namesakes in a template.
func (c *Checker) Missing(body map[string]any) (paths []document.Path) {
	if c.bound.Kind != binding.Resource && c.bound.Kind != binding.Action || c.properties.PatchesPolicy() {
		return nil
	}
	return tree.Filter(missingIn(c.field, nil, body), func(path document.Path) bool {
		if len(path) == 1 && (path[0].Key == "name" || c.properties.RoleOf(path[0].Key) != declare.InTheBody) {
			return false
		}
		return !slices.ContainsFunc(append(slices.Collect(maps.Keys(c.bound.Naming.Fields)), c.bound.Naming.Field), func(filled string) bool {
			inherited := strings.Contains(filled, ".") && strings.HasSuffix(path.String(), "."+filled)
			return inherited || strings.HasPrefix(filled+".", path.String()+".")
		})
	})
}

func missingIn(f *schema.Field, at document.Path, value any) (paths []document.Path) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			paths = append(paths, missingIn(f.Items(), at.Item(i), item)...)
		}
	case map[string]any:
		isSet := func(name string) bool { return value[name] != nil }
		for _, name := range f.Names() {
			if f.Child(name).Required() && !isSet(name) && !slices.ContainsFunc(f.Alternatives(name), isSet) {
				paths = append(paths, at.Field(name))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			paths = append(paths, missingIn(f.Child(name), at.Field(name), value[name])...)
		}
	}
	return paths
}

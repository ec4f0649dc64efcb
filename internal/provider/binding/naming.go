package binding

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Naming says how a new resource gets its id.
type Naming struct {
	// Parameter is the query parameter, or the field beside a wrapped resource, that takes the id.
	Parameter string
	// Field is the path in the resource that takes the id, or with FullName the whole name.
	Field string
	// FullName says that `name` is the resource's whole path, and Server that the server chooses the id.
	FullName bool
	Server   bool
	// Fields maps each path in the resource that only repeats a part of the identity to that part's key.
	Fields map[string]string
}

// WithoutIdentity returns a body without the fields of Paths.
func (n *Naming) WithoutIdentity(body map[string]any) map[string]any {
	for path := range n.Fields {
		body = tree.Without(body, tree.PathOf(path))
	}
	if n.FullName {
		body = tree.Without(body, tree.PathOf("name"))
	}
	return body
}

// WithIdentity is the reverse of WithoutIdentity. A field that the body lacks is spelt as in the live resource, if
// there is one.
func (b *Binding) WithIdentity(body, live map[string]any, id address.Identity) map[string]any {
	values := b.Address.ValuesOf(id)
	for _, path := range b.Naming.Paths() {
		text := id.Name
		if key, ok := b.Naming.Fields[path]; ok {
			text = values[key]
		}
		if text = cmp.Or(tree.TextAt(live, path), text); text != "" && tree.TextAt(body, path) == "" {
			body = tree.With(body, tree.PathOf(path), text)
		}
	}
	return body
}

// NameField returns the field by which a resource would tell its full name, if its type has one.
func (n *Naming) NameField(id address.Identity) map[string]any {
	if !n.FullName {
		return map[string]any{}
	}
	return map[string]any{"name": id.Name}
}

// Paths lists the fields of a resource that only repeat its identity.
func (n *Naming) Paths() []string {
	paths := slices.Sorted(maps.Keys(n.Fields))
	if n.FullName {
		paths = append(paths, "name")
	}
	return paths
}

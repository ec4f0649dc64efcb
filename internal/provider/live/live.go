// Package live picks, from a resource that was read, the parts that a person could write.
package live

import (
	"maps"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Bodies looks into the resources of one type.
type Bodies struct {
	bound  *binding.Binding
	field  *schema.Field
	routes *routing.Table
}

// New returns the bodies of a type.
func New(bound *binding.Binding, routes *routing.Table) *Bodies {
	return &Bodies{bound: bound, field: routes.Field(), routes: routes}
}

// Changeable returns the part of a live resource that an update could change.
func (b *Bodies) Changeable(live map[string]any) map[string]any {
	body := b.field.Prune(live, func(f *schema.Field) bool { return f.OutputOnly() || f.Immutable() }).(map[string]any)
	maps.DeleteFunc(body, func(name string, _ any) bool {
		// A field that the description lacks may be output-only for all we know.
		return b.field != nil && b.field.Child(name) == nil && !b.field.Open() ||
			len(b.routes.Unchangeable([]document.Path{document.Path{}.Field(name)})) > 0
	})
	return b.WithoutPrecondition(b.bound.Naming.WithoutIdentity(body))
}

// Declarable returns the part of a live resource that a config can declare and go on to change.
func (b *Bodies) Declarable(live map[string]any) map[string]any {
	body := b.field.Prune(live, func(f *schema.Field) bool { return f.OutputOnly() || f.InputOnly() }).(map[string]any)
	return b.WithoutPrecondition(b.field.WithoutBookkeeping(body).(map[string]any))
}

// WithoutPrecondition returns a body without its etag and fingerprints, which are the server's to change.
func (b *Bodies) WithoutPrecondition(body map[string]any) map[string]any {
	for _, field := range []string{b.bound.Precondition.Field, "etag", "labelFingerprint", "metadata.fingerprint", "tags.fingerprint"} {
		if field != "" {
			body = tree.Without(body, tree.PathOf(field))
		}
	}
	return body
}

// Conform gives a body's values the JSON types that the API answers with.
func (b *Bodies) Conform(body map[string]any) map[string]any {
	return schema.Conform(b.bound.Resource, tree.Union(body, nil)).(map[string]any)
}

// IsOutputOnly reports whether a path leads to or through a field that only the server sets.
func (b *Bodies) IsOutputOnly(path document.Path) bool {
	return b.field.AnyAlong(path, (*schema.Field).OutputOnly)
}

package view

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/value"
)

// Protection returns a function that names the setting by which a record of the project was protected from
// deletion when it was last applied, or gives "". It is for one request.
func (v *Views) Protection(ctx context.Context, project string) func(*state.Record) string {
	types := map[string]*provider.Type{}
	return func(r *state.Record) string {
		if r.DeletePolicy == model.PreventDeletion {
			return "deletePolicy: " + string(r.DeletePolicy)
		}
		t, known := types[r.Type]
		if !known {
			t, _ = v.providers.Type(ctx, project, r.Type) // a resource is shown even if its provider has gone
			types[r.Type] = t
		}
		if t == nil {
			return ""
		}
		field, _ := t.Bodies().Protection(value.Bare(r.Applied))
		return field
	}
}

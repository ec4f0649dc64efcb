package grants

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/baseline"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
)

// HasExact reports whether the config is the whole truth about some part of the resource's policy.
func HasExact(want *engine.Want) bool {
	return want.Type.Can(binding.IAM) && want.Type.Kind() == binding.Resource &&
		slices.ContainsFunc(want.Node.Exact, func(path document.Path) bool { return path[0].Key == definition.AccessControl })
}

func isExact(want *engine.Want, b iam.Binding) bool {
	return HasExact(want) && baseline.Covers(want.Node.Exact, b) && !baseline.Covers(want.Ignore, b)
}

// WithEvictions also removes the bindings on exact paths that no deployment wants. The record has the resource's
// identity, and the grants that it holds.
func (c Changes) WithEvictions(ctx context.Context, reader *cloud.Reader, want *engine.Want, r state.Record, policy *iam.Policy) (Changes, error) {
	if !HasExact(want) || policy == nil {
		return c, nil
	}
	r.Grants = slices.Concat(r.Grants, want.Grants)
	onPaths := slices.DeleteFunc(policy.Bindings(), func(b iam.Binding) bool { return !isExact(want, b) })
	strays, err := baseline.Keeper{Cloud: reader, Type: want.Type}.Unclaimed(ctx, &r, onPaths)
	for _, b := range strays {
		g := state.Grant{Binding: b, Key: state.GrantKey(reader.Canonical(ctx, r.Identity), b)}
		if !want.Declared.Has(g.Key) {
			c.evict(g, model.ByDrift)
		}
	}
	return c, err
}

func (c *Changes) evict(g state.Grant, reason model.Reason) {
	c.Release = append(c.Release, g)
	c.Seize = append(c.Seize, g)
	c.fields = append(c.fields, Field(g.Binding, false, reason))
	c.revokes = append(c.revokes, g.Key)
}

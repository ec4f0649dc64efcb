package baseline

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/value"
)

func (k Keeper) keepsGrants() bool { return k.Type.Can(binding.IAM) }

func encodeGrants(bindings []iam.Binding) json.RawMessage {
	return value.Encode(append([]iam.Binding{}, bindings...))
}

// Granted returns a record's baseline once its grants are written, and some bindings were given up. The policy is
// read only if its baseline is not known. If that read fails, it stays unknown, and drift says so.
func (k Keeper) Granted(ctx context.Context, resource crud.Resource, r *state.Record, released []state.Grant) state.Baseline {
	b := r.Baseline
	if !k.keepsGrants() || b.Grants != nil && len(released) == 0 {
		return b
	}
	known, err := state.Decode[[]iam.Binding](b.Grants)
	if b.Grants == nil {
		resource.Identity = r.Identity
		known, err = k.readUnclaimed(ctx, resource, r)
	}
	if err == nil {
		b.Grants = encodeGrants(except(known, bindingsOf(released)))
	}
	return b
}

func (k Keeper) readUnclaimed(ctx context.Context, resource crud.Resource, r *state.Record) ([]iam.Binding, error) {
	policy, err := k.Cloud.GlanceAtPolicy(ctx, resource)
	if err != nil {
		return nil, err
	}
	return k.Unclaimed(ctx, r, policy.Bindings())
}

// GrantDepartures lists the bindings that someone has added to a policy or removed from it, and no deployment declares.
func (k Keeper) GrantDepartures(ctx context.Context, resource crud.Resource, r *state.Record) (added, removed []iam.Binding, err error) {
	if r.Baseline.Grants == nil || !k.keepsGrants() {
		return nil, nil, nil
	}
	known, err := state.Decode[[]iam.Binding](r.Baseline.Grants)
	if err != nil {
		return nil, nil, err
	}
	policy, err := k.Cloud.Policy(ctx, resource)
	if err != nil || policy == nil {
		return nil, nil, err
	}
	rules := state.ParsePaths(r.Ignore)
	ignored := func(b iam.Binding) bool { return Covers(rules, b) }
	known = slices.DeleteFunc(known, ignored)
	live := slices.DeleteFunc(policy.Bindings(), ignored)
	if added, err = k.Unclaimed(ctx, r, except(live, known)); err != nil {
		return nil, nil, err
	}
	removed, err = k.Unclaimed(ctx, r, except(known, live))
	return added, removed, err
}

// Unclaimed keeps the bindings that are neither a deployment's nor Google's own. A deleted member has no access.
func (k Keeper) Unclaimed(ctx context.Context, r *state.Record, bindings []iam.Binding) (kept []iam.Binding, err error) {
	for _, b := range except(bindings, bindingsOf(r.Grants)) {
		if k.Type.Traits().IsBookkeepingGrant(b.Role, b.Member) || strings.HasPrefix(b.Member, "deleted:") {
			continue
		}
		claims, err := k.Cloud.Claims(ctx, state.GrantKey(k.Cloud.Canonical(ctx, r.Identity), b))
		if err != nil {
			return nil, err
		}
		if len(claims) == 0 {
			kept = append(kept, b)
		}
	}
	return kept, nil
}

// Covers reports whether one of a config's paths leads to a binding.
func Covers(paths []document.Path, b iam.Binding) bool {
	return slices.ContainsFunc(paths, func(path document.Path) bool { return definition.CoversGrant(path, b.Role, b.Member) })
}

func bindingsOf(grants []state.Grant) []iam.Binding {
	bindings := make([]iam.Binding, len(grants))
	for i, g := range grants {
		bindings[i] = g.Binding
	}
	return bindings
}

func except(bindings, unwanted []iam.Binding) []iam.Binding {
	keys := make(map[string]bool, len(unwanted))
	for _, b := range unwanted {
		keys[b.Key()] = true
	}
	return slices.DeleteFunc(slices.Clone(bindings), func(b iam.Binding) bool { return keys[b.Key()] })
}

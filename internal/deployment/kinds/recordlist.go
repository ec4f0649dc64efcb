package kinds

import (
	"context"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
)

// A recordList is a resource of a type that may stand for a list of others, as DNS record sets do with `records`.
// Package crud reads and writes the members. What is decided here is which of them may be deleted.
type recordList struct{ resource }

func (k recordList) Traits() engine.Traits {
	traits := k.resource.Traits()
	traits.ReadAhead = false // what is read depends on the new config too
	return traits
}

// Match knows a list by its name in the config, so only an unchanged body shows a rename.
func (k recordList) Match(want *engine.Want, records *state.Index) search {
	if want.Key == "" || len(want.Members) == 0 {
		return k.resource.Match(want, records)
	}
	return inTurn(byKey(want, records), byBody(want, records))
}

func (k recordList) Plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	listed := *want
	listed.Replace = false // some members may be others'
	unowned := k.unownedMembers(ctx, &listed, have)
	listed.Resource.Spared = spared(want.Context, unowned)
	if want.Node.DeletePolicy.Keeps() || have != nil && have.DeletePolicy == model.PreventDeletion {
		listed.Resource.Spared = func(provider.Identity) bool { return true }
	}
	return k.plan(ctx, &listed, have, func(r *state.Record) { r.UnownedMembers = unowned })
}

// unownedMembers returns the keys of the members that existed before the list had them.
func (k recordList) unownedMembers(ctx context.Context, want *engine.Want, have *state.Record) (keys []string) {
	if want.Policy.Create == model.AcquireOnly && len(want.Members) > 0 {
		return nil
	}
	if have != nil {
		keys = slices.Clone(have.UnownedMembers)
	}
	// What a failed write may have added is ours; what it found was recorded before it went out.
	if len(want.Members) == 0 || !want.Resource.Identity.Known() || have != nil && len(have.Unconfirmed) > 0 {
		return keys
	}
	live, _ := k.cloud.Read(ctx, want.Resource, have) // the plan meets any error again
	if live == nil {
		return keys
	}
	applied := k.memberKeys(ctx, want.Resource, want.Resource.Applied)
	for _, key := range k.memberKeys(ctx, want.Resource, live.Body) {
		if !slices.Contains(applied, key) && !slices.Contains(keys, key) {
			keys = append(keys, key)
			want.Warnf(model.WarnAcquired, "%s was not made by this deployment, so it will never be deleted", key)
		}
	}
	return keys
}

// memberKeys lists the members in a body of the list. One that cannot be read lists none.
func (k recordList) memberKeys(ctx context.Context, list crud.Resource, body map[string]any) (keys []string) {
	field := list.Type.Each()
	if body[field] == nil {
		return nil
	}
	list.Properties = maps.Clone(list.Properties)
	list.Properties[field] = body[field]
	declared, _ := k.cloud.Declare(ctx, list)
	for _, member := range declared.Members {
		keys = append(keys, member.Key())
	}
	return keys
}

// spared names the members that must stay: those that are not ours, and those that have moved to another resource.
func spared(plan engine.Context, unowned []string) func(provider.Identity) bool {
	return func(member provider.Identity) bool {
		return plan.Policy.Delete == model.AbandonResources || slices.Contains(unowned, member.Key()) || plan.Declared.Has(member.Key())
	}
}

func (k recordList) PlanRemoval(ctx context.Context, removal engine.Removal) (engine.Step, error) {
	r := removal.Record
	if removal.Declared.Has(r.Key) && !r.Unowned {
		step := removal.Step(model.Delete)
		step.Abandon("another resource of the config now lists it")
		return step, nil
	}
	return k.planRemoval(ctx, removal, func(resource *crud.Resource) { resource.Spared = spared(removal.Context, r.UnownedMembers) })
}

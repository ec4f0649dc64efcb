package kinds

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/value"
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
	have, attempted := k.withAttempted(ctx, &listed, have)
	unowned := k.unownedMembers(ctx, &listed, have, attempted)
	listed.Resource.Spared = spared(want.Context, unowned)
	if want.Node.DeletePolicy.Keeps() || have != nil && have.DeletePolicy == model.PreventDeletion {
		listed.Resource.Spared = func(address.Identity) bool { return true }
	}
	step, err := k.plan(ctx, &listed, have, func(r *state.Record) { r.UnownedMembers = unowned })
	if len(want.Members) > 0 && want.Type.Binding().Batch() != nil {
		step.NoPrecondition = false // a batch names each member as it was read
	}
	return step, err
}

// withAttempted is for a list whose last write may have landed in part. The members that only that write had count
// as applied, so that they are read and deleted. It also returns the keys of all that write's members.
func (k recordList) withAttempted(ctx context.Context, want *engine.Want, have *state.Record) (_ *state.Record, attempted []string) {
	if have == nil || len(have.Unconfirmed) == 0 || want.Recalled {
		return have, nil
	}
	last := want.Resource
	last.Properties = value.Plain(have.Properties)
	declared, _ := last.Declare(ctx) // it was declared when it was sent
	field := want.Type.Traits().Each()
	items, _ := declared.Body[field].([]any)
	applied, _ := have.Applied[field].([]any)
	appliedKeys, _ := want.Resource.MemberKeys(ctx, want.Resource.Applied)
	known := setOf(appliedKeys)
	for _, member := range want.Members {
		known[member.Key()] = true
	}
	var strays []any
	for i, member := range declared.Members {
		attempted = append(attempted, member.Key())
		if !known[member.Key()] {
			strays = append(strays, items[i])
		}
	}
	if len(strays) == 0 {
		return have, attempted
	}
	amended := *have
	amended.Applied = map[string]any{field: slices.Concat(applied, strays)}
	want.Resource.Applied = value.Plain(amended.Applied)
	return &amended, attempted
}

// unownedMembers returns the keys of the members that existed before the list had them. What a failed write
// attempted is ours, since what it found was recorded before it went out.
func (k recordList) unownedMembers(ctx context.Context, want *engine.Want, have *state.Record, attempted []string) (keys []string) {
	if want.Policy.Create == model.AcquireOnly && len(want.Members) > 0 {
		return nil
	}
	if have != nil {
		keys = slices.Clone(have.UnownedMembers)
	}
	if len(want.Members) == 0 || !want.Resource.Identity.Known() {
		return keys
	}
	live, _ := k.cloud.Read(ctx, want.Resource, have) // the plan meets any error again
	if live == nil {
		return keys
	}
	applied, _ := want.Resource.MemberKeys(ctx, want.Resource.Applied) // the read has been through both
	found, _ := want.Resource.MemberKeys(ctx, live.Body)
	known := setOf(slices.Concat(applied, attempted, keys))
	for _, key := range found {
		if !known[key] {
			keys = append(keys, key)
			want.Warnf(model.WarnAcquired, "%s was not made by this deployment, so it will never be deleted", key)
		}
	}
	return keys
}

func setOf(keys []string) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// spared names the members that must stay: those that are not ours, and those that have moved to another resource.
func spared(plan engine.Context, unownedKeys []string) func(address.Identity) bool {
	unowned := setOf(unownedKeys)
	return func(member address.Identity) bool {
		return plan.Policy.Delete == model.AbandonResources || unowned[member.Key()] || plan.Declared.Has(member.Key())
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

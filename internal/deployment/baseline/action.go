package baseline

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/address"
)

// Watch is for an action that is about to run. If it addresses a resource of the deployment, its changes are our
// own, so the function that Watch returns moves that resource's baseline on when the step completes.
// Where a read fails, the baseline stays, and the changes show as drift.
func Watch(ctx context.Context, reader *cloud.Reader, w *engine.Writer, records *state.Index, addressed address.Identity) (ran func()) {
	r := recordOf(ctx, reader, w, records, addressed)
	if r == nil {
		return func() {}
	}
	resource, err := reader.Recorded(ctx, r)
	if err != nil {
		return func() {}
	}
	k := Keeper{Cloud: reader, Type: resource.Type}
	before := k.look(ctx, resource, r)
	return func() {
		after := k.look(ctx, resource, r)
		w.AmendAtEnd(r.Name, func(now *state.Record) {
			if now.ID == r.ID && now.State() == state.Present {
				now.Baseline = k.absorbed(ctx, now, before, after)
			}
		})
	}
}

// recordOf returns the deployment's record of a resource as it is now stored, or nil.
func recordOf(ctx context.Context, reader *cloud.Reader, w *engine.Writer, records *state.Index, id address.Identity) *state.Record {
	if !id.Known() {
		return nil
	}
	key := reader.Canonical(ctx, id).Key()
	var name string
	if owner, _ := reader.Owner(ctx, key); owner != nil {
		name = owner.Resource
	} else if acquired := records.WithKey(key); len(acquired) > 0 {
		name = acquired[0].Name
	} else {
		return nil
	}
	namesakes, _ := w.Stored(ctx, name)
	for _, r := range namesakes {
		if r.Key == key && r.Kind == state.KindResource {
			return r
		}
	}
	return nil
}

// sight is what fresh reads show of a resource.
type sight struct {
	body       map[string]any
	unclaimed  []iam.Binding
	policyRead bool
}

func (k Keeper) look(ctx context.Context, resource crud.Resource, r *state.Record) (s sight) {
	if r.Baseline.Fields != nil {
		if live, err := k.Cloud.ReadFresh(ctx, resource, r); err == nil && live != nil {
			s.body = live.Body
		}
	}
	if r.Baseline.Grants != nil {
		unclaimed, err := k.readUnclaimed(ctx, resource, r)
		s.unclaimed = unclaimed
		s.policyRead = err == nil
	}
	return s
}

func (k Keeper) absorbed(ctx context.Context, r *state.Record, before, after sight) state.Baseline {
	b := r.Baseline
	if before.body != nil && after.body != nil {
		b = k.Advanced(ctx, b, Snapshot{r, before.body}, Snapshot{r, after.body})
	}
	known, err := state.Decode[[]iam.Binding](b.Grants)
	if err == nil && before.policyRead && after.policyRead {
		added := except(after.unclaimed, slices.Concat(before.unclaimed, known))
		removed := except(before.unclaimed, after.unclaimed)
		b.Grants = encodeGrants(append(except(known, removed), added...))
	}
	return b
}

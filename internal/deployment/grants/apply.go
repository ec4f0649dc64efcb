package grants

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

// Apply brings a record's claims, and the policy of its resource, to what was planned. It returns the record.
func (c Changes) Apply(ctx context.Context, reader *cloud.Reader, w *engine.Writer, resource crud.Resource, r state.Record) (state.Record, error) {
	r.Grants = replaced(r.Grants, c.Handover, false)
	if len(c.Add)+len(c.Release) == 0 {
		return r, nil
	}
	resource.Identity = r.Identity
	add := slices.Clone(c.Add)
	for i, g := range add { // the server may have named the resource since the plan
		add[i].Key = state.GrantKey(reader.Canonical(ctx, r.Identity), g.Binding)
	}
	add = sorted(add)
	release := sorted(c.Release)

	var remove []state.Grant
	r.Grants = replaced(r.Grants, slices.Concat(add, release), false)
	_, err := w.Do(ctx, engine.Write{
		Record: r, Resource: resource,
		Claim: func(tx *store.Tx) (err error) {
			if remove, err = claim(tx, r.ID, add, release, keysOf(c.Seize)); err != nil {
				return err
			}
			return forEach(c.Take, func(g state.Grant) error { return state.MarkClaims(tx, g.Key, false) })
		},
		Send: func(ctx context.Context, client *verbs.Client, _ crud.WriteOptions) (*await.Pending, error) {
			return nil, editPolicy(ctx, client, w, resource, add, remove)
		},
	})
	if err == nil {
		err = endReleases(ctx, w, resource, r, release)
	}
	r.Grants = without(replaced(r.Grants, add, true), release)
	return r, err
}

// claim reserves and releases, in the one order in which claims are locked. It returns what must be removed.
func claim(tx *store.Tx, recordID string, add, release []state.Grant, seized map[string]bool) (remove []state.Grant, err error) {
	released := keysOf(release)
	for _, g := range sorted(slices.Concat(add, release)) {
		last := false
		switch {
		case seized[g.Key]:
			last, err = state.BeginEviction(tx, g.Key, recordID)
		case released[g.Key]:
			last, err = state.BeginRelease(tx, g.Key, recordID)
		default:
			err = state.ReserveClaim(tx, g.Key, recordID)
		}
		if err != nil {
			return nil, err
		}
		if last {
			remove = append(remove, g)
		}
	}
	return remove, nil
}

// endReleases puts back what others have claimed while it was being removed, and drops the claims.
func endReleases(ctx context.Context, w *engine.Writer, resource crud.Resource, r state.Record, released []state.Grant) error {
	if len(released) == 0 {
		return nil
	}
	var revived []state.Grant
	err := w.Commit(func(tx *store.Tx) error {
		revived = nil // a transaction may be tried again
		return forEach(released, func(g state.Grant) error {
			putBack, err := state.EndRelease(tx, g.Key, r.ID)
			if putBack {
				revived = append(revived, g)
			}
			return err
		})
	})
	if err != nil || len(revived) == 0 {
		return err
	}
	_, err = w.Do(ctx, engine.Write{Record: r, Resource: resource, Send: func(ctx context.Context, client *verbs.Client, _ crud.WriteOptions) (*await.Pending, error) {
		return nil, editPolicy(ctx, client, w, resource, revived, nil)
	}})
	if err != nil && !cloud.IsGone(err) {
		return err
	}
	return w.Commit(func(tx *store.Tx) error {
		return forEach(revived, func(g state.Grant) error { return tx.DeleteClaim(g.Key, r.ID) })
	})
}

func editPolicy(ctx context.Context, client *verbs.Client, w *engine.Writer, resource crud.Resource, add, remove []state.Grant) error {
	if len(add)+len(remove) == 0 {
		return nil
	}
	_, err := client.Policies.Modify(ctx, resource, func(policy *iam.Policy) error {
		missing := slices.DeleteFunc(slices.Clone(add), func(g state.Grant) bool { return policy.Has(g.Binding) })
		if len(missing) > 0 {
			// Which bindings are of our making must be known before the write that makes them goes out.
			policy.BeforeWrite(func() error {
				return w.Commit(func(tx *store.Tx) error {
					return forEach(missing, func(g state.Grant) error { return state.MarkClaims(tx, g.Key, false) })
				})
			})
		}
		edit(policy, missing, remove)
		return nil
	})
	if cloud.IsGone(err) && len(add) == 0 {
		return nil // a policy dies with its resource
	}
	return err
}

func edit(policy *iam.Policy, add, remove []state.Grant) {
	for _, g := range slices.Concat(add, remove) {
		for _, twin := range policy.DeletedTwins(g.Binding) {
			policy.Remove(twin)
		}
	}
	for _, g := range add {
		policy.Add(g.Binding)
	}
	for _, g := range remove {
		policy.Remove(g.Binding)
	}
}

func forEach(grants []state.Grant, do func(state.Grant) error) error {
	for _, g := range grants {
		if err := do(g); err != nil {
			return err
		}
	}
	return nil
}

// replaced returns a record's grants with some put in, confirmed or not.
func replaced(held, grants []state.Grant, confirmed bool) []state.Grant {
	if len(grants) == 0 {
		return held
	}
	all := without(held, grants)
	for _, g := range grants {
		g.Confirmed = confirmed
		all = append(all, g)
	}
	return sorted(all)
}

// Confirmed returns the grants as a record keeps them once they have been seen in their policy.
func Confirmed(grants []state.Grant) []state.Grant { return replaced(nil, grants, true) }

// Unconfirmed returns a record's grants for the time when their policy is new.
func Unconfirmed(grants []state.Grant) []state.Grant { return replaced(nil, grants, false) }

func without(held, grants []state.Grant) []state.Grant {
	keys := keysOf(grants)
	return slices.DeleteFunc(slices.Clone(held), func(g state.Grant) bool { return keys[g.Key] })
}

func sorted(grants []state.Grant) []state.Grant {
	byKey := slices.SortedFunc(slices.Values(grants), func(a, b state.Grant) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(byKey, func(a, b state.Grant) bool { return a.Key == b.Key })
}

func keysOf(grants []state.Grant) map[string]bool {
	keys := make(map[string]bool, len(grants))
	for _, g := range grants {
		keys[g.Key] = true
	}
	return keys
}

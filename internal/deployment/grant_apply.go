package deployment

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/store"
)

// applyGrants brings the record's claims, and the policy, to what the node wants.
func (s *session) applyGrants(ctx context.Context, c *change, r *record) error {
	wanted := map[string]bool{}
	for _, b := range c.grants.wanted {
		wanted[b.Key()] = true
	}
	var add, release []grant
	for _, b := range c.grants.add {
		add = append(add, grant{Binding: b, Key: s.claimKey(ctx, r.Identity, b)})
	}
	for _, held := range r.Grants {
		if !wanted[held.Binding.Key()] {
			release = append(release, held)
		}
	}
	if len(add)+len(release) == 0 {
		return nil
	}
	commit := func(also func(*store.Tx) error) error { return s.journal.save(c, r, InProgress, also) }
	return s.changeGrants(ctx, c.resource, r, add, release, commit)
}

// revokeAll gives up every claim of a record whose resource stays.
func (s *session) revokeAll(ctx context.Context, resource crud.Resource, old *record) error {
	r := *old
	return s.changeGrants(ctx, resource, &r, nil, old.Grants, func(also func(*store.Tx) error) error {
		return s.journal.write(func(tx *store.Tx) error {
			if err := tx.PutRecord(r.row(s.deploymentID)); err != nil {
				return err
			}
			return also(tx)
		})
	})
}

// changeGrants claims and releases bindings of one policy. Commit saves the record with its argument.
func (s *session) changeGrants(ctx context.Context, resource crud.Resource, r *record, add, release []grant, commit func(func(*store.Tx) error) error) error {
	touched, released := sortedGrants(slices.Concat(add, release)), grantKeys(release)
	untouched := withoutGrants(r.Grants, grantKeys(touched))
	for i := range touched {
		touched[i].Confirmed = false
	}
	r.Grants = slices.Concat(untouched, touched)

	var remove []grant
	err := commit(func(tx *store.Tx) error {
		remove = nil
		for _, g := range touched {
			if !released[g.Key] {
				if err := reserveClaim(tx, g.Key, r.ID); err != nil {
					return err
				}
			} else if last, err := beginRelease(tx, g.Key, r.ID); err != nil {
				return err
			} else if last {
				remove = append(remove, g)
			}
		}
		return nil
	})
	if err == nil {
		err = s.editPolicy(ctx, resource, add, remove)
	}
	if err != nil {
		return err
	}

	kept := withoutGrants(touched, released)
	for i := range kept {
		kept[i].Confirmed = true
	}
	r.Grants = sortedGrants(slices.Concat(untouched, kept))
	return s.endReleases(ctx, resource, r.ID, sortedGrants(release))
}

// endReleases puts back what others have claimed while it was being removed, and drops the claims.
func (s *session) endReleases(ctx context.Context, resource crud.Resource, recordID string, released []grant) error {
	if len(released) == 0 {
		return nil
	}
	var revived []grant
	err := s.journal.write(func(tx *store.Tx) error {
		revived = nil
		for _, g := range released {
			if putBack, err := endRelease(tx, g.Key, recordID); err != nil {
				return err
			} else if putBack {
				revived = append(revived, g)
			}
		}
		return nil
	})
	if err != nil || len(revived) == 0 {
		return err
	}
	if err := s.editPolicy(ctx, resource, revived, nil); err != nil && !isGone(err) {
		return err
	}
	return s.journal.write(func(tx *store.Tx) error {
		for _, g := range revived {
			if err := tx.DeleteClaim(g.Key, recordID); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *session) editPolicy(ctx context.Context, resource crud.Resource, add, remove []grant) error {
	if len(add)+len(remove) == 0 {
		return nil
	}
	err := whileOutdated(ctx, func() error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		err := s.crud.ModifyPolicy(s.journal.calls, resource, func(policy *crud.Policy) error {
			s.edit(policy, add, remove)
			return nil
		})
		if mayHaveHappened(err) {
			return outdated(err)
		}
		return err
	})
	if isGone(err) && len(add) == 0 {
		return nil // a policy dies with its resource
	}
	return err
}

// edit notes which bindings are of our making before the write that makes them goes out.
func (s *session) edit(policy *crud.Policy, add, remove []grant) {
	missing := sortedGrants(slices.DeleteFunc(slices.Clone(add), func(g grant) bool { return policy.Has(g.Binding) }))
	if len(missing) > 0 {
		policy.BeforeWrite(func() error {
			return s.journal.write(func(tx *store.Tx) error {
				for _, g := range missing {
					if err := markClaims(tx, g.Key, false); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
	for _, g := range slices.Concat(missing, remove) {
		for _, twin := range policy.DeletedTwins(g.Binding) {
			policy.Remove(twin)
		}
	}
	for _, g := range missing {
		policy.Add(g.Binding)
	}
	for _, g := range remove {
		policy.Remove(g.Binding)
	}
}

// sortedGrants gives claims the one order in which they are locked.
func sortedGrants(grants []grant) []grant {
	sorted := slices.SortedFunc(slices.Values(grants), func(a, b grant) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(sorted, func(a, b grant) bool { return a.Key == b.Key })
}

func grantKeys(grants []grant) map[string]bool {
	keys := make(map[string]bool, len(grants))
	for _, g := range grants {
		keys[g.Key] = true
	}
	return keys
}

func withoutGrants(grants []grant, keys map[string]bool) []grant {
	return slices.DeleteFunc(slices.Clone(grants), func(g grant) bool { return keys[g.Key] })
}

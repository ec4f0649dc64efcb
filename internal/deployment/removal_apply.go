package deployment

import (
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
)

// remove runs the removals, each as soon as those that depended on it are gone.
func (s *session) remove(ctx context.Context, removals []*removal) {
	byName := map[string][]int{}
	for i, r := range removals {
		byName[r.Resource] = append(byName[r.Resource], i)
	}
	order := make(graph, len(removals))
	for dependant, r := range removals {
		for _, name := range r.record.DependsOn {
			for _, i := range byName[name] {
				order[i] = append(order[i], dependant)
			}
		}
	}
	order.breakCycles() // records of different manifests may disagree
	order.walk(func(i int) bool { return ctx.Err() == nil && s.removeOne(ctx, removals[i]) })
}

func (s *session) removeOne(ctx context.Context, r *removal) bool {
	old := r.record
	step := func(state StepState) func(*store.Tx) error {
		return s.journal.advance(r.stepKey(), r.Change, state, r.faults, r.warnings)
	}
	if r.Action == Delete && old.Kind == resourceKind {
		r.refusals = append(r.refusals, s.review.checkDeletion(old.Name)...)
	}
	if r.faults = append(r.faults, r.refusals...); len(r.faults) == 0 {
		err := s.journal.write(step(InProgress))
		if err == nil {
			err = s.undo(ctx, r)
		}
		if err != nil && ctx.Err() != nil {
			return false
		} else if err != nil {
			r.faults = s.explain(s.withWayOut(err, old), old.Name, old.Type, nil, old.Properties)
		}
	}
	if len(r.faults) > 0 {
		_ = s.journal.write(step(Failed)) // a failed commit ends the run by itself
		return false
	}
	completed := step(Completed)
	return s.journal.write(func(tx *store.Tx) error {
		if s.policy.Delete == AbandonResources {
			if err := s.leaveBehind(ctx, tx, old); err != nil {
				return err
			}
		}
		if err := tx.DeleteRecord(old.ID); err != nil {
			return err
		}
		return completed(tx)
	}) == nil
}

// undo makes the upstream calls of a removal.
func (s *session) undo(ctx context.Context, r *removal) error {
	old := r.record
	withGrants := old.Kind == grantKind || r.Action == Abandon && len(old.Grants) > 0
	switch {
	case s.policy.Delete == AbandonResources, old.Kind == providerKind, old.Kind == actionKind && r.Action != Run:
		return nil
	case old.unsettled != nil && !old.Exists:
		return old.unsettled // it may yet come into being
	case r.Action == Abandon && !withGrants:
		return nil
	}
	resource, err := s.recorded(ctx, old)
	switch {
	case err != nil:
		return err
	case withGrants:
		return s.revokeAll(ctx, resource, old)
	case old.Kind == actionKind:
		return s.runAtDeletion(ctx, resource, old)
	case old.Kind == switchKind:
		return s.releaseSwitch(ctx, resource, old)
	default:
		return s.deleteUpstream(ctx, resource, old)
	}
}

// deleteUpstream deletes a resource and waits until it is gone. Its record stays.
func (s *session) deleteUpstream(ctx context.Context, resource crud.Resource, old *record) error {
	r := *old
	r.Intent = s.journal.intend(Delete, old, old.Applied)
	err := whileOutdated(ctx, func() error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := s.journal.put(&r); err != nil {
			return err
		}
		pending, err := s.crud.Delete(s.journal.calls, resource, crud.WriteOptions{RequestID: r.Intent.RequestID})
		if mayHaveHappened(err) {
			return outdated(err)
		} else if err == nil {
			_, err = s.await(ctx, resource, &r, pending)
		}
		return err
	})
	if err == nil || isGone(err) {
		return nil
	}
	// A delete may fail because another, such as ours whose answer was lost, ended first.
	if errors.Is(err, crud.ErrFailed) && resource.Type.Can(provider.Get) {
		if live, unread := s.readAgain(ctx, resource, old); unread == nil && live == nil {
			return nil
		}
	}
	if refusedForGood(err, r.Intent) {
		if r.Intent = nil; old.intends(Create) {
			r.Intent = old.Intent
		}
		if err := s.journal.put(&r); err != nil {
			return err
		}
	}
	return err
}

// leaveBehind keeps what an abandoned record made, whatever other deployments do later.
func (s *session) leaveBehind(ctx context.Context, tx *store.Tx, old *record) error {
	if old.Kind == providerKind {
		return s.detachProvider(ctx, tx, old)
	}
	return disownClaims(tx, old)
}

package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
)

// removal is what happens to a record that the manifest no longer has.
type removal struct {
	Change
	record *record
	// successor has the record's name and another identity.
	successor *node
	refusals  Faults
	faults    Faults
	warnings  []Warning
}

// stepKey differs from the name, which a successor's step has.
func (r *removal) stepKey() string { return r.Resource + "#" + r.record.ID }

func (r *removal) abandon(format string, args ...any) {
	r.Action, r.Note = Abandon, fmt.Sprintf(format, args...)
	r.warnings = append(r.warnings, Warning{Code: warnAbandoned, Resource: r.Resource,
		Message: fmt.Sprintf("%s is abandoned, not deleted: %s", r.FullName, r.Note)})
}

func (s *session) planRemovals(ctx context.Context) []*removal {
	var removals []*removal
	doubtful := s.doubtfulRecords()
	for _, r := range s.ledger.untaken() {
		if !doubtful(r) && !s.awaitsDeclaration(r) {
			removals = append(removals, &removal{record: r, successor: s.byName[r.Name]})
		}
	}
	slices.SortStableFunc(removals, func(a, b *removal) int { return strings.Compare(a.record.Name, b.record.Name) })
	forEach(removals, func(r *removal) { s.planRemoval(ctx, r) })
	return removals
}

// doubtfulRecords tells which records must stay because a node did not get through: that node may
// be the same resource under a new name, may not have replaced it yet, or may still use it.
func (s *session) doubtfulRecords() func(*record) bool {
	names, types := map[string]bool{}, map[string]bool{}
	var keep func(name string)
	keep = func(name string) {
		if names[name] {
			return
		}
		names[name] = true
		for _, r := range s.ledger.byName[name] {
			if user := s.ledger.takenBy[r]; user == nil || !user.done {
				for _, dep := range r.DependsOn {
					keep(dep)
				}
			}
		}
	}
	anyType := false
	for _, n := range s.nodes {
		if s.planning && len(n.faults) == 0 || n.done {
			continue
		}
		keep(n.Name)
		if r := s.ledger.taken[n]; r != nil {
			keep(r.Name)
		} else if c := n.change; c == nil || c.typ == nil {
			anyType = true
		} else if c.key == "" {
			types[n.typeName], types[c.declared.Collection] = true, true
		}
	}
	delete(types, "")
	var kept []string
	for _, r := range s.ledger.untaken() {
		if anyType || types[r.Type] || types[r.Identity.Collection] {
			kept = append(kept, r.Name)
		}
	}
	for _, name := range kept {
		keep(name)
	}
	return func(r *record) bool { return names[r.Name] }
}

func (s *session) planRemoval(ctx context.Context, r *removal) {
	old := r.record
	r.Change = Change{Resource: old.Name, Action: Delete, Type: old.Type, Fields: []Field{}}
	if old.Kind != actionKind && old.Kind != providerKind {
		r.FullName = old.Identity.String()
	}
	switch {
	case s.policy.Delete == AbandonResources:
		r.Action = Abandon
	case old.Kind == actionKind && slices.Contains(old.RuntimePolicy, runOnDelete):
		r.Action = Run
	case old.Kind == actionKind:
		r.Note = "an action is only forgotten"
	case old.Acquired:
		r.abandon("it existed before this deployment acquired it")
	case old.Kind == resourceKind && !old.Identity.Known():
		r.abandon("a create was sent and never answered, so check whether it exists")
	case old.Kind == resourceKind:
		s.planDeletion(ctx, r)
	case r.successor != nil:
		r.Fields = s.identityChanges(r.successor.change, old)
	}
}

func (s *session) planDeletion(ctx context.Context, r *removal) {
	old := r.record
	resource, err := s.recorded(ctx, old)
	if err != nil {
		r.faults = s.explain(err, old.Name, old.Type, nil, old.Properties)
		return
	}
	if !resource.Type.Can(provider.Delete) {
		r.abandon("its API has no way to delete it")
		return
	}
	// After a restore from a backup, the name may belong to something that was never ours. A delete
	// that is resumed may have come out of that backup too.
	if !s.destroying || s.journal != nil && s.journal.op.Attempt > 1 {
		if live, err := s.read(ctx, resource, old); err == nil && live == nil {
			r.Note = "it is gone already"
			return
		} else if err == nil && replacedOutside(old, live) {
			r.abandon("it was deleted and made again outside this deployment")
			bare := *old
			bare.Grants, r.record = nil, &bare // our grants went with the first one's policy
			return
		}
	}
	if n := r.successor; n != nil {
		r.Fields = s.identityChanges(n.change, old)
		if forcing := r.Fields[slices.IndexFunc(r.Fields, func(f Field) bool { return f.ForcesReplacement })]; !n.allowReplace {
			r.Refusal = fmt.Sprintf("changing %s makes it another resource, so %s would have to be deleted, "+
				"but it does not have metadata.allowReplace: true", forcing.Path, r.FullName)
			r.refusals = append(r.refusals, n.fault(CodeNoUpdateMethod, "properties."+forcing.Path, "%s", r.Refusal))
		}
	}
	if r.DataLoss = resource.Type.HoldsData(); r.DataLoss && !s.consents(old) {
		r.refusals = append(r.refusals, dataLossFault(Fault{
			Code: CodeDataLoss, Resource: old.Name, Type: old.Type, Message: r.FullName + " would be deleted with its data",
		}))
	}
}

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
	if s.policy.Delete == AbandonResources || old.Kind == providerKind ||
		old.Kind == actionKind && r.Action != Run || r.Action == Abandon && !withGrants {
		return nil
	}
	if old.unsettled != nil && !old.Exists {
		return old.unsettled // it may yet come into being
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
	keys := []string{}
	for _, g := range old.Grants {
		keys = append(keys, g.Key)
	}
	if old.Kind == switchKind {
		keys = append(keys, old.Key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		if err := markClaims(tx, key, true); err != nil {
			return err
		}
	}
	return nil
}

package deployment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider"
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
	case old.Kind == resourceKind && s.ledger.isBundled(old.Key):
		r.abandon("another resource of the config now lists it")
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
		live, err := s.read(ctx, resource, old)
		if err == nil && live == nil && !s.planning {
			live, err = s.readAgain(ctx, resource, old) // its name has been free since the plan
		}
		switch {
		case err != nil:
			if old.Birthmark != "" && !unreadable(err) {
				r.faults = s.explain(err, old.Name, old.Type, nil, old.Properties)
			}
		case live == nil:
			r.Note = "it is gone already"
			return
		case replacedOutside(old, live):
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

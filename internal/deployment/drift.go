package deployment

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/merge"
)

// Drift reports what was changed outside since the last update, as the changes that would undo it.
// It never writes.
func (s *Service) Drift(ctx context.Context, t Target) (*Plan, error) {
	d, err := s.storedDeployment(ctx, t.Project, t.Name)
	if err != nil {
		return nil, err
	}
	session, err := s.newSession(ctx, t, d.ID, Policy{})
	if err != nil {
		return nil, err
	}
	session.crud = session.crud.ReadsOnly()
	return session.drift(ctx)
}

func (s *session) drift(ctx context.Context) (*Plan, error) {
	records := slices.DeleteFunc(slices.Clone(s.ledger.records), func(r *record) bool {
		return !r.Exists || r.Intent != nil || r.Kind == actionKind || r.Kind == providerKind
	})
	slices.SortFunc(records, func(a, b *record) int { return strings.Compare(a.Name, b.Name) })
	s.readAhead(ctx, records)

	plan, faults := &Plan{Changes: []Change{}}, Faults{}
	for _, r := range records {
		drifted := Change{Resource: r.Name, Action: Update, Type: r.Type, FullName: r.Identity.String(), Fields: []Field{}}
		if err := s.findDrift(ctx, r, &drifted); err != nil {
			faults = append(faults, s.explain(err, r.Name, r.Type, nil, r.Properties)...)
		} else if drifted.Action == Create || len(drifted.Fields) > 0 {
			plan.Changes = append(plan.Changes, drifted)
		}
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return plan, nil
}

func (s *session) findDrift(ctx context.Context, r *record, drifted *Change) error {
	resource, err := s.recorded(ctx, r)
	if err != nil {
		return err
	}
	if r.Kind != grantKind {
		live, err := s.read(ctx, resource, r)
		if err != nil {
			return err
		}
		if live == nil {
			drifted.Action, drifted.Note = Create, "it was deleted outside the gateway"
			return nil
		}
		if r.Kind == resourceKind {
			drifted.Fields = s.driftedFields(ctx, resource, r, live)
		}
	}
	if len(r.Grants) == 0 {
		return nil
	}
	policy, err := s.readPolicy(ctx, resource)
	for _, g := range r.Grants {
		if err == nil && g.Confirmed && (policy == nil || !policy.Has(g.Binding)) {
			drifted.Fields = append(drifted.Fields, grantField(g.Binding, true, ByDrift))
		}
	}
	return err
}

func (s *session) driftedFields(ctx context.Context, resource crud.Resource, r *record, live *crud.Object) []Field {
	c := &change{typ: resource.Type, desired: r.Applied, input: s.mergeInput(ctx, resource.Type.Field(), r, live)}
	c.input.Desired, c.input.Ignore = r.Applied, parsePaths(r.Ignore)
	fields := s.fields(c, merge.Merge(c.input).Drift)
	for i := range fields {
		fields[i].Reason = ByDrift
	}
	return fields
}

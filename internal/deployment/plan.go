package deployment

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Plan says what a request would do, and stores nothing. The deployment need not exist.
func (s *Service) Plan(ctx context.Context, t Target, r Request) (*Plan, error) {
	if err := errors.Join(validateName("deployment", t.Name), r.Validate()); err != nil {
		return nil, err
	}
	d, err := s.store.Deployment(ctx, t.Project, t.Name)
	if errors.Is(err, store.ErrNotFound) && r.Source != nil {
		d, err = &store.Deployment{}, nil
	}
	if err != nil {
		return nil, missing(err, t.Project, "deployments/"+t.Name)
	}
	session, err := s.newSession(ctx, t, d.ID, r.Policy)
	if err != nil {
		return nil, err
	}
	manifest, err := s.requestedManifest(ctx, t, d, r)
	if err != nil {
		return nil, err
	}
	saved, err := session.preview(ctx, manifest)
	if err != nil {
		return nil, err
	}
	return &saved.Plan, nil
}

// PlanDelete says what deleting a deployment would do.
func (s *Service) PlanDelete(ctx context.Context, t Target, policy DeletePolicy) (*Plan, error) {
	if err := (Policy{Delete: policy}).Validate(); err != nil {
		return nil, err
	}
	d, err := s.storedDeployment(ctx, t.Project, t.Name)
	if err != nil {
		return nil, err
	}
	session, err := s.newSession(ctx, t, d.ID, Policy{Delete: policy})
	if err != nil {
		return nil, err
	}
	session.destroying = true
	saved, err := session.preview(ctx, &template.Manifest{})
	if err != nil {
		return nil, err
	}
	return &saved.Plan, nil
}

// Previewed returns the plan of the pending preview, which is empty if there is none.
func (s *Service) Previewed(ctx context.Context, project, name string) (*Plan, error) {
	d, err := s.storedDeployment(ctx, project, name)
	if err != nil {
		return nil, err
	}
	saved, err := s.savedPlan(ctx, d.ID)
	if err != nil {
		return nil, err
	}
	return &saved.Plan, nil
}

// plan assesses every node from reads alone. It returns the config's mistakes, all of them; a node
// that could not be read only keeps its faults.
func (s *session) plan(ctx context.Context, manifest *template.Manifest) (mistakes Faults) {
	for _, warning := range manifest.Warnings {
		s.warn(warnValidation, "", "%s", warning)
	}
	mistakes = s.load(ctx, manifest)
	if manifest.LacksResources && len(s.ledger.records) > 0 {
		return Faults{{Code: CodeConditionNotMet, Message: `the key resources is missing; to remove every resource, write "resources: []"`}}
	}
	likelyKept := slices.DeleteFunc(slices.Clone(s.ledger.records), func(r *record) bool {
		n := s.byName[r.Name]
		return n == nil || n.typeName != r.Type
	})
	together(
		func() { s.readAhead(ctx, likelyKept) },
		func() { s.lookForNewcomers(ctx) },
		func() {
			s.graph.walk(func(i int) bool {
				s.planNode(ctx, s.nodes[i])
				return ctx.Err() == nil
			})
		},
	)
	for _, n := range s.nodes {
		mistakes = append(mistakes, n.mistakes...)
	}
	return mistakes
}

func (s *session) planNode(ctx context.Context, n *node) {
	if n.builtin == nil && n.parsed.Project == "" {
		n.change = &change{node: n} // its type is unknown, which is reported already
		return
	}
	c, err := s.assess(ctx, n)
	n.change = c
	if err == nil {
		n.result, n.warnings = c.predicted(), s.report(c)
		return
	}
	var (
		inConfig Faults
		refused  *RequestError
	)
	n.faults = s.explainChange(err, c)
	if errors.As(err, &inConfig) || errors.As(err, &refused) {
		n.mistakes = append(n.mistakes, n.faults...)
	}
}

func (s *session) explainChange(err error, c *change) Faults {
	var owned *store.OwnedError
	if errors.As(err, &owned) {
		err = s.ownedElsewhere(c, owned.Project, owned.Deployment, owned.Resource)
	}
	return s.explain(err, c.Resource, c.Type, c.schema(), c.properties)
}

// preview plans, has the APIs check what they can, and returns the plan.
func (s *session) preview(ctx context.Context, manifest *template.Manifest) (*savedPlan, error) {
	faults := s.plan(ctx, manifest)
	if len(faults) == 0 && ctx.Err() == nil {
		forEach(s.nodes, func(n *node) { s.validateUpstream(ctx, n.change) })
		faults = s.nodeFaults()
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if len(faults) > 0 {
		return nil, faults.Abridged()
	}
	return s.assemble(s.planRemovals(ctx)), nil
}

func (s *session) nodeFaults() (faults Faults) {
	for _, n := range s.nodes {
		faults = append(faults, n.faults...)
	}
	return faults
}

// validateUpstream uses the API's own dry run. Only a verdict on the request counts, and only
// where everything that the request names is in place.
func (s *session) validateUpstream(ctx context.Context, c *change) {
	if c.kind != resourceKind || c.unknown || len(c.node.faults) > 0 || c.node.followsAChange() {
		return
	}
	var err error
	switch options := (crud.WriteOptions{ValidateOnly: true}); {
	case c.Action == Create && c.record == nil:
		_, err = s.crud.Create(ctx, c.resource, options)
	case c.Action != Replace && len(c.merged.Changes) > 0:
		_, err = s.crud.Update(ctx, c.resource, c.live, c.write(c.merged.Paths), options)
	}
	if upstream.KindOf(err) == upstream.Invalid {
		c.node.faults = s.explainChange(err, c)
	}
}

// assemble puts the nodes' changes and the removals together. A resource whose name stays while
// its identity changes is shown as one replacement.
func (s *session) assemble(removals []*removal) *savedPlan {
	saved := &savedPlan{Plan: Plan{Changes: []Change{}}, Seen: map[string]map[string]fieldDigests{}}
	replaced := map[string]*removal{}
	var removed []Change
	for _, r := range removals {
		if r.DataLoss {
			saved.Lost = append(saved.Lost, r.record.ID)
		}
		if r.successor != nil && r.Action == Delete && r.successor.change.Action == Create && replaced[r.Resource] == nil {
			replaced[r.Resource] = r
		} else {
			removed = append(removed, r.Change)
		}
	}
	for _, n := range s.nodes {
		c := n.change
		if drift := c.allDrift(); len(drift) > 0 {
			saved.Drift = append(saved.Drift, Change{Resource: n.Name, Action: Update, Type: c.Type, FullName: c.FullName, Fields: drift})
		}
		if c.Action == "" {
			continue
		}
		shown := c.shown()
		if old := replaced[n.Name]; old != nil {
			shown.Action, shown.Fields, shown.DataLoss, shown.Refusal = Replace, old.Fields, old.DataLoss, old.Refusal
		}
		if c.DataLoss {
			saved.Lost = append(saved.Lost, c.record.ID)
		}
		saved.Changes, saved.Seen[n.Name] = append(saved.Changes, shown), s.digests(c)
	}
	saved.Changes = append(saved.Changes, removed...)
	saved.Warnings = s.allWarnings(removals)
	return saved
}

// shown is the change with its grants among its fields.
func (c *change) shown() Change {
	shown := c.Change
	shown.Fields = append(append([]Field{}, c.Fields...), c.grants.fields...)
	return shown
}

// allWarnings has each warning once, so that one about a type does not come with every resource.
func (s *session) allWarnings(removals []*removal) []Warning {
	warnings := slices.Clone(s.warnings)
	for _, n := range s.nodes {
		warnings = append(warnings, n.warnings...)
	}
	for _, r := range removals {
		warnings = append(warnings, r.warnings...)
	}
	seen := map[Warning]bool{}
	return slices.DeleteFunc(warnings, func(w Warning) bool {
		if w.Code == warnType {
			w.Resource = ""
		}
		repeated := seen[w]
		seen[w] = true
		return repeated
	})
}

// propertyChanges lists what differs between a record's properties and a change's.
func (s *session) propertyChanges(c *change, before *record) []Field {
	from := map[string]any{}
	if before != nil {
		maps.Copy(from, before.Properties)
	}
	to := c.properties
	if to == nil {
		to = map[string]any{}
	}
	shown := *c // the change's own input is still needed for its apply
	shown.input.Applied = from
	return s.fields(&shown, merge.Diff(from, to))
}

// identityChanges is propertyChanges, with those marked that give the resource another identity.
func (s *session) identityChanges(c *change, old *record) []Field {
	fields, named := s.propertyChanges(c, old), false
	for i, field := range fields {
		from, _ := field.From.(string)
		to, _ := field.To.(string)
		left := from != "" && strings.Contains(old.Identity.String(), from) && !strings.Contains(c.FullName, from)
		came := to != "" && strings.Contains(c.FullName, to) && !strings.Contains(old.Identity.String(), to)
		if left || came || field.Unknown && c.FullName == "" || old.Kind != resourceKind {
			fields[i].ForcesReplacement, named = true, true
		}
	}
	switch {
	case named:
	case old.Type != c.Type:
		fields = append(fields, Field{Path: "type", From: old.Type, To: c.Type, Reason: ByTemplate, ForcesReplacement: true})
	default:
		fields = append(fields, Field{Path: "id", From: old.Identity.String(), To: c.declared.String(), Reason: ByTemplate, ForcesReplacement: true})
	}
	return fields
}

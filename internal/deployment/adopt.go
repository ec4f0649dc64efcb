package deployment

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
)

// Adopt makes a deployment, which need not exist yet, own a resource. It writes nothing to the
// resource, and reports the YAML that declares it as it is.
func (s *Service) Adopt(ctx context.Context, t Target, a Adoption, dryRun bool) (*ImportReport, error) {
	if err := validateName("deployment", t.Name); err != nil {
		return nil, err
	}
	if a.Type == "" || a.ID == "" {
		return nil, invalid("give the type and the id of the resource to adopt")
	}
	before, err := s.store.Deployment(ctx, t.Project, t.Name)
	if errors.Is(err, store.ErrNotFound) {
		before, err = &store.Deployment{}, nil
	}
	if err != nil {
		return nil, err
	}
	session, err := s.newSession(ctx, t, before.ID, Policy{})
	if err != nil {
		return nil, err
	}
	c, err := session.findAdopted(ctx, a)
	if err != nil {
		return nil, err
	}
	report := &ImportReport{Deployment: t.Name, DryRun: dryRun, Needs: c.needs()}
	r, err := session.adoptedRecord(ctx, c, report)
	if err != nil {
		return nil, err
	}
	report.Resources, report.Warnings = []Imported{r.imported()}, c.warnings
	in := intake{records: []*record{r}, preexisting: map[string]bool{}}
	if c.definition != nil {
		in.definitions = append(in.definitions, c.definition)
	}
	return report, session.commitImport(ctx, in, "", report, func(tx *store.Tx) (*store.Deployment, error) {
		d, _, err := lockForImport(ctx, tx, t)
		switch {
		case err != nil:
		case d.Operation != before.Operation || before.ID != 0 && d.Fingerprint != before.Fingerprint:
			err = refuse(StaleFingerprint, "deployment %s was changed meanwhile; try again", t.Name)
		case r == c.record:
			err = errNothingToCommit
		}
		return d, err
	})
}

// findAdopted reads the resource, and finds the record that stands for it, if any.
func (s *session) findAdopted(ctx context.Context, a Adoption) (*change, error) {
	n := &node{Resource: template.Resource{Name: a.Name, Type: a.Type}, typeName: a.Type, recordID: newRecordID()}
	c := &change{node: n, Change: Change{Type: a.Type}, kind: resourceKind}
	if s.findBuiltin(ctx, n); len(n.mistakes) > 0 {
		return nil, n.mistakes
	}
	if err := s.findType(ctx, c); err != nil {
		return nil, err
	}
	if kindOf(c.typ) != resourceKind || !c.typ.Can(provider.Get) {
		return nil, invalid("%s is not a collection of resources that can be read, so there is nothing to adopt; declare it in the config", a.Type)
	}
	asked := crud.Resource{Type: c.typ, Project: s.target.Project, Name: a.ID, Location: a.Location, Parent: a.Parent}
	if strings.Contains(a.ID, "/") {
		asked.Identity = c.typ.IdentityOfItem(provider.Identity{Location: a.Location}, map[string]any{"selfLink": a.ID})
	}
	var err error
	if c.live, err = s.crud.Get(ctx, asked); err != nil {
		return nil, err
	}
	id := c.typ.IdentityFrom(c.live.Identity, c.live.Body)
	if own := c.typ.IdentityOfItem(id, c.live.Body); own.ID != id.ID && provider.IsNumber(id.ID) {
		id = own // a number is as a rule only a second name
	}
	c.resource = s.address(c.typ, "", nil, id)
	s.setKey(ctx, c)
	if same := s.ledger.byKey[c.key]; len(same) > 0 {
		c.record, n.Name = same[0], same[0].Name
	}
	label, _, _ := strings.Cut(path.Base(id.ID), "@")
	n.Name = cmp.Or(n.Name, strings.ReplaceAll(label, ".", "-")) // a reference cannot name what has a dot
	c.Resource, c.resource.Name = n.Name, n.Name
	if named := s.ledger.byName[n.Name]; c.record == nil && len(named) > 0 {
		if c.record = named[0]; c.record.Identity.Known() || !c.record.intends(Create) || c.record.Family != c.family {
			return nil, refuse(AlreadyExists, "deployment %s has another resource named %s; choose another name for %s", s.target.Name, n.Name, id)
		}
	}
	return c, nil
}

// adoptedRecord returns the change's own record if there is nothing to add to it.
func (s *session) adoptedRecord(ctx context.Context, c *change, report *ImportReport) (*record, error) {
	if c.record != nil && !c.record.Undeclared {
		if c.record.Identity.Known() && !c.record.Acquired {
			return c.record, nil
		}
		// The config declares it already: it was only acquired, or its create was never answered.
		r := *c.record
		if !r.Identity.Known() {
			r.Identity, r.Key = c.resource.Identity, c.key
			s.confirmCreate(ctx, &r, c.schema(), c.live)
		}
		r.Acquired = false
		r.note(c.live)
		return &r, nil
	}
	if err := s.declareAsItIs(ctx, c); err != nil {
		return nil, err
	}
	text, err := document.MarshalYAML([]template.Resource{c.node.Resource})
	if err != nil {
		return nil, err
	}
	c.spareRedacted()
	c.record = nil
	r := s.asIfWritten(ctx, c, c.live)
	if earlier := s.ledger.byKey[c.key]; len(earlier) > 0 {
		r.ID = earlier[0].ID
	}
	r.Undeclared, report.Declaration = true, string(text)
	return r, nil
}

// declareAsItIs gives the node the live resource's settable fields, with the fewest properties
// that make them name this resource.
func (s *session) declareAsItIs(ctx context.Context, c *change) error {
	n, id, key, family := c.node, c.resource.Identity, c.key, c.family
	body := s.settableFields(ctx, c)
	parent := path.Dir(path.Dir(id.String()))
	places := []map[string]any{{}, {"location": id.Location}, {"zone": id.Location}, {"region": id.Location}, {"parent": parent}}
	for _, name := range []string{"", id.ID, id.String()} {
		for _, place := range places {
			n.Properties = maps.Clone(body)
			maps.Copy(n.Properties, place)
			if name != "" {
				n.Properties["name"] = name
			}
			c.properties, c.key, c.warnings = n.Properties, "", nil
			if s.declare(ctx, c) == nil && (c.key == key || !c.declared.Known() && c.family == family) {
				c.resource.Identity, c.key, c.FullName = id, key, id.String()
				return nil
			}
		}
	}
	return invalid("the properties that name %s cannot be worked out; declare it in the config and apply that with --create-policy=ACQUIRE", id)
}

func (s *session) settableFields(ctx context.Context, c *change) map[string]any {
	schema := c.schema()
	body := new(masker).maskBody(conceal(s.vault, c.typ.Declarable(c.live.Body)), schema)
	// Text that an API returns must not get to name a secret or another resource.
	body = overlay(body, nil, func(text string, _ any) any {
		if document.IsUnknown(text) {
			return redacted
		}
		return text
	})
	problems, _ := c.typ.Validate(ctx, body)
	maps.DeleteFunc(body, func(name string, value any) bool {
		return schema != nil && schema.Child(name) == nil && !schema.Open() || name == "name" && mentions(value, c.resource.Identity.ID) ||
			slices.ContainsFunc(problems, func(p document.Problem) bool {
				at, _ := document.ParsePath(p.Path)
				return len(at) > 0 && at[0].Key == name
			})
	})
	return body
}

// awaitsDeclaration keeps an adopted resource through the updates whose configs do not have it yet.
func (s *session) awaitsDeclaration(r *record) bool {
	if !r.Undeclared || s.destroying || s.policy.Delete == AbandonResources {
		return false
	}
	s.warn(warnAbandoned, r.Name, "%s was adopted, and stays although the config does not declare it; "+
		"add it there, or let it go with --delete-policy=ABANDON", r.Identity)
	return true
}

// spareUndeclared lets the first config that has an adopted resource leave fields out. They were
// never declared, so they keep their live values.
func (c *change) spareUndeclared() {
	if c.record != nil && c.record.Undeclared {
		narrowed := *c.record
		narrowed.Applied = withFieldsOf(c.desired, narrowed.Applied).(map[string]any)
		c.record = &narrowed
	}
}

// withFieldsOf copies a JSON value without the fields that a model lacks.
func withFieldsOf(model, v any) any {
	switch model := model.(type) {
	case map[string]any:
		if object, ok := v.(map[string]any); ok {
			kept := map[string]any{}
			for key, value := range object {
				if model[key] != nil {
					kept[key] = withFieldsOf(model[key], value)
				}
			}
			return kept
		}
	case []any:
		if items, ok := v.([]any); ok {
			kept := make([]any, len(items))
			for i, item := range items {
				kept[i] = withFieldsOf(counterpart(item, i, model), item)
			}
			return kept
		}
	}
	return v
}

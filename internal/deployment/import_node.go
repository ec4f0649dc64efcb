package deployment

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

// take returns the record that the gateway would have, had it made the resource itself.
func (im *importer) take(ctx context.Context, c *change, made Made) (*record, error) {
	n := c.node
	im.hideLostReferences(c)
	if err := im.resolve(ctx, c); err != nil {
		return nil, err
	}
	if err := im.findType(ctx, c); err != nil {
		return nil, err
	}
	if c.typ == nil {
		return nil, Faults{n.fault(CodeConditionNotMet, "type", "its provider, %s, was not imported", n.parsed.Provider)}
	}
	if c.kind = kindOf(c.typ); c.kind == providerKind {
		return im.takeProvider(ctx, c)
	}
	if err := im.declare(ctx, c); err != nil {
		return nil, err
	}
	c.spareRedacted()
	if paths := pathTexts(pathsTo(c.properties, nil, isRedacted)); len(paths) > 0 {
		c.warn(warnRedacted, "the value of %s is hidden; the live one stays, and the first that a config gives is taken to be the same",
			strings.Join(paths, ", "))
	}
	switch c.kind {
	case actionKind:
		return im.takeAction(ctx, c)
	case resourceKind:
		return im.takeResource(ctx, c, made)
	case grantKind:
		r := c.draft()
		r.Exists = true
		return r, im.takeGrants(ctx, c, r)
	}
	var err error
	if c.live, err = im.read(ctx, c.resource, nil); err == nil && c.live == nil {
		c.warn(WarnImported, "it was turned off since, so the next update turns it on")
	}
	r := c.draft()
	r.Exists = c.live != nil
	return r, err
}

// hideLostReferences treats a property whose reference has no value any more like a password.
func (im *importer) hideLostReferences(c *change) {
	n := c.node
	n.Properties = overlay(n.Properties, nil, func(text string, _ any) any {
		references, _ := template.References(text)
		for _, ref := range references {
			if source := im.byName[ref.Resource]; slices.Contains(n.deps, source) {
				if _, ok := im.lookUp(source.result, ref.Path); !ok {
					c.warn(CodeReferenceNotFound, "nothing tells the value of %s any more; put the value in its place in the config", ref.Text)
					return redacted
				}
			}
		}
		return text
	})
}

func (im *importer) takeProvider(ctx context.Context, c *change) (*record, error) {
	name := c.node.providerName()
	c.key, c.desired = "provider:"+im.target.Project+"/"+name, map[string]any{}
	maps.Copy(c.desired, c.properties)
	c.desired["name"] = name
	var err error
	if c.provider, err = im.foreignProvider(ctx, encode(c.desired)); err != nil {
		// One that was registered here by hand stands in for it.
		if row, absent := im.store.Provider(ctx, im.target.Project, name); absent == nil {
			c.provider, err = im.compileProvider(ctx, im.vault, im.target.Project, row.Definition)
		}
	}
	if err != nil {
		return nil, c.node.propertyFaults(err)
	}
	r := c.draft()
	r.Exists, r.Applied, r.Response = true, c.desired, c.desired
	return r, nil
}

func (im *importer) takeAction(ctx context.Context, c *change) (*record, error) {
	r := c.draft()
	r.Exists, r.Applied = true, c.desired
	if !c.typ.ReadOnly() {
		if slices.Contains(c.node.runtimePolicy, runAlways) {
			c.warn(WarnImported, "its runtimePolicy is %s, so every update runs it", runAlways)
		}
		return r, nil
	}
	// One that only reads can be asked again for what no dependant has kept.
	for _, path := range c.node.referenced {
		if _, known := im.recovered[c.Resource][path.String()]; !known {
			pending, err := im.crud.Call(ctx, c.resource, crud.WriteOptions{})
			if err != nil {
				return nil, err
			}
			answer, err := im.crud.Await(ctx, c.resource, pending)
			r.Response = conceal(im.vault, bodyOf(answer))
			return r, err
		}
	}
	return r, nil
}

func (im *importer) takeResource(ctx context.Context, c *change, made Made) (*record, error) {
	im.findIdentity(ctx, c, made)
	if im.setKey(ctx, c); c.key == "" {
		return im.takeUnnamed(c)
	}
	if err := im.declareOnce(c); err != nil {
		return nil, err
	}
	live, err := im.read(ctx, c.resource, nil)
	if !c.typ.Can(provider.Get) {
		live, err = &crud.Object{Body: c.desired, State: crud.Ready}, im.requireReach(c.resource.Identity)
	}
	if err != nil {
		return nil, err
	}
	if live == nil {
		c.warn(WarnImported, "%s no longer exists, so the next update creates it", c.FullName)
		r := c.draft()
		r.Exists, r.Applied = true, c.desired
		return r, nil
	}
	if live.State != crud.Ready {
		c.warn(WarnImported, "it is not ready, so the next plan shows it: %s", im.vault.scrub(live.Reason))
	}
	r := im.asIfWritten(ctx, c, live)
	return r, im.takeGrants(ctx, c, r)
}

// takeUnnamed keeps the next update from making a second one of a resource that cannot be found.
func (im *importer) takeUnnamed(c *change) (*record, error) {
	const cause = "the server made its name, and Deployment Manager did not keep it; find it and adopt it with gateway import --type"
	if c.typ.Repeatable() {
		return nil, Faults{c.node.fault(CodeOutcomeUnknown, "", cause)}
	}
	c.warn(CodeOutcomeUnknown, cause)
	r := c.draft()
	r.Applied, r.Intent = c.desired, &intent{Action: Create}
	return r, nil
}

// findIdentity prefers the resource that Deployment Manager links to over the one that the properties name.
func (im *importer) findIdentity(ctx context.Context, c *change, made Made) {
	if len(c.members) > 0 {
		return
	}
	linked := c.declared
	if link, err := url.Parse(made.URL); err == nil && link.Host != "" {
		item := map[string]any{"selfLink": "https://" + link.Host + link.Path}
		linked.Location = cmp.Or(c.typ.IdentityOfItem(provider.Identity{}, item).Location, linked.Location)
		linked = c.typ.IdentityOfItem(linked, item)
	}
	if !linked.Known() {
		linked = c.typ.IdentityOfItem(linked, im.recovered[c.Resource])
	}
	if !linked.Known() || linked.Key() == c.declared.Key() {
		return
	}
	if !c.declared.Known() {
		c.resource.Identity = linked
		return
	}
	// One resource may have two names, as an account has an address and a number.
	other := c.resource
	other.Identity = linked
	if live, _ := im.read(ctx, other, nil); live != nil && c.typ.IdentityOfItem(c.declared, live.Body).Key() == c.declared.Key() {
		return
	}
	c.resource.Identity = linked
	c.warn(WarnImported, "it is %s, but its properties name %s; correct them, or the next update is a replacement", linked, c.declared)
}

// asIfWritten is the record after a first write of the declared fields, with no such write. So
// wherever the live resource differs, it has drifted: but for the fields that nobody can have
// changed, which only the server has respelt.
func (s *session) asIfWritten(ctx context.Context, c *change, live *crud.Object) *record {
	s.compare(ctx, c, live)
	after, drifted := map[string]any{}, map[string]bool{}
	maps.Copy(after, live.Body)
	for _, path := range changedPaths(c.merged.Changes) {
		if top := path[0].Key; len(c.typ.Unchangeable([]document.Path{path})) == 0 {
			after[top], drifted[top] = c.merged.Body[top], true
		}
	}
	for i, field := range c.Fields {
		if drifted[c.merged.Changes[i].Path[0].Key] {
			field.Reason = ByDrift
			c.drift = append(c.drift, field)
		}
	}
	r := c.draft()
	r.Applied, r.Unconfirmed = c.desired, nil
	r.Observed, _ = merge.Observe(c.input, c.merged, after)
	if mentions(r.Observed, redacted) {
		seen, _ := s.observeCreate(c.schema(), c.desired, live)
		r.Observed = overlay(r.Observed, seen, func(text string, live any) any {
			if isRedacted(text) {
				return live
			}
			return text
		})
	}
	r.note(live)
	return r
}

// takeGrants claims the declared bindings. One that is missing counts as removed by someone.
func (im *importer) takeGrants(ctx context.Context, c *change, r *record) error {
	if len(c.grants.wanted) == 0 {
		return nil
	}
	policy, err := im.readPolicy(ctx, c.resource)
	if err != nil {
		return err
	}
	for _, b := range c.grants.wanted {
		r.Grants = append(r.Grants, grant{Binding: b, Key: im.claimKey(ctx, r.Identity, b), Confirmed: true})
		switch {
		case policy != nil && policy.Has(b):
		case c.kind == grantKind:
			c.warn(WarnImported, "%s no longer has %s, so the next update grants it again", b.Member, b.Role)
		default:
			c.grants.drift = append(c.grants.drift, grantField(b, true, ByDrift))
		}
	}
	r.Grants = sortedGrants(r.Grants)
	return nil
}

// needs lists the methods that the change's resource is managed with.
func (c *change) needs() (needs []Need) {
	need := Need{Resource: c.Resource, Project: c.resource.Identity.Project}
	var verbs []provider.Verb
	switch {
	case c.typ == nil || c.kind == providerKind:
	case c.kind == actionKind:
		need.MethodID = c.typ.Action().Id
		return []Need{need}
	case c.kind != grantKind:
		verbs = []provider.Verb{provider.Create, provider.Get, provider.Update, provider.Delete}
	}
	if len(c.grants.wanted) > 0 {
		verbs = append(verbs, provider.GetPolicy, provider.SetPolicy)
	}
	for _, verb := range verbs {
		if method, err := c.typ.Method(verb); err == nil {
			need.Verb, need.MethodID = verb, method.Id
			needs = append(needs, need)
		}
	}
	return needs
}

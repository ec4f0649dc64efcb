package provider

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Type returns a collection by its dotted name, short name or OpenAPI path, a virtual type, or the action
// that a method id names. It fetches the description again before it gives up.
func (p *Provider) Type(ctx context.Context, name string) (*Type, error) {
	t, err := p.typeIn(p.edition.Load(), name)
	if _, unknown := errors.AsType[*fault.NotFoundError](err); unknown {
		p.refresh(ctx)
		return p.typeIn(p.edition.Load(), name)
	}
	return t, err
}

// Types returns the collections that have a verb, and the virtual types of the provider's files.
func (p *Provider) Types() []*Type {
	e := p.edition.Load()
	var types []*Type
	for _, name := range p.collectionNames(e) {
		if t, err := p.typeIn(e, name); err == nil && len(t.bound.Verbs) > 0 {
			types = append(types, t)
		}
	}
	return types
}

// Locations returns the provider's collection of a project's locations of one kind, or nil.
func (p *Provider) Locations(kind string) *Type {
	e := p.edition.Load()
	for _, name := range []string{"projects." + kind, kind} {
		if collection := e.Collection(name); collection != nil && collection.Methods[string(binding.List)] != nil {
			t, _ := p.typeIn(e, name)
			return t
		}
	}
	return nil
}

func (p *Provider) collectionNames(e *edition) []string {
	var names []string
	for _, collection := range e.Collections() {
		if collection.Name != "" {
			names = append(names, collection.Name)
		}
	}
	for _, o := range p.overrides() {
		if o.Base != "" && e.Collection(o.Base) != nil {
			names = append(names, o.Collection)
		}
	}
	return names
}

// overrides lists every layer's overrides, the winning ones first.
func (p *Provider) overrides() []definition.Override {
	var all []definition.Override
	for _, l := range slices.Backward(p.layers) {
		all = append(all, l.Definition.CollectionOverrides...)
	}
	return all
}

func (p *Provider) typeIn(e *edition, name string) (*Type, error) {
	if known, ok := e.types.Load(name); ok {
		return known.(*Type), nil
	}
	t, err := p.makeType(e, name)
	if err != nil {
		return nil, err
	}
	known, _ := e.types.LoadOrStore(name, t)
	return known.(*Type), nil
}

func (p *Provider) makeType(e *edition, name string) (*Type, error) {
	for _, o := range p.overrides() {
		if base := e.Collection(o.Base); o.Base != "" && o.Collection == name && base != nil {
			return p.newType(e, binding.Target{Name: name, Collection: base})
		}
	}
	if collection := e.Collection(name); collection != nil && name != "" {
		return p.newType(e, binding.Target{Name: name, Collection: collection})
	}
	if method := e.Method(name); method != nil {
		return p.newType(e, binding.Target{Name: name, Collection: method.Collection, Kind: binding.Action, Action: method})
	}
	if target, ok := grantTarget(name); ok {
		if collection := e.Collection(p.fullName(e, target)); collection != nil {
			return p.newType(e, binding.Target{Name: name, Collection: collection, Kind: binding.Grant})
		}
	}
	if full := p.fullName(e, name); full != "" && full != name {
		return p.typeIn(e, full)
	}
	return nil, p.unknownCollection(e, name)
}

func grantTarget(name string) (string, bool) {
	rest, virtual := strings.CutPrefix(name, "virtual.")
	target, grant := strings.CutSuffix(rest, ".iamMemberBinding")
	return target, virtual && grant
}

// fullName resolves a collection's last parts: by a file's alias, else to the one directly under a project,
// else to the only collection that ends so, of all or of those in a project.
func (p *Provider) fullName(e *edition, short string) string {
	if e.Collection(short) != nil {
		return short
	}
	for _, o := range p.overrides() {
		if slices.Contains(o.Aliases, short) && e.Collection(o.Collection) != nil {
			return o.Collection
		}
	}
	if e.Collection("projects."+short) != nil {
		return "projects." + short
	}
	matches := endingIn(p.collectionNames(e), short)
	if len(matches) > 1 {
		matches = tree.Filter(matches, func(name string) bool { return strings.HasPrefix(name, "projects.") })
	}
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

func endingIn(names []string, short string) []string {
	return tree.Filter(names, func(name string) bool { return strings.HasSuffix(name, "."+short) })
}

func (p *Provider) unknownCollection(e *edition, name string) error {
	names := p.collectionNames(e)
	if matches := endingIn(names, name); len(matches) > 1 {
		return fault.Invalid("%q is ambiguous in %s; write one of %s", name, p.Name(), strings.Join(matches, ", "))
	}
	candidates := slices.Clone(names)
	for _, full := range names {
		candidates = append(candidates, address.LastPart(full, "."))
	}
	if strings.HasPrefix(name, e.Name+".") {
		for _, collection := range e.Collections() {
			for _, method := range collection.Methods {
				candidates = append(candidates, method.Id)
			}
		}
	}
	slices.Sort(candidates)
	return &fault.NotFoundError{What: p.Name() + " collection", Name: name, Nearest: document.Nearest(name, candidates)}
}

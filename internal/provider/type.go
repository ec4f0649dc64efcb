package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/live"
	"github.com/dm-gateway/gateway/internal/provider/locate"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/provider/validate"
)

// Type is a collection, a virtual type or an action, ready to be called. It is immutable. Its parts do the work.
type Type struct {
	provider *Provider
	edition  *edition
	bound    *binding.Binding

	recognizer *locate.Recognizer
	readiness  *readiness.Reader
	routes     *routing.Table
	properties *declare.Properties
	checker    *validate.Checker
	updates    *updates.Planner
	bodies     *live.Bodies
}

func (p *Provider) newType(e *edition, target binding.Target) (*Type, error) {
	target.TypeName = p.owner + "/" + p.Name() + ":" + target.Name
	api := &binding.API{Document: e.Document, Root: e.root, Definition: p.def, ProjectSegment: p.projectSegment}
	bound, err := binding.Infer(api, p.layers, target)
	if err != nil {
		return nil, err
	}
	t := &Type{provider: p, edition: e, bound: bound}
	t.recognizer = locate.NewRecognizer(bound)
	t.readiness = readiness.New(bound.TypeName, bound.Rules, bound.Address, bound.Precondition)
	t.routes = routing.New(bound)
	t.properties = declare.New(bound, t.routes.Field(), t.routes.SetAfterCreate)
	t.checker = validate.New(bound, t.routes.Field(), t.properties, func(ctx context.Context) *validate.Checker {
		p.refresh(ctx)
		return t.Checker()
	})
	t.updates = updates.New(bound, t.routes, t.properties.Desired)
	t.bodies = live.New(bound, t.routes)
	return t, nil
}

// current returns the type as the newest copy of its description has it.
func (t *Type) current() *Type {
	if e := t.provider.edition.Load(); e != t.edition {
		if newer, err := t.provider.typeIn(e, t.bound.Name); err == nil {
			return newer
		}
	}
	return t
}

// Name returns the full name, such as gcp-types/run-v2:projects.locations.services.
func (t *Type) Name() string { return t.bound.TypeName }

// Collection returns the part of Name after the provider.
func (t *Type) Collection() string { return t.bound.Name }

// Provider returns the provider that the type belongs to.
func (t *Type) Provider() *Provider { return t.provider }

// Kind says how a deployment treats the type.
func (t *Type) Kind() binding.Kind { return t.bound.Kind }

// Can reports whether the type has a verb.
func (t *Type) Can(verb binding.Verb) bool {
	if verb == binding.Update {
		return t.routes.CanUpdate()
	}
	return t.bound.Can(verb)
}

// Verbs returns the uniform verbs that the type has.
func (t *Type) Verbs() []binding.Verb {
	return tree.Filter([]binding.Verb{binding.Create, binding.Get, binding.List, binding.Update, binding.Delete, binding.GetPolicy, binding.SetPolicy}, t.Can)
}

// Field returns the schema of the type's body, or nil if nothing is known of it.
func (t *Type) Field() *schema.Field { return t.Routes().Field() }

// Action returns the method that an action calls; nil for other kinds.
func (t *Type) Action() *binding.Method { return t.bound.Action }

// ActionFor returns the action that calls one of the collection's methods, such as a job's "run".
func (t *Type) ActionFor(verb string) (*Type, error) {
	described := t.bound.Collection.Methods[verb]
	if described == nil {
		nearest := document.Nearest(verb, slices.Sorted(maps.Keys(t.bound.Collection.Methods)))
		return nil, &fault.NotFoundError{What: t.bound.Name + " method", Name: verb, Nearest: nearest}
	}
	return t.provider.typeIn(t.edition, described.Id)
}

// AddAction returns the action that adds a version, and the secret that it is to be called on.
func (t *Type) AddAction(version address.Identity) (*Type, address.Identity, error) {
	parent := t.bound.Collection.Name[:max(0, strings.LastIndex(t.bound.Collection.Name, "."))]
	secrets, err := t.provider.typeIn(t.edition, parent)
	if err != nil {
		return nil, address.Identity{}, err
	}
	v := t.bound.Address.ValuesOf(version)
	v[address.IDKey] = v[secrets.bound.Address.Collection]
	action, err := secrets.ActionFor(t.Traits().SecretVersion().Add)
	return action, secrets.bound.Address.IdentityOf(v), err
}

// Offered lists the top-level names that a reference to a resource of the type can read.
func (t *Type) Offered() []string {
	if t.Traits().SecretVersion() == nil {
		return t.Field().Names()
	}
	return slices.Concat(t.Field().Names(), []string{definition.VersionValue, definition.VersionNumber})
}

// Warnings are what every user of the type should be told.
func (t *Type) Warnings() []string {
	warnings := slices.Clone(t.provider.warnings)
	if shutdown := t.Traits().Shutdown(); shutdown != nil {
		warnings = append(warnings, shutdown.Notice())
	}
	if t.bound.CreatesAsAction() && t.Can(binding.Get) && t.Can(binding.Delete) {
		warnings = append(warnings, fmt.Sprintf(
			"%s names a method, so it runs as an action and what it makes is never updated or deleted; "+
				"write the collection %s as the type to manage it", t.bound.Name, t.bound.Collection.Name))
	}
	return warnings
}

// OnGoogle reports whether the type's resources are in one of Google's APIs.
func (t *Type) OnGoogle() bool { return t.bound.Kind != binding.TypeProvider && t.bound.API.IsGoogle() }

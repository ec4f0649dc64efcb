// Package crud has the values that the uniform verbs take and give: a resource as a caller addresses it, an object as
// an API returns it, and a write. It makes no calls. The packages below it do, and package verbs puts them together.
package crud

import (
	"context"
	"net/http"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Resource is what a caller says about one resource.
type Resource struct {
	Type                            *provider.Type
	Project, Name, Location, Parent string
	// Properties feed mappings and per-call parameters. For Get and Delete they are the last applied ones.
	Properties map[string]any
	// Identity, when known, addresses the resource.
	Identity address.Identity
	// Deployment is the one that declares the resource; Name is then only the default for its id.
	// Without one, Name is the id.
	Deployment string
	// Applied is the last Declaration.Body that was applied. An update compares the fields that reads hide with it,
	// and a bundle's members in it are read and deleted with the present ones.
	Applied map[string]any
	// Spared, if set, names the members that a bundle must not delete: they have moved to another.
	Spared func(address.Identity) bool
}

// Subject is r as package provider takes it.
func (r Resource) Subject() address.Subject {
	return address.Subject{
		Project: r.Project, Name: r.Name, Location: r.Location, Parent: r.Parent,
		Properties: r.Properties, Identity: r.Identity, Deployment: r.Deployment, Applied: r.Applied,
	}
}

// Locate returns the identity of the existing resource that r addresses.
func (r Resource) Locate(ctx context.Context) (address.Identity, error) {
	r, err := r.Located(ctx, address.ForExisting)
	return r.Identity, err
}

// Located returns r with its identity.
func (r Resource) Located(ctx context.Context, purpose address.Purpose) (Resource, error) {
	if r.IsBundle() {
		return r.locatedBundle(ctx)
	}
	id, err := r.Type.Locator().Locate(ctx, r.Subject(), purpose)
	if err == nil && r.Deployment == "" && !r.Identity.Known() && len(r.Properties) > 0 {
		id, err = r.asAddressed(ctx, id, purpose)
	}
	r.Identity = id
	return r, err
}

// asAddressed refuses properties that name another resource than the one that the caller addressed. A project
// number in them is taken for the addressed project's, as in a body that was read and is sent back.
func (r Resource) asAddressed(ctx context.Context, id address.Identity, purpose address.Purpose) (address.Identity, error) {
	if r.Type.Kind() != binding.Resource {
		return id, nil
	}
	r.Properties = nil
	addressed, _ := r.Type.Locator().Locate(ctx, r.Subject(), purpose) // what it lacks, the properties may give
	if addressed.Project != "" && address.IsNumber(id.Project) {
		id = id.InProject(addressed.Project)
	}
	differs := func(given, found string) bool { return given != "" && given != found }
	if differs(addressed.ID, id.ID) || differs(addressed.Location, id.Location) || differs(addressed.Project, id.Project) ||
		len(addressed.Parts) > 0 && r.Parent != "" && !slices.Equal(addressed.Parts, id.Parts[:min(len(id.Parts), len(addressed.Parts))]) {
		return id, fault.Invalid("the properties name %s, but the request is for %s", id, addressed)
	}
	return id, nil
}

// Declaration is what a resource's properties come to.
type Declaration struct {
	Identity address.Identity
	// Body is the create body after mappings, in the shape that Get returns, without the fields that only carry
	// the identity. For an action it is what decides whether the call has changed.
	Body map[string]any
	// Grant is set for a type of that kind, whose Identity is the resource that has the policy.
	Grant *iam.Binding
	// Members are the resources that a bundle stands for.
	Members []address.Identity
}

// Declare works out a resource's identity and desired body. It makes no call, and tolerates values that are
// not known yet.
func (r Resource) Declare(ctx context.Context) (Declaration, error) {
	r, err := r.Located(ctx, address.ForCreate)
	if err != nil {
		return Declaration{}, err
	}
	d := Declaration{Identity: r.Identity}
	switch {
	case r.IsBundle():
		d.Body, d.Members, err = r.declareBundle(ctx)
	case r.Type.Kind() == binding.Grant:
		if _, err = r.Type.Binding().Method(binding.SetPolicy); err == nil {
			d.Grant, err = iam.ParseGrant(r.Properties)
		}
	default:
		d.Body, err = r.Type.Properties().Desired(ctx, r.Subject())
	}
	return d, err
}

// HomeProject returns the project that a resource is declared in, if its name is global, as a bucket's is, and so
// does not tell. It also returns the field by which a live one tells. For any other resource both are empty.
func (r Resource) HomeProject(ctx context.Context) (project, field string, err error) {
	if r.Type.Kind() != binding.Resource || r.IsBundle() || r.Type.Binding().ReadsByList() || !r.Type.Can(binding.Create) {
		return "", "", nil
	}
	read, err := r.Type.Requests().Get(ctx, r.Subject())
	if err != nil {
		return "", "", err
	}
	owner := scope.ReachOf(read.URL)
	if owner.OwnerURL != wire.WithoutQuery(read.URL) {
		return "", "", nil
	}
	create, err := r.Type.Properties().CreateRequest(ctx, r.Subject(), WriteOptions{})
	if err != nil {
		return "", "", err
	}
	return scope.ReachOf(create.URL).Project, owner.OwnerField, nil
}

// MayWrite reports whether a request for r may change something. It does not go by a method's name where a project
// has written its own description of one of Google's APIs.
func (r Resource) MayWrite(request *wire.Request) bool {
	return request.Writes() || request.Method != http.MethodGet && !r.Type.Provider().Builtin() && r.Type.Family().API == ""
}

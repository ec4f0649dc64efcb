// Package lookup asks the APIs that the gateway uses for its own work: about projects, their services and their secrets.
package lookup

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

const projectType = "gcp-types/cloudresourcemanager-v1:projects"

// ProjectGrantType declares one member of a project's own policy.
const ProjectGrantType = "gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding"

// Projects tells projects' ids and numbers, and which project a call or a resource is in. It serves all the callers of
// one Google identity, and is held to no caller's reach.
type Projects struct {
	upstream *upstream.Client
	sender   *transport.Sender
	catalog  *provider.Catalog
	known    sync.Map // id or number to project
}

// NewProjects returns the Projects of the identity that calls and sender act as.
func NewProjects(calls *upstream.Client, sender *transport.Sender, catalog *provider.Catalog) *Projects {
	return &Projects{upstream: calls, sender: sender, catalog: catalog}
}

type project struct{ id, number string }

// Number returns a project's number, which never changes and so is kept.
func (ps *Projects) Number(ctx context.Context, project string) (string, error) {
	found, err := ps.find(ctx, project)
	return found.number, err
}

func (ps *Projects) find(ctx context.Context, idOrNumber string) (project, error) {
	if known, ok := ps.known.Load(idOrNumber); ok {
		return known.(project), nil
	}
	return transport.Shared(ctx, ps.sender, "project "+idOrNumber, func(s *transport.Sender, ctx context.Context) (project, error) {
		t, err := ps.catalog.Resolve(ctx, projectType)
		if err != nil {
			return project{}, err
		}
		object, err := read.New(s).Get(ctx, crud.Resource{Type: t, Name: idOrNumber})
		if err != nil {
			return project{}, err
		}
		var found project
		found.id, _ = object.Body["projectId"].(string)
		found.number, _ = object.Body["projectNumber"].(string)
		ps.known.Store(found.id, found)
		ps.known.Store(found.number, found)
		return found, nil
	})
}

// IDAmong returns a project's id, or else its number once that is known to be none of the candidates'.
func (ps *Projects) IDAmong(ctx context.Context, number string, candidates []string) (string, error) {
	found, err := ps.find(ctx, number)
	if kind := upstream.KindOf(err); err != nil && kind != upstream.Denied && kind != upstream.NotFound {
		return "", err
	}
	if found.id != "" && found.id != number {
		return found.id, nil
	}
	for _, candidate := range candidates {
		found, err := ps.find(ctx, candidate)
		if err != nil && !crud.IsNotFound(err) {
			return "", err
		}
		if found.number == number {
			return candidate, nil
		}
	}
	return number, nil
}

// ReachedBy returns the id of the project that a URL acts in, or "" if it has none.
func (ps *Projects) ReachedBy(ctx context.Context, reach scope.Reach) (string, error) {
	project := reach.Project
	if reach.OwnerURL != "" {
		response, err := ps.upstream.Do(ctx, upstream.Request{Method: http.MethodGet, URL: reach.OwnerURL, Sign: true})
		if err != nil {
			return "", err
		}
		var owner map[string]any
		if err := document.DecodeJSON(response.Body, &owner); err != nil {
			return "", fmt.Errorf("the owner of %s: %w", reach.Name, err)
		}
		project, _ = owner[reach.OwnerField].(string)
	}
	if !address.IsNumber(project) {
		return project, nil
	}
	found, err := ps.find(ctx, project)
	if crud.IsNotFound(err) {
		return "", nil // which says nothing about whether the resource is gone
	}
	return found.id, err
}

// OfWrite returns the id of the project that a write reaches, as its URL tells. It is empty where that is
// none or cannot be told, as with a project's own provider, whose mappings may aim each method elsewhere.
func (ps *Projects) OfWrite(ctx context.Context, p crud.Proposal) string {
	r := p.Resource
	if !r.Type.Provider().Builtin() {
		return ""
	}
	request, err := addressing(ctx, p)
	if err != nil {
		return ""
	}
	if request == nil {
		return r.Identity.Project
	}
	project, err := ps.ReachedBy(ctx, scope.ReachOf(request.URL))
	if crud.IsNotFound(err) { // what would tell is still to be made
		return cmp.Or(r.Identity.Project, r.Project)
	}
	return project
}

// addressing returns a request for the proposal's resource, or nil if it has none of its own.
func addressing(ctx context.Context, p crud.Proposal) (*wire.Request, error) {
	switch r, t := p.Resource, p.Resource.Type; {
	case t.Kind() == binding.Grant || r.Properties[declare.PolicyPatch] != nil && t.Kind() == binding.Action:
		return t.Requests().GetPolicy(ctx, r.Subject())
	case r.IsBundle():
		return nil, nil
	case t.Kind() == binding.Action || p.Verb == binding.Create:
		return t.Properties().CreateRequest(ctx, r.Subject(), crud.WriteOptions{})
	case t.Can(binding.Get) && !t.Binding().ReadsByList():
		return t.Requests().Get(ctx, r.Subject())
	}
	return nil, nil
}

// RequireHome refuses a live resource that is in another project than its home, with an error of the kind AlreadyExists.
func (ps *Projects) RequireHome(ctx context.Context, r crud.Resource, live *crud.Object) error {
	r.Identity = live.Identity
	declared, field, err := r.HomeProject(ctx)
	if err != nil || field == "" {
		return err
	}
	return ps.RequireIn(ctx, live, declared, field)
}

// RequireIn is RequireHome for a caller that has the results of HomeProject already.
func (ps *Projects) RequireIn(ctx context.Context, live *crud.Object, declared, field string) error {
	actual, _ := document.ScalarText(live.Body[field])
	if value.IsPlaceholder(declared) || actual != "" && actual == declared {
		return nil
	}
	number, err := ps.Number(ctx, declared)
	if crud.IsNotFound(err) {
		return fault.Invalid("%s exists, but the project %s that it is declared in does not", live.Identity, declared)
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether %s is in project %s: %w", live.Identity, declared, err)
	}
	if actual != "" && actual == number {
		return nil
	}
	return &upstream.Error{
		Kind: upstream.AlreadyExists, Status: http.StatusConflict, Code: "ALREADY_EXISTS",
		Message: fmt.Sprintf("%s already exists, and is not in project %s", live.Identity, declared),
		Hint:    "All projects share these names. Choose another, or name the project that has this one.",
	}
}

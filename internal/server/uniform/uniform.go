// Package uniform serves one stateless REST API for the resources of every provider.
package uniform

import (
	"context"
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

const (
	projectPath = "/v1/projects/{project}"
	many        = projectPath + "/providers/{provider}/{collection}"
	one         = many + "/{name}"
)

// Registry has the providers that projects have registered.
type Registry interface {
	// Provider returns a built-in provider, or else one of the project's.
	Provider(ctx context.Context, project, name string) (*provider.Provider, error)
	TypeProviders(ctx context.Context, project string, page model.Page) ([]*model.TypeProvider, string, error)
}

// State is what the API needs of the deployments' side. It is empty in a gateway that keeps no state, which has only
// the built-in providers and the operator's.
type State struct {
	Registry    Registry
	Protections Protections
	// Rules is nil with no policy. A gateway that keeps no state may have it too.
	Rules   Rules
	Secrets Secrets
}

type api struct {
	pool    *verbs.Pool
	catalog *provider.Catalog
	State
}

// session serves one request, through a client that is held to its caller's reach.
type session struct {
	crud *verbs.Client
	State
}

// Routes returns the API's routes.
func Routes(pool *verbs.Pool, catalog *provider.Catalog, state State) []rest.Route {
	a := api{pool, catalog, state}
	read := func(pattern string, do verb, parameters ...string) rest.Route {
		return rest.Route{Method: http.MethodGet, Pattern: pattern, Role: access.Viewer, Handle: accepting(a.handler(do), parameters)}
	}
	write := func(method, pattern string, do verb, parameters ...string) rest.Route {
		return rest.Route{Method: method, Pattern: pattern, Role: access.Editor, Handle: accepting(a.handler(do), append(parameters, "wait"))}
	}
	return append(catalogRoutes(a), []rest.Route{
		{Method: http.MethodGet, Pattern: many + pollSuffix, Role: access.Editor, Handle: a.poll},
		{Method: http.MethodGet, Pattern: many, Role: access.Viewer, Handle: a.handler(session.list)},
		read(one, session.get, "wait"),
		read(one+":getIamPolicy", session.getPolicy),
		write(http.MethodPost, many, session.create),
		write(http.MethodPut, one, session.put),
		write(http.MethodPatch, one, atHome(session.patch)),
		write(http.MethodDelete, one, atHome(session.delete), "allowMissing"),
		write(http.MethodPost, one+":{verb}", atHome(session.customVerb)),
	}...)
}

// verb does something to the resource or collection that a request addresses, making its calls under ctx.
type verb func(s session, ctx context.Context, c *rest.Call, r crud.Resource) (any, error)

// atHome keeps a write from reaching a resource of the same name in another project than the URL's.
func atHome(do verb) verb {
	return func(s session, ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
		if !onlyReads(c) {
			if err := s.crud.Stateless.RequireHome(ctx, r); err != nil {
				return nil, err
			}
		}
		return do(s, ctx, c, r)
	}
}

func onlyReads(c *rest.Call) bool {
	return c.Method == http.MethodGet || c.Param("verb") == string(binding.GetPolicy)
}

func addressParameters() []string { return []string{"location", "parent", "dryRun"} }

func accepting(handle func(*rest.Call) (any, error), parameters []string) func(*rest.Call) (any, error) {
	accepted := append(addressParameters(), parameters...)
	return func(c *rest.Call) (any, error) {
		if err := c.Accept(accepted...); err != nil {
			return nil, err
		}
		return handle(c)
	}
}

func (a api) handler(do verb) func(*rest.Call) (any, error) {
	return func(c *rest.Call) (any, error) {
		dry, err := c.Flag("dryRun", false)
		if err != nil {
			return nil, err
		}
		c.Audit.ReadOnly = dry
		s, r, err := a.address(c, dry)
		if err != nil {
			return nil, err
		}
		if !dry {
			return do(s, c.Ctx, c, r)
		}
		requests, err := transport.DryRun(c.Ctx, c.Method == http.MethodGet, func(ctx context.Context) error {
			_, err := do(s, ctx, c, r)
			return err
		})
		return rest.List("requests", requests, ""), err
	}
}

// address reads who is calling and what the URL names.
func (a api) address(c *rest.Call, dry bool) (session, crud.Resource, error) {
	r := crud.Resource{Project: c.Project, Name: c.Param("name"), Location: c.Query("location"), Parent: c.Query("parent")}
	actor, err := c.Actor()
	if err != nil {
		return session{}, r, err
	}
	reads := onlyReads(c)
	if err := actor.RequireNoApproval(c.Project, "a write through the uniform API"); err != nil && !reads && !dry {
		return session{}, r, err
	}
	if r.Type, err = a.typeOf(c); err != nil {
		return session{}, r, err
	}
	if kind := r.Type.Kind(); kind != binding.Resource && kind != binding.Switch {
		return session{}, r, rest.Invalid("%s is a type of the kind %s, which only deployments take; call a method as POST COLLECTION/NAME:VERB",
			r.Type.Name(), kind)
	}
	if strings.Contains(r.Name, "/") {
		if r, err = byFullID(c.Ctx, r); err != nil {
			return session{}, r, err
		}
	}
	if !reads {
		return session{heldToRules(a.pool.For(actor), a.Rules, c), a.State}, r, nil
	}
	if r.Type.Provider().Builtin() {
		return session{a.pool.For(actor), a.State}, r, nil
	}
	return session{a.pool.For(actor).ReadsOnly(), a.State}, r, nil
}

func (a api) providerOf(c *rest.Call) (*provider.Provider, error) {
	if a.Registry == nil {
		return a.catalog.Builtin(c.Ctx, c.Param("provider"))
	}
	return a.Registry.Provider(c.Ctx, c.Project, c.Param("provider"))
}

func (a api) typeOf(c *rest.Call) (*provider.Type, error) {
	p, err := a.providerOf(c)
	if err != nil {
		return nil, err
	}
	return p.Type(c.Ctx, c.Param("collection"))
}

package uniform

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/authoring/prose"
	"github.com/dm-gateway/gateway/internal/authoring/search"
	"github.com/dm-gateway/gateway/internal/authoring/snippet"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

const (
	defaultResults, maxResults = 20, 100
	// prosePatience is how long a type's description waits for Google's prose, unless it is asked to wait for it.
	prosePatience = time.Second
)

// catalogAPI tells of providers and their types.
type catalogAPI struct {
	api
	index *search.Index
	prose *prose.Library
}

// catalogRoutes serves each route twice: with a project's own providers, and with no project.
func catalogRoutes(shared api) (routes []rest.Route) {
	inProject := catalogAPI{shared, search.NewIndex(shared.catalog), prose.NewLibrary(shared.catalog.FetchPublic)}
	outside := inProject
	outside.Registry = nil
	add := func(path string, handle func(catalogAPI, *rest.Call) (any, error)) {
		routes = append(routes,
			rest.Route{Method: http.MethodGet, Pattern: projectPath + path, Role: access.Viewer,
				Handle: func(c *rest.Call) (any, error) { return handle(inProject, c) }},
			rest.Route{Method: http.MethodGet, Pattern: "/v1" + path, Handle: func(c *rest.Call) (any, error) {
				if err := requireAnyRole(c); err != nil {
					return nil, err
				}
				return handle(outside, c)
			}})
	}
	add("/types", catalogAPI.search)
	add("/providers", catalogAPI.providers)
	add("/providers/{provider}", catalogAPI.provider)
	add("/providers/{provider}/{collection}:describe", catalogAPI.describe)
	return routes
}

// requireAnyRole keeps the operator's providers from those who are signed in and nothing more.
func requireAnyRole(c *rest.Call) error {
	projects, err := c.Caller.ProjectsWith(c.Ctx, access.Viewer)
	if err == nil && len(projects) == 0 {
		return rest.PermissionDenied.Errorf("%s needs the role viewer in some project; the gateway's operator grants it in the access file", c.Caller.Name)
	}
	return err
}

type providerView struct {
	Name        string           `json:"name"`
	Title       string           `json:"title"`
	Builtin     bool             `json:"builtin"`
	Collections []collectionView `json:"collections,omitzero"`
}

type collectionView struct {
	Name  string         `json:"name"`
	Type  string         `json:"type"`
	Verbs []binding.Verb `json:"verbs"`
}

func (a catalogAPI) registered(c *rest.Call) ([]*model.TypeProvider, error) {
	if a.Registry == nil {
		return nil, nil
	}
	return rest.Pager[*model.TypeProvider](func(page model.Page) ([]*model.TypeProvider, string, error) {
		return a.Registry.TypeProviders(c.Ctx, c.Project, page)
	}).All()
}

// providers lists the project's own, then the built-in ones, without opening any.
func (a catalogAPI) providers(c *rest.Call) (any, error) {
	registered, err := a.registered(c)
	if err != nil {
		return nil, err
	}
	var views []providerView
	for _, p := range registered {
		views = append(views, providerView{Name: p.Definition.Name, Title: p.Definition.Description})
	}
	titles := map[string]string{}
	for _, entry := range discovery.List() {
		titles[entry.Name+"-"+entry.Version] = entry.Title
	}
	for _, name := range a.catalog.Names() {
		views = append(views, providerView{Name: name, Title: titles[name], Builtin: true})
	}
	return rest.List("providers", views, ""), nil
}

func (a catalogAPI) provider(c *rest.Call) (any, error) {
	p, err := a.providerOf(c)
	if err != nil {
		return nil, err
	}
	view := providerView{Name: p.Name(), Title: p.Title(), Builtin: p.Builtin(), Collections: []collectionView{}}
	for _, t := range p.Types() {
		view.Collections = append(view.Collections, collectionView{t.Collection(), t.Name(), t.Verbs()})
	}
	return view, nil
}

func (a catalogAPI) search(c *rest.Call) (any, error) {
	if err := c.Accept("query", "pageSize"); err != nil {
		return nil, err
	}
	limit, err := strconv.Atoi(cmp.Or(c.Query("pageSize"), strconv.Itoa(defaultResults)))
	if err != nil || limit < 1 || limit > maxResults {
		return nil, rest.Invalid("pageSize must be a whole number from 1 to %d", maxResults)
	}
	registered, err := a.registered(c)
	if err != nil {
		return nil, err
	}
	var own []string
	for _, p := range registered {
		own = append(own, p.Definition.Name)
	}
	return a.index.Search(c.Ctx, c.Query("query"), limit, own, func(ctx context.Context, name string) (*provider.Provider, error) {
		if slices.Contains(own, name) {
			return a.Registry.Provider(ctx, c.Project, name)
		}
		return a.catalog.Builtin(ctx, name)
	})
}

func (a catalogAPI) describe(c *rest.Call) (any, error) {
	wait, err := c.Flag("wait", false)
	if err != nil {
		return nil, err
	}
	t, err := a.typeOf(c)
	if err != nil {
		return nil, err
	}
	description := t.Describe()
	description.Snippet = snippet.For(&description)
	patience := prosePatience
	if wait {
		patience = prose.FetchLimit
	}
	if t.Provider().Published() {
		a.prose.Add(c.Ctx, t.Provider().DescriptorURL(), description.Schema, patience)
	}
	return description, nil
}

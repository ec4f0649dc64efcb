package dmapi

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/value"
)

type providerView struct {
	*definition.Definition
	ID         int64  `json:"id,string,omitempty"`
	InsertTime string `json:"insertTime,omitempty"`
	SelfLink   string `json:"selfLink"`
}

type typeView struct {
	Name string `json:"name"`
}

type typeInfoView struct {
	Kind     string         `json:"kind"`
	Name     string         `json:"name"`
	Title    string         `json:"title"`
	SelfLink string         `json:"selfLink"`
	Schema   typeSchemaView `json:"schema,omitzero"`
}

type typeSchemaView struct {
	Input  string `json:"input"`
	Output string `json:"output"`
}

func (a api) viewProvider(c *rest.Call, p *model.TypeProvider) (providerView, error) {
	return providerView{p.Definition, p.ID, stamp(p.Created), a.link(c, "typeProviders/"+p.Definition.Name)}, nil
}

func (a api) getProvider(c *rest.Call) (any, error) {
	p, err := a.service.Providers.TypeProvider(c.Ctx, c.Project, c.Param("provider"))
	if err != nil {
		return nil, err
	}
	return a.viewProvider(c, p)
}

func (a api) providerPages(c *rest.Call) rest.Pager[*model.TypeProvider] {
	return func(page model.Page) ([]*model.TypeProvider, string, error) {
		return a.service.Providers.TypeProviders(c.Ctx, c.Project, page)
	}
}

func (a api) listProviders(c *rest.Call) (any, error) {
	return listing[*model.TypeProvider, providerView]{
		collection: "typeProviders", order: byName, view: a.viewProvider, fetch: a.providerPages(c),
	}.answer(c)
}

func (a api) viewBuiltin(c *rest.Call, name string) (providerView, error) {
	p, err := a.catalog.Builtin(c.Ctx, name)
	if err != nil {
		return providerView{}, err
	}
	def := &definition.Definition{Name: name, Description: p.Title(), DescriptorURL: p.DescriptorURL()}
	return a.viewProvider(c, &model.TypeProvider{Definition: def})
}

func (a api) getBuiltin(c *rest.Call) (any, error) { return a.viewBuiltin(c, c.Param("provider")) }

func (a api) listBuiltins(c *rest.Call) (any, error) {
	return listing[string, providerView]{
		collection: "typeProviders", order: byName, view: a.viewBuiltin, fetch: pagesOf(a.catalog.Tended()),
	}.answer(c)
}

func (a api) register(mode model.RegisterMode) func(*rest.Call) (any, error) {
	return func(c *rest.Call) (any, error) {
		var body struct {
			definition.Definition
			ID         any `json:"id"`
			InsertTime any `json:"insertTime"`
			Operation  any `json:"operation"`
			SelfLink   any `json:"selfLink"`
		}
		err := c.Decode(&body)
		if err == nil && mode != model.Insert {
			body.Name, err = nameInPath(c.Param("provider"), body.Name)
		}
		if err != nil {
			return nil, err
		}
		if body.LacksCredentials() {
			return nil, rest.Invalid("The provider holds %s where a secret belongs. Send the secret again, or PATCH only what changes.", value.Redacted)
		}
		return a.submit(c, body.Name, func(t model.Target) (*model.Operation, error) {
			return a.service.Providers.Register(c.Ctx, t, &body.Definition, mode)
		})
	}
}

func (a api) unregister(c *rest.Call) (any, error) {
	return a.submit(c, c.Param("provider"), func(t model.Target) (*model.Operation, error) {
		return a.service.Providers.Unregister(c.Ctx, t)
	})
}

// openProvider finds the provider in the path: a built-in one under gcp-types, else the project's own.
func (a api) openProvider(c *rest.Call) (*provider.Provider, error) {
	name := c.Param("provider")
	if c.Project == "" {
		return a.catalog.Builtin(c.Ctx, name)
	}
	if _, err := a.service.Providers.TypeProvider(c.Ctx, c.Project, name); err != nil {
		return nil, err
	}
	return a.service.Providers.Provider(c.Ctx, c.Project, name)
}

func (a api) viewTypeInfo(c *rest.Call, t *provider.Type) (typeInfoView, error) {
	return typeInfoView{
		Kind: "deploymentmanager#typeInfo", Name: t.Collection(), Title: t.Name(),
		SelfLink: a.link(c, "typeProviders/"+t.Provider().Name()+"/types/"+url.PathEscape(t.Collection())),
	}, nil
}

func (a api) listProviderTypes(c *rest.Call) (any, error) {
	p, err := a.openProvider(c)
	if err != nil {
		return nil, err
	}
	types := p.Types()
	slices.SortFunc(types, func(a, b *provider.Type) int { return strings.Compare(a.Collection(), b.Collection()) })
	return listing[*provider.Type, typeInfoView]{collection: "types", order: byName, view: a.viewTypeInfo, fetch: pagesOf(types)}.answer(c)
}

func (a api) getProviderType(c *rest.Call) (any, error) {
	p, err := a.openProvider(c)
	if err != nil {
		return nil, err
	}
	t, err := p.Type(c.Ctx, c.Param("type"))
	if err != nil {
		return nil, err
	}
	view, err := a.viewTypeInfo(c, t)
	schema, unwritable := document.MarshalYAML(t.Describe().Schema)
	view.Schema = typeSchemaView{Input: string(schema), Output: string(schema)}
	return view, errors.Join(err, unwritable)
}

// listTypes names the types of the project's providers and of the built-in ones that have a provider file.
// The other APIs' work too, but listing them would parse every description that Google has.
func (a api) listTypes(c *rest.Call) (any, error) {
	registered, err := a.providerPages(c).All()
	if err != nil {
		return nil, err
	}
	providers := a.catalog.Tended()
	for _, p := range registered {
		providers = append(providers, p.Definition.Name)
	}
	var names []string
	for _, name := range providers {
		// A provider whose service is down has no types to offer now; getting its own list says why.
		if p, err := a.service.Providers.Provider(c.Ctx, c.Project, name); err == nil {
			for _, t := range p.Types() {
				names = append(names, t.Name())
			}
		}
	}
	slices.Sort(names)
	return listing[string, typeView]{
		collection: "types", order: byName, fetch: pagesOf(names),
		view: func(_ *rest.Call, name string) (typeView, error) { return typeView{name}, nil },
	}.answer(c)
}

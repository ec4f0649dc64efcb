package uniform

import (
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

type providerView struct {
	Name        string           `json:"name"`
	Title       string           `json:"title"`
	Builtin     bool             `json:"builtin"`
	Collections []collectionView `json:"collections,omitzero"`
}

type collectionView struct {
	Name  string          `json:"name"`
	Type  string          `json:"type"`
	Verbs []provider.Verb `json:"verbs"`
}

// providers lists the project's own, then the built-in ones, without opening any.
func (a api) providers(c *rest.Call) (any, error) {
	var views []providerView
	if a.Registry != nil {
		registered, err := rest.Pager[*model.TypeProvider](func(page model.Page) ([]*model.TypeProvider, string, error) {
			return a.Registry.TypeProviders(c.Ctx, c.Project, page)
		}).All()
		if err != nil {
			return nil, err
		}
		for _, p := range registered {
			views = append(views, providerView{Name: p.Definition.Name, Title: p.Definition.Description})
		}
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

func (a api) provider(c *rest.Call) (any, error) {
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

func (a api) describe(c *rest.Call) (any, error) {
	t, err := a.typeOf(c)
	if err != nil {
		return nil, err
	}
	return t.Describe(), nil
}

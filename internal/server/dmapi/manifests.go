package dmapi

import (
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/template"
)

type manifestView struct {
	ID             int64             `json:"id,string"`
	Name           string            `json:"name"`
	InsertTime     string            `json:"insertTime"`
	SelfLink       string            `json:"selfLink"`
	Config         configFile        `json:"config,omitzero"`
	Imports        []template.Import `json:"imports,omitempty"`
	ExpandedConfig string            `json:"expandedConfig,omitempty"`
	Layout         string            `json:"layout,omitempty"`
}

func (a api) manifestLink(c *rest.Call, deploymentName, manifest string) string {
	if manifest == "" {
		return ""
	}
	return a.link(c, "deployments/"+deploymentName+"/manifests/"+manifest)
}

func (a api) viewManifest(c *rest.Call, m *model.Manifest) (manifestView, error) {
	return manifestView{
		ID: m.ID, Name: m.Name, InsertTime: stamp(m.Created), SelfLink: a.manifestLink(c, c.Param("deployment"), m.Name),
		Config: configFile{m.Config}, Imports: m.Imports, ExpandedConfig: m.ExpandedConfig, Layout: m.Layout,
	}, nil
}

func (a api) getManifest(c *rest.Call) (any, error) {
	editor, err := c.IsEditor()
	if err != nil {
		return nil, err
	}
	m, err := a.service.Manifest(c.Ctx, c.Project, c.Param("deployment"), c.Param("manifest"), view.Detail{Texts: true, Sensitive: editor})
	if err != nil {
		return nil, err
	}
	return a.viewManifest(c, m)
}

func (a api) listManifests(c *rest.Call) (any, error) {
	return listing[*model.Manifest, manifestView]{
		collection: "manifests", order: newestFirst, view: a.viewManifest,
		fetch: func(page model.Page) ([]*model.Manifest, string, error) {
			return a.service.Manifests(c.Ctx, c.Project, c.Param("deployment"), page)
		},
	}.answer(c)
}

package dmapi

import (
	"cmp"
	"errors"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

type resourceView struct {
	ID              int64              `json:"id,string"`
	Name            string             `json:"name"`
	Type            string             `json:"type"`
	URL             string             `json:"url,omitempty"`
	Manifest        string             `json:"manifest,omitempty"`
	InsertTime      string             `json:"insertTime,omitempty"`
	UpdateTime      string             `json:"updateTime,omitempty"`
	Properties      string             `json:"properties,omitempty"`
	FinalProperties string             `json:"finalProperties,omitempty"`
	AccessControl   accessControlView  `json:"accessControl,omitzero"`
	Update          resourceUpdateView `json:"update,omitzero"`
}

type accessControlView struct {
	GCPIAMPolicy string `json:"gcpIamPolicy"`
}

type resourceUpdateView struct {
	State    string        `json:"state"`
	Intent   string        `json:"intent"`
	Error    *errorsView   `json:"error,omitempty"`
	Warnings []warningView `json:"warnings,omitempty"`
}

func (a api) viewResource(c *rest.Call, r *model.Resource) (resourceView, error) {
	var errs []error
	yaml := func(value map[string]any) string {
		if len(value) == 0 {
			return ""
		}
		text, err := document.MarshalYAML(value)
		errs = append(errs, err)
		return string(text)
	}
	name := c.Param("deployment")
	policy, _ := r.AccessControl["gcpIamPolicy"].(map[string]any)
	view := resourceView{
		ID: r.ID, Name: r.Name, Type: r.Type, URL: cmp.Or(r.URL, r.FullName), Manifest: a.manifestLink(c, name, r.Manifest),
		InsertTime: stamp(r.Created), UpdateTime: stamp(r.Updated),
		Properties: yaml(r.Properties), FinalProperties: yaml(r.FinalProperties), AccessControl: accessControlView{yaml(policy)},
	}
	if step := r.Update; step != nil {
		view.Update = resourceUpdateView{
			State: string(step.State), Intent: intentOf(r),
			Error: viewFaults(name, r.Manifest, step.Errors), Warnings: viewWarnings(step.Warnings),
		}
	}
	return view, errors.Join(errs...)
}

// intentOf says a resource's pending action in Deployment Manager's fewer words.
func intentOf(r *model.Resource) string {
	switch action := r.Update.Action; {
	case action == model.Acquire, action == model.Delete, action == model.Abandon:
		return string(action)
	case action == model.Create, action == model.Run && r.Created.IsZero():
		return string(model.CreateOrAcquire)
	}
	return string(model.Update)
}

func (a api) getResource(c *rest.Call) (any, error) {
	inventory, err := a.service.Inventory(c.Ctx, c.Project, c.Param("deployment"))
	if err != nil {
		return nil, err
	}
	name := c.Param("resource")
	found, err := inventory.Read(c.Ctx, []string{name})
	if len(found) == 0 {
		return nil, cmp.Or(err, notFound(c, "deployments/"+c.Param("deployment")+"/resources/"+name))
	}
	return a.viewResource(c, found[0])
}

func (a api) listResources(c *rest.Call) (any, error) {
	inventory, err := a.service.Inventory(c.Ctx, c.Project, c.Param("deployment"))
	if err != nil {
		return nil, err
	}
	return listing[*model.Resource, resourceView]{
		collection: "resources", order: byName, view: a.viewResource,
		fetch: func(page model.Page) ([]*model.Resource, string, error) {
			names, next, err := pagesOf(inventory.Names)(page)
			if err != nil {
				return nil, "", err
			}
			resources, err := inventory.Read(c.Ctx, names)
			return resources, next, err
		},
	}.answer(c)
}

// Package deployapi serves deployments under /v1, in the deployment package's own terms: plans, drift,
// steps and the rest of what Deployment Manager's API has no place for.
package deployapi

import (
	"net/http"
	"time"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/deployment"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

const (
	projectPath    = "/v1/projects/{project}"
	deploymentPath = projectPath + "/deployments/{name}"
)

type api struct{ service *deployment.Service }

// Routes returns the API's routes.
func Routes(service *deployment.Service) []rest.Route {
	a := api{service}
	return []rest.Route{
		{Method: http.MethodGet, Pattern: "/v1/projects", Handle: a.projects},
		{Method: http.MethodGet, Pattern: "/v1/deployments", Handle: a.allDeployments},
		{Method: http.MethodGet, Pattern: "/v1/plans", Handle: a.openPlans},
		{Method: http.MethodGet, Pattern: "/v1/owners", Costly: true, Handle: a.searchOwners},
		{Method: http.MethodGet, Pattern: projectPath + "/deployments", Role: access.Viewer, Handle: a.deployments},
		{Method: http.MethodGet, Pattern: projectPath + "/deployments:drift", Role: access.Viewer, Costly: true, Handle: a.driftOfAll},
		{Method: http.MethodGet, Pattern: projectPath + "/deployments:discover", Role: access.Editor, Costly: true, Handle: a.discover},
		{Method: http.MethodGet, Pattern: projectPath + "/operations/{operation}", Role: access.Viewer, Handle: a.operation},
		{Method: http.MethodGet, Pattern: deploymentPath, Role: access.Viewer, Handle: a.deployment},
		{Method: http.MethodGet, Pattern: deploymentPath + "/resources", Role: access.Viewer, Handle: a.resources},
		{Method: http.MethodGet, Pattern: deploymentPath + "/manifests", Role: access.Viewer, Handle: a.manifests},
		{Method: http.MethodGet, Pattern: deploymentPath + "/manifests/{manifest}", Role: access.Viewer, Handle: a.manifest},
		{Method: http.MethodGet, Pattern: deploymentPath + "/operations", Role: access.Viewer, Handle: a.operations},
		{Method: http.MethodGet, Pattern: deploymentPath + ":plan", Role: access.Viewer, Handle: a.previewed},
		{Method: http.MethodGet, Pattern: deploymentPath + ":rollbackTarget", Role: access.Viewer, Handle: a.rollbackTarget},
		{Method: http.MethodGet, Pattern: deploymentPath + ":drift", Role: access.Viewer, Costly: true, Handle: a.drift},
		{Method: http.MethodGet, Pattern: deploymentPath + ":lastDrift", Role: access.Viewer, Handle: a.lastDrift},
		{Method: http.MethodPost, Pattern: deploymentPath + ":plan", Role: access.Planner, Costly: true, Handle: a.plan},
		{Method: http.MethodPost, Pattern: deploymentPath + ":planDelete", Role: access.Planner, Costly: true, Handle: a.planDelete},
		{Method: http.MethodGet, Pattern: deploymentPath + "/plans", Role: access.Viewer, Handle: onPlans(a.plans)},
		{Method: http.MethodGet, Pattern: deploymentPath + "/plans/{plan}", Role: access.Viewer, Handle: onPlans(a.savedPlan)},
		{Method: http.MethodPost, Pattern: deploymentPath + "/plans", Role: access.Planner, Costly: true, Handle: onPlans(a.savePlan)},
		{Method: http.MethodDelete, Pattern: deploymentPath + "/plans/{plan}", Role: access.Planner, Handle: onPlans(a.discardPlan)},
		{Method: http.MethodPost, Pattern: deploymentPath + "/plans/{plan}:approve", Role: access.Editor, Handle: onPlans(a.approvePlan)},
		{Method: http.MethodPost, Pattern: deploymentPath + ":apply", Role: access.Editor, Handle: a.apply},
		{Method: http.MethodPost, Pattern: deploymentPath + ":move", Role: access.Editor, Handle: a.move},
		{Method: http.MethodGet, Pattern: projectPath + "/deployments:owner", Role: access.Viewer, Costly: true, Handle: a.owner},
		{Method: http.MethodPost, Pattern: deploymentPath + ":stop", Role: access.Editor, Handle: withFingerprint(service.Stop)},
		{Method: http.MethodPost, Pattern: deploymentPath + ":cancelPreview", Role: access.Editor, Handle: withFingerprint(service.CancelPreview)},
		{Method: http.MethodDelete, Pattern: deploymentPath, Role: access.Editor, Handle: a.delete},
	}
}

func paged[T any](c *rest.Call, collection string, fetch func(model.Page) ([]T, string, error)) (any, error) {
	page, err := c.Page("pageSize")
	if err != nil {
		return nil, err
	}
	items, next, err := fetch(page)
	return rest.List(collection, items, next), err
}

func (a api) deployments(c *rest.Call) (any, error) {
	return paged(c, "deployments", func(page model.Page) ([]*model.Deployment, string, error) {
		return a.service.Deployments(c.Ctx, c.Project, page)
	})
}

func (a api) manifests(c *rest.Call) (any, error) {
	return paged(c, "manifests", func(page model.Page) ([]*model.ManifestEntry, string, error) {
		return a.service.ManifestHistory(c.Ctx, c.Project, c.Param("name"), page)
	})
}

func (a api) operations(c *rest.Call) (any, error) {
	return paged(c, "operations", func(page model.Page) ([]*model.Operation, string, error) {
		return a.service.Operations(c.Ctx, c.Project, c.Param("name"), page)
	})
}

func (a api) deployment(c *rest.Call) (any, error) {
	return a.service.Deployment(c.Ctx, c.Project, c.Param("name"))
}

func (a api) manifest(c *rest.Call) (any, error) {
	withTexts, err := c.Flag("expanded", true)
	if err != nil {
		return nil, err
	}
	editor, err := c.IsEditor()
	if err != nil {
		return nil, err
	}
	return a.service.Manifest(c.Ctx, c.Project, c.Param("name"), c.Param("manifest"), view.Detail{Texts: withTexts, Sensitive: editor})
}

func (a api) rollbackTarget(c *rest.Call) (any, error) {
	return a.service.RollbackTarget(c.Ctx, c.Project, c.Param("name"))
}

func (a api) resources(c *rest.Call) (any, error) {
	inventory, err := a.service.Inventory(c.Ctx, c.Project, c.Param("name"))
	if err != nil {
		return nil, err
	}
	resources, err := inventory.Stream(c.Ctx)
	return rest.StreamOf(struct{}{}, "resources", resources), err
}

func (a api) operation(c *rest.Call) (any, error) {
	withSteps, err := c.Flag("steps", false)
	if err != nil {
		return nil, err
	}
	var wait time.Duration
	if text := c.Query("wait"); text != "" {
		if wait, err = time.ParseDuration(text); err != nil {
			return nil, rest.Invalid("wait must be a duration such as 30s, not %q", text)
		}
	}
	ctx, cancel := c.Patience.Within(c.Ctx, wait)
	defer cancel()
	op, err := a.service.Wait(ctx, c.Project, c.Param("operation"))
	if err != nil || !withSteps {
		return op, err
	}
	steps, err := a.service.StepsJSON(c.Ctx, c.Project, op.Name)
	return rest.StreamOf(op, "steps", rest.Each(steps)), err
}

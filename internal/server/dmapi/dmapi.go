// Package dmapi serves Deployment Manager's v2, v2beta and alpha APIs, as their discovery documents describe them
// and as gcloud needs them.
package dmapi

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/deployment"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// builtinProject is where Deployment Manager keeps Google's own type providers.
const builtinProject = "gcp-types"

type api struct {
	service *deployment.Service
	catalog *provider.Catalog
	version string
}

// endpoint is a route below projects/PROJECT/global. Reads need a viewer, and writes an editor.
type endpoint struct {
	method, path string
	handle       func(*rest.Call) (any, error)
	// parameters are those that it takes besides the standard ones.
	parameters []string
}

// Routes returns the routes of all versions.
func Routes(service *deployment.Service, catalog *provider.Catalog) []rest.Route {
	stable, beta, alpha := api{service, catalog, "v2"}, api{service, catalog, "v2beta"}, api{service, catalog, alphaVersion}
	return slices.Concat(
		stable.routes("{project}", stable.commonEndpoints()),
		beta.routes("{project}", slices.Concat(beta.commonEndpoints(), beta.providerEndpoints())),
		beta.routes(builtinProject, beta.builtinEndpoints()),
		alpha.routes("{project}", slices.Concat(alpha.commonEndpoints(), alpha.providerEndpoints(), alpha.alphaEndpoints())),
		alpha.routes(builtinProject, alpha.builtinEndpoints()),
	)
}

func (a api) commonEndpoints() []endpoint {
	const one = "deployments/{deployment}"
	change := []string{"createPolicy", "deletePolicy", "preview", "fixDrift"}
	noPolicies := lacking("IAM policies on deployments; its operator grants roles by project, in the access file")
	return []endpoint{
		{http.MethodGet, "deployments", a.listDeployments, listParameters()},
		{http.MethodPost, "deployments", a.insertDeployment, []string{"createPolicy", "preview"}},
		{http.MethodGet, one, a.getDeployment, nil},
		{http.MethodPut, one, a.updateDeployment, change},
		{http.MethodPatch, one, a.updateDeployment, change},
		{http.MethodDelete, one, a.deleteDeployment, []string{"deletePolicy"}},
		{http.MethodPost, one + "/stop", a.stop, nil},
		{http.MethodPost, one + "/cancelPreview", a.cancelPreview, nil},
		{http.MethodGet, one + "/getIamPolicy", noPolicies, []string{"optionsRequestedPolicyVersion"}},
		{http.MethodPost, one + "/setIamPolicy", noPolicies, nil},
		{http.MethodPost, one + "/testIamPermissions", noPolicies, nil},
		{http.MethodGet, one + "/manifests", a.listManifests, listParameters()},
		{http.MethodGet, one + "/manifests/{manifest}", a.getManifest, nil},
		{http.MethodGet, one + "/resources", a.listResources, listParameters()},
		{http.MethodGet, one + "/resources/{resource}", a.getResource, nil},
		{http.MethodGet, "operations", a.listOperations, listParameters()},
		{http.MethodGet, "operations/{operation}", a.getOperation, nil},
		{http.MethodGet, "types", a.listTypes, listParameters()},
	}
}

func (a api) providerEndpoints() []endpoint {
	const one, composite = "typeProviders/{provider}", "compositeTypes/{compositeType}"
	noComposites := lacking("composite types, which Google shut down in 2022; import the template in the config instead")
	return []endpoint{
		{http.MethodGet, "typeProviders", a.listProviders, listParameters()},
		{http.MethodPost, "typeProviders", a.register(model.Insert), nil},
		{http.MethodGet, one, a.getProvider, nil},
		{http.MethodPut, one, a.register(model.Overwrite), nil},
		{http.MethodPatch, one, a.register(model.Merge), nil},
		{http.MethodDelete, one, a.unregister, nil},
		{http.MethodGet, one + "/types", a.listProviderTypes, listParameters()},
		{http.MethodGet, one + "/types/{type}", a.getProviderType, nil},
		{http.MethodGet, "compositeTypes", noComposites, listParameters()},
		{http.MethodPost, "compositeTypes", noComposites, nil},
		{http.MethodGet, composite, noComposites, nil},
		{http.MethodPut, composite, noComposites, nil},
		{http.MethodPatch, composite, noComposites, nil},
		{http.MethodDelete, composite, noComposites, nil},
	}
}

func (a api) builtinEndpoints() []endpoint {
	const one = "typeProviders/{provider}"
	return []endpoint{
		{http.MethodGet, "typeProviders", a.listBuiltins, listParameters()},
		{http.MethodGet, one, a.getBuiltin, nil},
		{http.MethodGet, one + "/types", a.listProviderTypes, listParameters()},
		{http.MethodGet, one + "/types/{type}", a.getProviderType, nil},
	}
}

func (a api) routes(project string, endpoints []endpoint) []rest.Route {
	routes := make([]rest.Route, len(endpoints))
	for i, e := range endpoints {
		route := rest.Route{Method: e.method, Pattern: a.root(project) + e.path, Role: access.Editor, Handle: e.handler()}
		if project == builtinProject {
			route.Role = access.None // Google's descriptions are public
		} else if e.method == http.MethodGet {
			route.Role = access.Viewer
		}
		routes[i] = route
	}
	return routes
}

// handler checks the query, and adds the older form to errors.
func (e endpoint) handler() func(*rest.Call) (any, error) {
	accepted := append([]string{
		"alt", "prettyPrint", "fields", "key", "quotaUser", "userIp", "trace", "$.xgafv", "header.bypassBillingFilter",
	}, e.parameters...)
	return func(c *rest.Call) (result any, err error) {
		if err = c.Accept(accepted...); err == nil {
			result, err = e.handle(c)
		}
		if err == nil {
			return result, nil
		}
		failure := *rest.ErrorOf(err)
		failure.Errors = []rest.Reason{{Domain: "global", Reason: reasonFor(failure), Message: failure.Message}}
		return nil, &failure
	}
}

func reasonFor(failure rest.Error) string {
	return cmp.Or(map[string]string{
		"INVALID_ARGUMENT": "invalid", "PERMISSION_DENIED": "forbidden", "NOT_FOUND": "notFound",
		"ALREADY_EXISTS": "duplicate", "ABORTED": "conflict", "FAILED_PRECONDITION": "conditionNotMet",
		"UNIMPLEMENTED": "notImplemented",
	}[failure.Status], "backendError")
}

func lacking(what string) func(*rest.Call) (any, error) {
	return func(*rest.Call) (any, error) { return nil, rest.Unimplemented.Errorf("The gateway has no %s.", what) }
}

func notFound(c *rest.Call, path string) error {
	return rest.NotFound.Errorf("The object 'projects/%s/global/%s' is not found.", cmp.Or(c.Project, builtinProject), path)
}

func (a api) root(project string) string {
	return "/deploymentmanager/" + a.version + "/projects/" + project + "/global/"
}

// link is the URL of something in the call's project.
func (a api) link(c *rest.Call, path string) string {
	return c.Origin() + a.root(cmp.Or(c.Project, builtinProject)) + path
}

// stamp has a fixed width, so that times sort and filter as text.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000-07:00")
}

package deployapi

import (
	"net/http"
	"reflect"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/server/openapi"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/upstream"
)

type operationWithSteps struct {
	model.Operation
	Steps []model.Step `json:"steps,omitzero"`
}

// Describe returns the API's part of /openapi.json.
func Describe() openapi.API {
	return openapi.API{
		Tag:        "deployments",
		Operations: slices.Concat(describeReads(), describeChanges(), describePlans()),
		Paths: map[string]string{
			"project": "A project's id.", "name": "The deployment's name.", "manifest": "The manifest's name.",
			"operation": "The operation's name.", "plan": "The plan's id.",
		},
		Names: map[reflect.Type]string{reflect.TypeFor[model.Resource](): "DeployedResource", reflect.TypeFor[model.Policy](): "UpdatePolicy"},
		Enums: []any{
			model.StatusReady, model.StatusRunning, model.StatusFailed, model.StatusStopped, model.StatusInPreview, model.StatusIncomplete,
			model.Create, model.Acquire, model.Update, model.Replace, model.Move, model.Run, model.Delete, model.Abandon,
			model.InSync, model.Drifted, model.DriftUnknown,
			model.PlanUpdate, model.PlanRollback, model.PlanDestroy,
			model.PlanReady, model.PlanNeedsApproval, model.PlanRefused, model.PlanUsed, model.PlanOutOfDate, model.PlanExpired,
		},
	}
}

func describeReads() []openapi.Operation {
	const get = http.MethodGet
	deployments := openapi.List[model.Deployment]("deployments")
	return []openapi.Operation{
		{Method: get, Pattern: "/v1/projects", ID: "listProjects", Answer: openapi.List[string]("projects"),
			Summary: "List the projects with deployments that the caller may view."},
		{Method: get, Pattern: "/v1/deployments", ID: "listAllDeployments", Parameters: openapi.Paging(), Answer: deployments,
			Summary: "List the deployments of every project that the caller may view."},
		{Method: get, Pattern: projectPath + "/deployments", ID: "listDeployments", Parameters: openapi.Paging(), Answer: deployments,
			Summary: "List a project's deployments."},
		{Method: get, Pattern: deploymentPath, ID: "getDeployment", Answer: model.Deployment{}, Summary: "Get a deployment."},
		{Method: get, Pattern: deploymentPath + "/resources", ID: "listDeployedResources", Answer: openapi.List[model.Resource]("resources"),
			Summary: "List a deployment's resources."},
		{Method: get, Pattern: deploymentPath + "/manifests", ID: "listManifests", Parameters: openapi.Paging(), Answer: openapi.List[model.ManifestEntry]("manifests"),
			Summary: "List a deployment's manifests, newest first."},
		{Method: get, Pattern: deploymentPath + "/manifests/{manifest}", ID: "getManifest", Answer: model.Manifest{}, Summary: "Get a manifest.",
			Parameters: openapi.With(openapi.Flag("expanded", "False leaves out the expanded config and the layout."))},
		{Method: get, Pattern: deploymentPath + ":rollbackTarget", ID: "getRollbackTarget", Answer: model.RollbackTarget{},
			Summary: "Name the manifest that a rollback would go to."},
		{Method: get, Pattern: deploymentPath + "/operations", ID: "listOperations", Parameters: openapi.Paging(), Answer: openapi.List[model.Operation]("operations"),
			Summary: "List a deployment's operations, newest first."},
		{Method: get, Pattern: projectPath + "/operations/{operation}", ID: "getOperation", Answer: operationWithSteps{}, Summary: "Get an operation.",
			Parameters: openapi.With(openapi.Text("wait", "How long to wait for its end, such as 30s."), openapi.Flag("steps", "Add what it does to each resource."))},
		{Method: get, Pattern: deploymentPath + ":drift", ID: "checkDrift", Answer: model.Plan{},
			Summary: "Find what was changed outside, as the changes that would undo it."},
		{Method: get, Pattern: deploymentPath + ":lastDrift", ID: "getLastDrift", Answer: model.LastDrift{}, Summary: "Get what the last drift check found."},
		{Method: get, Pattern: projectPath + "/deployments:drift", ID: "checkDriftOfAll", Parameters: openapi.Paging(), Answer: openapi.List[model.DriftReport]("deployments"),
			Summary: "Check a project's deployments for drift, at most 20 to a page."},
		{Method: get, Pattern: projectPath + "/deployments:owner", ID: "getOwner", Answer: model.Owner{}, Summary: "Name the deployment that owns a resource.",
			Parameters: openapi.With(openapi.Text("fullName", "The resource's full name.").WithRequired(true))},
		{Method: get, Pattern: "/v1/owners", ID: "searchOwners", Answer: model.OwnerSearch{}, Summary: "Find deployed resources by name, with their deployments.",
			Parameters: openapi.With(openapi.Text("query", "A part of the name.").WithRequired(true))},
		{Method: get, Pattern: projectPath + "/deployments:discover", ID: "discover", Answer: openapi.Media{"application/json": model.Discovery{}, upstream.JSONLines: ""},
			Summary:    "Write a config for what no deployment owns. As JSON lines, each has progress, and the last has discovery or error.",
			Parameters: openapi.With(openapi.Text("types", "The only types to look for, joined by commas."))},
	}
}

func describeChanges() []openapi.Operation {
	const post = http.MethodPost
	return []openapi.Operation{
		{Method: post, Pattern: deploymentPath + ":apply", ID: "apply", Body: model.Request{}, Answer: model.Operation{},
			Summary: "Start the operation that creates or updates a deployment."},
		{Method: post, Pattern: deploymentPath + ":stop", ID: "stop", Body: rest.Fingerprinted{}, Answer: model.Operation{}, Summary: "Stop the running operation."},
		{Method: post, Pattern: deploymentPath + ":cancelPreview", ID: "cancelPreview", Body: rest.Fingerprinted{}, Answer: model.Operation{}, Summary: "Drop the pending preview."},
		{Method: post, Pattern: deploymentPath + ":move", ID: "move", Body: model.MoveRequest{}, Answer: model.MoveReport{},
			Summary: "Hand resources to another deployment, with no call to Google."},
		{Method: http.MethodDelete, Pattern: deploymentPath, ID: "deleteDeployment", Answer: model.Operation{}, Summary: "Start the operation that deletes a deployment.",
			Parameters: openapi.With(
				openapi.Text("deletePolicy", "DELETE, or ABANDON to leave the resources in place."),
				openapi.Text("fingerprint", "If given, it must still be the deployment's."),
				openapi.Text("message", "Why it is deleted."), openapi.Text("commit", "The commit behind that."), openapi.Text("link", "A page about it."))},
	}
}

func describePlans() []openapi.Operation {
	const get, post = http.MethodGet, http.MethodPost
	plans := openapi.List[model.SavedPlan]("plans")
	return []openapi.Operation{
		{Method: post, Pattern: deploymentPath + ":plan", ID: "plan", Body: planQuestion{}, Answer: model.Plan{},
			Summary: "Say what a request would do, and store nothing. The deployment need not exist."},
		{Method: post, Pattern: deploymentPath + ":planDelete", ID: "planDelete", Body: deleteQuestion{}, Answer: model.Plan{}, Summary: "Say what deleting a deployment would do."},
		{Method: get, Pattern: deploymentPath + ":plan", ID: "getPreview", Answer: model.Plan{}, Summary: "Get the plan of the pending preview."},
		{Method: post, Pattern: deploymentPath + "/plans", ID: "savePlan", Body: model.PlanRequest{}, Answer: model.SavedPlan{}, Summary: "Save a plan. The deployment need not exist."},
		{Method: get, Pattern: deploymentPath + "/plans", ID: "listPlans", Parameters: openapi.Paging(), Answer: plans, Summary: "List a deployment's saved plans, newest first."},
		{Method: get, Pattern: "/v1/plans", ID: "listOpenPlans", Parameters: openapi.Paging(), Answer: plans,
			Summary: "List the plans that are still open, in every project that the caller may view."},
		{Method: get, Pattern: deploymentPath + "/plans/{plan}", ID: "getPlan", Answer: model.SavedPlan{}, Summary: "Get a saved plan."},
		{Method: post, Pattern: deploymentPath + "/plans/{plan}:approve", ID: "approvePlan", Answer: model.SavedPlan{}, Summary: "Approve someone else's plan."},
		{Method: http.MethodDelete, Pattern: deploymentPath + "/plans/{plan}", ID: "discardPlan", Answer: struct{}{}, Summary: "Remove a plan that has not been used."},
	}
}

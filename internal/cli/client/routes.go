package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// DeploymentPath is a deployment's path under its project.
func DeploymentPath(name string) string { return "/deployments/" + url.PathEscape(name) }

// Deployment reads one deployment.
func (c *Client) Deployment(ctx context.Context, name string) (*model.Deployment, error) {
	return Get[model.Deployment](ctx, c, DeploymentPath(name))
}

// Resources lists all of a deployment's resources.
func (c *Client) Resources(ctx context.Context, name string) ([]model.Resource, error) {
	return All[model.Resource](ctx, c, DeploymentPath(name)+"/resources", "resources")
}

// Manifest reads one without its expansion.
func (c *Client) Manifest(ctx context.Context, name, manifest string) (*model.Manifest, error) {
	return Get[model.Manifest](ctx, c, DeploymentPath(name)+"/manifests/"+url.PathEscape(manifest)+"?expanded=false")
}

// Start sends a write. Once it is on its way it is not interrupted, or its operation would run unseen.
func (c *Client) Start(ctx context.Context, method, path string, body any) (*model.Operation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return Call[model.Operation](context.WithoutCancel(ctx), c, method, path, body)
}

// Guarded is the body of a write that holds only while the deployment is as it was read.
type Guarded struct {
	Fingerprint string `json:"fingerprint"`
}

// In returns a client for another project of the same gateway.
func (c *Client) In(project string) *Client {
	return &Client{Base: c.Base, Project: project, Transport: c.Transport}
}

// Operation is an operation with its steps.
type Operation struct {
	model.Operation
	Steps []model.Step `json:"steps"`
}

// PlansPath is the path of a deployment's saved plans.
func PlansPath(deployment string) string { return DeploymentPath(deployment) + "/plans" }

// PlanPath is the path of one saved plan.
func PlanPath(deployment, id string) string { return PlansPath(deployment) + "/" + url.PathEscape(id) }

// SavePlan makes a plan and stores it.
func (c *Client) SavePlan(ctx context.Context, deployment string, request model.PlanRequest) (*model.SavedPlan, error) {
	return Call[model.SavedPlan](ctx, c, http.MethodPost, PlansPath(deployment), request)
}

// DiscardPlan deletes a saved plan.
func (c *Client) DiscardPlan(ctx context.Context, deployment, id string) error {
	_, err := Call[struct{}](ctx, c, http.MethodDelete, PlanPath(deployment, id), nil)
	return err
}

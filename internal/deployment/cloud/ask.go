package cloud

import (
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/value"
)

// These put questions about writes, and make none.

// Admit holds a body to the actor's reach. An update may keep what the live resource has; for a create that is nil.
func (c *Reader) Admit(ctx context.Context, resource crud.Resource, live, body map[string]any) error {
	return c.client.Guard.AdmitBody(ctx, resource, live, value.Placeholders(body))
}

// AdmitCreate holds a create's URL to the actor's reach, if that is known by now. It is for a resource that has no
// name yet, and so has not been read.
func (c *Reader) AdmitCreate(ctx context.Context, resource crud.Resource) error {
	if c.Target.Actor.Unlimited() {
		return nil
	}
	request, err := resource.Type.Properties().CreateRequest(ctx, resource.Subject(), crud.WriteOptions{})
	if err == nil && !value.IsPlaceholder(request.URL) {
		err = c.client.Guard.AdmitURL(ctx, request)
	}
	if IsOutOfReach(err) {
		return err
	}
	return nil // the write meets any other error again, if it lasts
}

// HomeProject returns the project of a resource whose name does not have it, or "".
func (c *Reader) HomeProject(ctx context.Context, resource crud.Resource) string {
	if resource.Identity.Project != "" || !resource.Identity.Known() {
		return ""
	}
	project, _, _ := resource.HomeProject(ctx) // the write meets any error again
	return value.Untag(project)
}

// RequireProject refuses another project's resource of the same name.
func (c *Reader) RequireProject(ctx context.Context, resource crud.Resource, live *crud.Object) error {
	return c.client.Projects.RequireHome(ctx, resource, live)
}

// ValidateCreate uses the API's own dry run.
func (c *Reader) ValidateCreate(ctx context.Context, resource crud.Resource) error {
	_, err := c.client.Writer.Create(ctx, resource, crud.WriteOptions{ValidateOnly: true})
	return err
}

// ValidateUpdate uses the API's own dry run.
func (c *Reader) ValidateUpdate(ctx context.Context, resource crud.Resource, live *crud.Object, w crud.Write) error {
	_, err := c.client.Writer.Update(ctx, resource, live, w, crud.WriteOptions{ValidateOnly: true})
	return err
}

// Rehearse builds an action's call and holds it to the actor's reach, without sending it.
func (c *Reader) Rehearse(ctx context.Context, action crud.Resource) error {
	_, err := transport.DryRun(ctx, true, func(ctx context.Context) error {
		_, err := c.client.Writer.Call(ctx, action, crud.WriteOptions{})
		return err
	})
	return err
}

// Ask runs an action that only reads, and returns its answer.
func (c *Reader) Ask(ctx context.Context, action crud.Resource) (map[string]any, error) {
	if !action.Type.Binding().ReadOnly() {
		return nil, errors.New(action.Type.Name() + " does more than read")
	}
	pending, err := c.client.Writer.Call(ctx, action, crud.WriteOptions{})
	if err != nil {
		return nil, err
	}
	answer, err := c.client.Writer.Await(ctx, action, pending)
	if answer == nil {
		return nil, err
	}
	return answer.Body, err
}

// AwaitReady waits for a rollout that an earlier operation, or someone else, began.
func (c *Reader) AwaitReady(ctx context.Context, resource crud.Resource) (*crud.Object, error) {
	return c.client.Waiter.AwaitReady(ctx, resource)
}

// ReadBack returns the resource after an update, and the changes that the API has ignored.
func (c *Reader) ReadBack(ctx context.Context, r crud.Resource, in merge.Input, merged merge.Result, after *crud.Object) (*crud.Object, []document.Path, error) {
	return c.client.Reader.ReadBack(ctx, r, in, merged, after)
}

// ProjectOf returns the id of the project that a write reaches, or "" if that cannot be told.
func (c *Reader) ProjectOf(ctx context.Context, p crud.Proposal) string {
	return c.client.Projects.OfWrite(ctx, p)
}

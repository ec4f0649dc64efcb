package crud

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// The verbs in this file are for callers that keep no state. Each checks its input, and returns a Pending to
// Await. An ifMatch is an If-Match header, or empty.

func freshRequest() WriteOptions { return WriteOptions{RequestID: uuid.NewString()} }

func validate(ctx context.Context, t *provider.Type, properties map[string]any) error {
	problems, _ := t.Checker().Validate(ctx, properties)
	return problems.Err()
}

// Insert checks r's properties and creates it.
func (c *Client) Insert(ctx context.Context, r Resource) (*Pending, error) {
	if err := validate(ctx, r.Type, r.Properties); err != nil {
		return nil, err
	}
	return c.Create(ctx, r, freshRequest())
}

// Put creates r, or makes the live resource what its properties say and no more. Pending.Verb tells which.
func (c *Client) Put(ctx context.Context, r Resource, ifMatch string) (pending *Pending, err error) {
	if err := validate(ctx, r.Type, r.Properties); err != nil {
		return nil, err
	}
	if r, err = r.located(ctx, address.ForExisting); err != nil {
		return nil, err
	}
	declared, err := c.Declare(ctx, r)
	if err != nil {
		return nil, err
	}
	replace := func(live *Object) (Write, error) {
		return replacement(r.Type, live, declared.Body), c.RequireProject(ctx, r, live)
	}
	pending, err = c.rewrite(ctx, r, ifMatch, replace)
	if !isNotFound(err) || pending != nil {
		return pending, err
	}
	switch {
	case ifMatch != "":
		return nil, fmt.Errorf("%w: %s does not exist", ErrPrecondition, r.Identity)
	case r.Type.Binding().Naming.Server:
		return nil, err // a create would make a resource of another name
	}
	pending, err = c.Create(ctx, r, freshRequest())
	if upstream.KindOf(err) == upstream.AlreadyExists { // someone else was quicker
		return c.rewrite(ctx, r, "", replace)
	}
	return pending, err
}

// replacing treats all that can be changed in the live resource as declared before, so that what desired
// leaves out is cleared.
func replacing(t *provider.Type, live *Object, desired map[string]any) merge.Input {
	applied := t.Bodies().Changeable(live.Body)
	return merge.Input{
		Applied: applied, Observed: applied, Desired: t.Bodies().WithoutPrecondition(desired), Live: live.Body,
		FixDrift: true, Schema: SchemaOf(t.Field()),
	}
}

func replacement(t *provider.Type, live *Object, desired map[string]any) Write {
	result := merge.Merge(replacing(t, live, desired))
	if len(result.Changes) == 0 {
		return Write{}
	}
	return Write{Body: result.Body, Paths: result.Paths}
}

// rewrite reads a resource and writes the change that edit makes of it, starting again after a conflict.
// If it has read the resource, it returns a Pending even with an error.
func (c *Client) rewrite(ctx context.Context, r Resource, ifMatch string, edit func(*Object) (Write, error)) (pending *Pending, err error) {
	err = c.RetryConflicts(ctx, func() error {
		live, err := c.getMatching(ctx, r, ifMatch)
		if err != nil {
			return err
		}
		pending = &Pending{Identity: live.Identity, Verb: binding.Update}
		r.Identity = live.Identity
		w, err := edit(live)
		if err != nil {
			return err
		}
		if err := checkChangeable(r, w); err != nil {
			return err
		}
		if len(w.Paths) == 0 {
			pending.judge(live, nil)
			return nil
		}
		accepted, err := c.Update(ctx, r, live, w, freshRequest())
		if err == nil {
			pending = accepted
			pending.intended = new(replacing(r.Type, live, r.Type.Bodies().Changeable(w.Body)))
		}
		return err
	})
	return pending, err
}

func checkChangeable(r Resource, w Write) error {
	if fixed := r.Type.Routes().Unchangeable(w.Paths); len(fixed) > 0 {
		return fault.Invalid("%s cannot be changed in %s; delete it and create it again", fixed[0], r.Identity)
	}
	return nil
}

func (c *Client) getMatching(ctx context.Context, r Resource, ifMatch string) (*Object, error) {
	live, err := c.Get(ctx, r)
	if err != nil || ifMatch == "" {
		return live, err
	}
	bare := func(tag string) string { return strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"\`) }
	if !slices.ContainsFunc(strings.Split(ifMatch, ","), func(tag string) bool {
		return strings.TrimSpace(tag) == "*" || live.ETag != "" && bare(tag) == bare(live.ETag)
	}) {
		return nil, fmt.Errorf("%w: its etag is now %s", ErrPrecondition, live.ETag)
	}
	return live, nil
}

// Remove deletes r.
func (c *Client) Remove(ctx context.Context, r Resource, ifMatch string) (pending *Pending, err error) {
	if ifMatch == "" {
		return c.Delete(ctx, r, freshRequest())
	}
	err = c.RetryConflicts(ctx, func() error {
		live, err := c.getMatching(ctx, r, ifMatch)
		if err == nil {
			pending, err = c.delete(ctx, r, live.ETag, freshRequest())
		}
		return err
	})
	return pending, err
}

// Invoke calls another method of r's collection, such as a job's "run". The request holds the method's body and
// query parameters. Await, given r, returns the method's response.
func (c *Client) Invoke(ctx context.Context, r Resource, verb string, request map[string]any) (*Pending, error) {
	action, err := r.Type.ActionFor(verb)
	if err != nil {
		return nil, err
	}
	if err := validate(ctx, action, request); err != nil {
		return nil, err
	}
	if r, err = r.located(ctx, address.ForExisting); err != nil {
		return nil, err
	}
	r.Type, r.Properties = action, request
	return c.Call(ctx, r, freshRequest())
}

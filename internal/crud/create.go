package crud

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Create returns once the API has accepted the resource. It waits out busy parents, APIs that have just been
// enabled and accounts that have just been made. Outside a deployment, a create that takes two calls has
// finished when it returns.
func (c *Client) Create(ctx context.Context, r Resource, opts WriteOptions) (*Pending, error) {
	if _, err := r.Type.Binding().Method(binding.Create); err != nil {
		return nil, err
	}
	r, err := r.located(ctx, address.ForCreate)
	if err != nil {
		return nil, err
	}
	if err := c.AdmitBody(ctx, r, r.Properties); err != nil { // a create may take several calls
		return nil, err
	}
	if err := c.proposeCreate(ctx, r); err != nil {
		return nil, err
	}
	if r.isBundle() {
		return c.writeBundle(ctx, r, nil, r.Properties, opts)
	}
	request, err := r.Type.Properties().CreateRequest(ctx, r.subject(), opts)
	if err != nil {
		return nil, err
	}
	p, err := c.write(ctx, r, binding.Create, request, opts)
	if deleted := c.deletedNamesake(ctx, r, err); deleted != nil {
		return c.revive(ctx, r, deleted, opts)
	}
	if err != nil || opts.ValidateOnly {
		return p, err
	}
	later, err := setAfterCreate(ctx, r)
	if len(later) == 0 {
		return p, err
	}
	if p.Finished() && p.outcome.err == nil {
		p.outcome = nil // Await has more to do
	}
	if r.Deployment == "" { // whoever polls later will not have the properties
		_, err = c.Await(ctx, r, p)
	}
	return p, err
}

// setAfterCreate gives the declared fields that the API takes only from an update.
func setAfterCreate(ctx context.Context, r Resource) (map[string]any, error) {
	names := r.Type.Routes().SetAfterCreate()
	if len(names) == 0 || len(r.Properties) == 0 {
		return nil, nil
	}
	desired, err := r.Type.Properties().Desired(ctx, r.subject())
	fields := map[string]any{}
	for _, name := range names {
		if desired[name] != nil {
			fields[name] = desired[name]
		}
	}
	return fields, err
}

// completeCreate sets what the create has ignored.
func (c *Client) completeCreate(ctx context.Context, r Resource, created *Object) (*Object, error) {
	r.Identity = created.Identity
	r.Applied = map[string]any{}
	later, err := setAfterCreate(ctx, r)
	if len(later) == 0 {
		return created, err
	}
	missing := merge.Merge(merge.Input{Desired: later, Live: created.Body, Schema: SchemaOf(r.Type.Field())})
	if len(missing.Changes) == 0 {
		return created, nil
	}
	return c.finish(ctx, r)(c.Update(ctx, r, created, Write{Body: missing.Body, Paths: missing.Paths}, freshRequest()))
}

// deletedNamesake returns the deleted resource that has made a create fail by still holding its name, if any.
func (c *Client) deletedNamesake(ctx context.Context, r Resource, cause error) *Object {
	refusal, refused := errors.AsType[*upstream.Error](cause)
	if !refused || !r.Type.Binding().Revives() || refusal.Status != http.StatusConflict && refusal.Status != http.StatusBadRequest {
		return nil
	}
	object, err := c.getEvenIfGone(ctx, r)
	if err != nil || object.State != readiness.Gone {
		return nil
	}
	return object
}

// revive undeletes a resource, and makes it what r declares and no more. It has finished when it returns.
func (c *Client) revive(ctx context.Context, r Resource, deleted *Object, opts WriteOptions) (*Pending, error) {
	desired, err := r.Type.Properties().Desired(ctx, r.subject())
	if err != nil {
		return nil, err
	}
	if fixed := r.Type.Routes().Unchangeable(replacement(r.Type, deleted, desired).Paths); len(fixed) > 0 {
		return nil, fault.Invalid("%s was deleted lately, and its name is still taken. Undeleted, it could not get another %s; "+
			"give it a new name", r.Identity, fixed[0])
	}
	request, err := r.Type.Requests().Undelete(ctx, r.subject(), deleted.Body, opts.Next())
	if err != nil {
		return nil, err
	}
	undeleting, err := c.write(ctx, r, binding.Update, request, opts)
	if err != nil || opts.ValidateOnly {
		return undeleting, err
	}
	if _, err := c.Await(ctx, r, undeleting); err != nil {
		return nil, err
	}
	object, err := c.finish(ctx, r)(c.rewrite(ctx, r, "", func(live *Object) (Write, error) { return replacement(r.Type, live, desired), nil }))
	if err != nil {
		return nil, fmt.Errorf("%s was undeleted, but still has its old settings: %w", r.Identity, err)
	}
	p := finished(object)
	p.Verb = binding.Create
	return p, nil
}

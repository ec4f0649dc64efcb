package crud

import (
	"context"
	"errors"
	"maps"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
)

// call is the Pending.Verb of an action or a custom verb.
const call provider.Verb = "call"

// Create returns once the API has accepted the resource. It waits out busy parents, APIs that have just been
// enabled and accounts that have just been made. Outside a deployment, a create that takes two calls has
// finished when it returns.
func (c *Client) Create(ctx context.Context, r Resource, opts WriteOptions) (*Pending, error) {
	if _, err := r.Type.Method(provider.Create); err != nil {
		return nil, err
	}
	r, err := r.located(ctx, provider.ForCreate)
	if err != nil {
		return nil, err
	}
	if err := c.AdmitBody(ctx, r, r.Properties); err != nil { // a create may take several calls
		return nil, err
	}
	if r.isBundle() {
		return c.writeBundle(ctx, r, nil, r.Properties, opts)
	}
	request, err := r.Type.CreateRequest(ctx, r.subject(), opts)
	if err != nil {
		return nil, err
	}
	p, err := c.write(ctx, r, provider.Create, request, opts)
	if err != nil || opts.ValidateOnly || len(setAfterCreate(r)) == 0 {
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
func setAfterCreate(r Resource) map[string]any {
	fields := map[string]any{}
	for _, name := range r.Type.SetAfterCreate() {
		if declared, _ := r.Type.Conform(r.Properties)[name].(map[string]any); len(declared) > 0 {
			fields[name] = declared
		}
	}
	return fields
}

// completeCreate sets what the create has ignored.
func (c *Client) completeCreate(ctx context.Context, r Resource, created *Object) (*Object, error) {
	r.Identity = created.Identity
	w := Write{Body: maps.Clone(created.Body)}
	for name, declared := range setAfterCreate(r) {
		if created.Body[name] == nil {
			w.Body[name], w.Paths = declared, append(w.Paths, document.Path{}.Field(name))
		}
	}
	if len(w.Paths) == 0 {
		return created, nil
	}
	return c.finish(ctx, r)(c.Update(ctx, r, created, w, freshRequest()))
}

// Write is a change to a live resource.
type Write struct {
	// Body is the live resource with the changes merged in.
	Body map[string]any
	// Paths are the leaves that are written or cleared.
	Paths []document.Path
}

// CheckUpdate tells, with no call, whether Update would refuse to change those paths of the live resource.
func (c *Client) CheckUpdate(ctx context.Context, r Resource, live *Object, paths []document.Path) error {
	r.Identity = live.Identity
	return r.Type.CheckChange(ctx, r.subject(), provider.Change{Live: live.Body, Paths: paths})
}

// Update makes one attempt under live's precondition. An error of kind Conflict means: read and merge again.
// Where several methods share the change, all but the last have finished when it returns.
func (c *Client) Update(ctx context.Context, r Resource, live *Object, w Write, opts WriteOptions) (*Pending, error) {
	if !r.Identity.Known() {
		r.Identity = live.Identity
	}
	if err := c.AdmitChange(ctx, r, live, w.Body); err != nil { // before the first of several calls
		return nil, err
	}
	if r.Type.Each() != "" && (r.isBundle() || live.Body[r.Type.Each()] != nil) {
		return c.writeBundle(ctx, r, live.Body, w.Body, opts)
	}
	requests, err := r.Type.UpdateRequests(ctx, r.subject(), provider.Change{Live: live.Body, Body: w.Body, Paths: w.Paths}, opts)
	if err != nil {
		return nil, err
	}
	pending := finished(live)
	for i, request := range requests {
		pending, err = c.write(ctx, r, provider.Update, request, opts)
		last := i == len(requests)-1
		if errors.Is(err, errPlanned) && !last {
			continue
		}
		if err == nil && !last {
			_, err = c.Await(ctx, r, pending)
		}
		if err != nil {
			return nil, err
		}
	}
	return pending, nil
}

// Delete returns once the API has accepted the deletion. NotFound is returned as such.
func (c *Client) Delete(ctx context.Context, r Resource, opts WriteOptions) (*Pending, error) {
	return c.delete(ctx, r, "", opts)
}

func (c *Client) delete(ctx context.Context, r Resource, etag string, opts WriteOptions) (*Pending, error) {
	if _, err := r.Type.Method(provider.Delete); err != nil {
		return nil, err
	}
	r, err := r.located(ctx, provider.ForExisting)
	if err != nil {
		return nil, err
	}
	if r.isBundle() {
		return c.deleteBundle(ctx, r, opts)
	}
	target := r.subject()
	if r.Type.ReadsByList() { // only the list knows how the server spells the name
		object, err := c.Get(ctx, r)
		if err != nil {
			return nil, err
		}
		target.Identity = r.Type.IdentityOfItem(r.Identity, object.Body)
	}
	request, err := r.Type.DeleteRequest(ctx, target, etag, opts)
	if err != nil {
		return nil, err
	}
	return c.write(ctx, r, provider.Delete, request, opts)
}

// Call runs an action. One with gcpIamPolicyPatch changes only those members, whatever its `policy` says.
func (c *Client) Call(ctx context.Context, r Resource, opts WriteOptions) (*Pending, error) {
	if r.Type.Kind() != provider.Action {
		return nil, provider.Invalid("%s is not an action", r.Type.Name())
	}
	r, err := r.located(ctx, provider.ForCreate)
	if err != nil {
		return nil, err
	}
	if patch := r.Properties[provider.PolicyPatch]; patch != nil {
		if opts.ValidateOnly {
			return nil, ErrNoValidation
		}
		policy, err := c.PatchPolicy(ctx, r, patch)
		if err != nil {
			return nil, err
		}
		p := finished(&Object{Identity: r.Identity, Body: policy.JSON(), State: Ready})
		p.Verb = call
		return p, nil
	}
	request, err := r.Type.CreateRequest(ctx, r.subject(), opts)
	if err != nil {
		return nil, err
	}
	return c.write(ctx, r, call, request, opts)
}

// write sends a request and reads what the API made of it.
func (c *Client) write(ctx context.Context, r Resource, verb provider.Verb, request *provider.Request, opts WriteOptions) (*Pending, error) {
	if opts.ValidateOnly && !request.Source.CanValidate() {
		return nil, ErrNoValidation
	}
	answer, err := c.call(ctx, r, request)
	if err != nil {
		return nil, err
	}
	if opts.ValidateOnly {
		return finished(&Object{Identity: r.Identity, Body: answer, State: Ready}), nil
	}
	p := &Pending{Identity: r.Identity, Verb: verb, Method: request.Source.Id, request: request, recent: &c.recent}
	p.accept(ctx, r, request.Source, answer)
	r.Identity = p.Identity
	c.remember(r, verb)
	return p, nil
}

package crud

import (
	"context"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// call is the Pending.Verb of an action or a custom verb.
const call binding.Verb = "call"

// Delete returns once the API has accepted the deletion. NotFound is returned as such.
func (c *Client) Delete(ctx context.Context, r Resource, opts WriteOptions) (*Pending, error) {
	return c.delete(ctx, r, "", opts)
}

func (c *Client) delete(ctx context.Context, r Resource, etag string, opts WriteOptions) (*Pending, error) {
	if _, err := r.Type.Binding().Method(binding.Delete); err != nil {
		return nil, err
	}
	r, err := r.located(ctx, address.ForExisting)
	if err != nil {
		return nil, err
	}
	if err := c.proposeDelete(ctx, r); err != nil {
		return nil, err
	}
	if r.isBundle() {
		return c.deleteBundle(ctx, r, opts)
	}
	target := r.subject()
	if r.Type.Binding().ReadsByList() { // only the list knows how the server spells the name
		object, err := c.Get(ctx, r)
		if err != nil {
			return nil, err
		}
		target.Identity = r.Type.Recognizer().IdentityOfItem(r.Identity, object.Body)
	}
	request, err := r.Type.Requests().Delete(ctx, target, etag, opts)
	if err != nil {
		return nil, err
	}
	return c.write(ctx, r, binding.Delete, request, opts)
}

// Call runs an action. One with gcpIamPolicyPatch changes only those members, whatever its `policy` says.
func (c *Client) Call(ctx context.Context, r Resource, opts WriteOptions) (*Pending, error) {
	if r.Type.Kind() != binding.Action {
		return nil, fault.Invalid("%s is not an action", r.Type.Name())
	}
	r, err := r.located(ctx, address.ForCreate)
	if err != nil {
		return nil, err
	}
	if err := c.proposeCall(ctx, r); err != nil {
		return nil, err
	}
	if patch := r.Properties[declare.PolicyPatch]; patch != nil {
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
	request, err := r.Type.Properties().CreateRequest(ctx, r.subject(), opts)
	if err != nil {
		return nil, err
	}
	return c.write(ctx, r, call, request, opts)
}

// write sends a request and reads what the API made of it.
func (c *Client) write(ctx context.Context, r Resource, verb binding.Verb, request *wire.Request, opts WriteOptions) (*Pending, error) {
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

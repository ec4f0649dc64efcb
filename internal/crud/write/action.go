package write

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// Call runs an action. One with gcpIamPolicyPatch changes only those members, whatever its `policy` says.
func (wr *Writer) Call(ctx context.Context, r crud.Resource, opts crud.WriteOptions) (*await.Pending, error) {
	if r.Type.Kind() != binding.Action {
		return nil, fault.Invalid("%s is not an action", r.Type.Name())
	}
	r, err := r.Located(ctx, address.ForCreate)
	if err != nil {
		return nil, err
	}
	if err := wr.proposeCall(ctx, r); err != nil {
		return nil, err
	}
	if patch := r.Properties[declare.PolicyPatch]; patch != nil {
		if opts.ValidateOnly {
			return nil, crud.ErrNoValidation
		}
		policy, err := wr.policies.Patch(ctx, r, patch)
		if err != nil {
			return nil, err
		}
		return await.Done(await.Call, r.Identity, &crud.Object{Identity: r.Identity, Body: policy.JSON(), State: crud.Ready}), nil
	}
	request, err := r.Type.Properties().CreateRequest(ctx, r.Subject(), opts)
	if err != nil {
		return nil, err
	}
	return wr.Submit(ctx, r, await.Call, request, opts)
}

func (wr *Writer) proposeCall(ctx context.Context, r crud.Resource) error {
	return wr.judge.Ask(ctx, crud.Proposal{Resource: r}, func(p *crud.Proposal) error {
		declared, err := r.Declare(ctx)
		p.Body = crud.CallBody(r.Properties, declared.Body)
		return err
	})
}

package uniform

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

func policyReply(policy *iam.Policy, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return policy.JSON(), nil
}

func (s session) getPolicy(ctx context.Context, _ *rest.Call, r crud.Resource) (any, error) {
	return policyReply(s.crud.Policies.Get(ctx, r))
}

func (s session) setPolicy(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	var body struct {
		Policy map[string]any `json:"policy"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	if body.Policy == nil {
		return nil, rest.Invalid(`the body needs "policy"; to remove every binding, send {"policy": {}}`)
	}
	return policyReply(s.crud.Policies.Set(ctx, r, body.Policy))
}

func (s session) modifyPolicy(ctx context.Context, c *rest.Call, r crud.Resource) (any, error) {
	var patch map[string]any
	if err := c.Decode(&patch); err != nil {
		return nil, err
	}
	if len(patch) == 0 {
		return nil, rest.Invalid(`the body needs "add" or "remove", each a list of {"role", "members"}`)
	}
	// A role with no members looks like a way to revoke it from everyone, and would change nothing.
	for _, list := range []string{"add", "remove"} {
		bindings, _ := patch[list].([]any)
		for i, b := range bindings {
			if fields, _ := b.(map[string]any); len(fields) == 1 && fields["role"] != nil {
				return nil, rest.Invalid("%s: [%d].members: is required", list, i)
			}
		}
	}
	return policyReply(s.crud.Policies.Patch(ctx, r, patch))
}

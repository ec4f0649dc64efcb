package deployapi

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// decode reads a request whose every choice is in its body.
func decode(c *rest.Call, body any) error {
	if err := c.Accept(); err != nil {
		return err
	}
	return c.Decode(body)
}

// planned answers with a plan for the deployment in the path.
func planned(c *rest.Call, plan func(model.Target) (*model.Plan, error)) (any, error) {
	c.Audit.ReadOnly = true
	target, err := c.Target(c.Param("name"))
	if err != nil {
		return nil, err
	}
	return plan(target)
}

func (a api) previewed(c *rest.Call) (any, error) {
	return a.service.Previewed(c.Ctx, c.Project, c.Param("name"))
}

// partialDrift goes with the error for resources that could not be read. It has the drift of the others.
type partialDrift struct {
	Type  string      `json:"@type"`
	Drift *model.Plan `json:"drift"`
}

func (a api) drift(c *rest.Call) (any, error) {
	return planned(c, func(t model.Target) (*model.Plan, error) {
		drift, err := a.service.DriftChecks.Check(c.Ctx, t)
		if err != nil && drift != nil {
			return nil, rest.ErrorOf(err).With(partialDrift{Type: "gateway.Drift", Drift: drift})
		}
		return drift, err
	})
}

func (a api) lastDrift(c *rest.Call) (any, error) {
	t, err := c.Target(c.Param("name"))
	if err != nil {
		return nil, err
	}
	return a.service.DriftChecks.Last(c.Ctx, t)
}

func (a api) driftOfAll(c *rest.Call) (any, error) {
	actor, err := c.Actor()
	if err != nil {
		return nil, err
	}
	return paged(c, "deployments", func(page model.Page) ([]*model.DriftReport, string, error) {
		return a.service.DriftChecks.CheckAll(c.Ctx, c.Project, actor, page)
	})
}

type planQuestion struct {
	model.Request
	Assume model.Assumptions `json:"assume,omitzero"`
}

func (a api) plan(c *rest.Call) (any, error) {
	return planned(c, func(t model.Target) (*model.Plan, error) {
		var body planQuestion
		if err := decode(c, &body); err != nil {
			return nil, err
		}
		t.Assume = body.Assume
		return a.service.Plan(c.Ctx, t, body.Request)
	})
}

type deleteQuestion struct {
	DeletePolicy model.DeletePolicy `json:"deletePolicy,omitempty"`
	Assume       model.Assumptions  `json:"assume,omitzero"`
}

func (a api) planDelete(c *rest.Call) (any, error) {
	return planned(c, func(t model.Target) (*model.Plan, error) {
		var body deleteQuestion
		if err := decode(c, &body); err != nil {
			return nil, err
		}
		t.Assume = body.Assume
		return a.service.PlanDelete(c.Ctx, t, body.DeletePolicy)
	})
}

func (a api) apply(c *rest.Call) (any, error) {
	return c.Submit(c.Param("name"), func(t model.Target) (*model.Operation, error) {
		var request model.Request
		if err := decode(c, &request); err != nil {
			return nil, err
		}
		return a.service.Apply(c.Ctx, t, request)
	})
}

func (a api) delete(c *rest.Call) (any, error) {
	return c.Submit(c.Param("name"), func(t model.Target) (*model.Operation, error) {
		if err := c.Accept("deletePolicy", "fingerprint", "message", "commit", "link"); err != nil {
			return nil, err
		}
		if err := c.NoBody(); err != nil {
			return nil, err
		}
		return a.service.Destroy(c.Ctx, t, model.Request{
			Fingerprint: c.Query("fingerprint"), Policy: model.Policy{Delete: model.DeletePolicy(c.Query("deletePolicy"))},
			Note: model.Note{Message: c.Query("message"), Commit: c.Query("commit"), Link: c.Query("link")},
		})
	})
}

func withFingerprint(change func(context.Context, model.Target, string) (*model.Operation, error)) func(*rest.Call) (any, error) {
	return func(c *rest.Call) (any, error) {
		return c.Submit(c.Param("name"), func(t model.Target) (*model.Operation, error) {
			fingerprint, err := c.Fingerprint()
			if err != nil {
				return nil, err
			}
			return change(c.Ctx, t, fingerprint)
		})
	}
}

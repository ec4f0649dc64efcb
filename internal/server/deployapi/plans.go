package deployapi

import (
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// onPlans gives a handler the deployment in the path.
func onPlans(handle func(*rest.Call, model.Target) (any, error)) func(*rest.Call) (any, error) {
	return func(c *rest.Call) (any, error) {
		c.Audit.Target = c.Param("name")
		t, err := c.Target(c.Param("name"))
		if err != nil {
			return nil, err
		}
		return handle(c, t)
	}
}

func (a api) savePlan(c *rest.Call, t model.Target) (any, error) {
	var request model.PlanRequest
	if err := decode(c, &request); err != nil {
		return nil, err
	}
	return a.service.SavePlan(c.Ctx, t, request)
}

func (a api) plans(c *rest.Call, t model.Target) (any, error) {
	return paged(c, "plans", func(page model.Page) ([]*model.SavedPlan, string, error) {
		return a.service.Plans.List(c.Ctx, t, page)
	})
}

func (a api) savedPlan(c *rest.Call, t model.Target) (any, error) {
	return a.service.Plans.Get(c.Ctx, t, c.Param("plan"), c.Caller.Names())
}

func (a api) approvePlan(c *rest.Call, t model.Target) (any, error) {
	if err := decode(c, &struct{}{}); err != nil {
		return nil, err
	}
	names := c.Caller.Names()
	if names == nil {
		return nil, rest.PermissionDenied.Errorf("this token does not say who has it, so it cannot be told from the plan's author; " +
			"approve with a token that has an e-mail address, or one that the access file names")
	}
	return a.service.Plans.Approve(c.Ctx, t, c.Param("plan"), names)
}

func (a api) discardPlan(c *rest.Call, t model.Target) (any, error) {
	if err := decode(c, &struct{}{}); err != nil {
		return nil, err
	}
	return struct{}{}, a.service.Plans.Discard(c.Ctx, t, c.Param("plan"))
}

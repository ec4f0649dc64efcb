package deployapi

import (
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

func (a api) move(c *rest.Call) (any, error) {
	var request model.MoveRequest
	if err := decode(c, &request); err != nil {
		return nil, err
	}
	c.Audit.Target = request.To
	c.Audit.ReadOnly = request.DryRun
	t, err := c.Target(c.Param("name"))
	if err != nil {
		return nil, err
	}
	return a.service.Moves.Move(c.Ctx, t, request)
}

func (a api) owner(c *rest.Call) (any, error) {
	if err := c.Accept("fullName"); err != nil {
		return nil, err
	}
	t, err := c.Target("")
	if err != nil {
		return nil, err
	}
	return a.service.Owners.Owner(c.Ctx, t.Actor, c.Query("fullName"))
}

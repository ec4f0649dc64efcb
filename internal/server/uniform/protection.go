package uniform

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/lookup"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// Protections knows what deployments forbid to delete.
type Protections interface {
	// Protection says why a resource must not be deleted, or returns "".
	Protection(ctx context.Context, projects *lookup.Projects, actor model.Actor, id address.Identity) (string, error)
}

func (s session) admitDeletion(ctx context.Context, c *rest.Call, r crud.Resource) error {
	if s.Protections == nil {
		return nil
	}
	actor, err := c.Actor()
	if err != nil {
		return err
	}
	id, err := r.Locate(ctx)
	if err != nil {
		return err
	}
	if err := actor.Admit(id.Project, id.String()); err != nil && id.Project != "" {
		return err
	}
	why, err := s.Protections.Protection(ctx, s.crud.Projects, actor, id)
	if err != nil || why == "" {
		return err
	}
	return model.Faults{model.Protected(model.Fault{}, id.String(), why)}
}

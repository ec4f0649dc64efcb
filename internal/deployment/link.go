package deployment

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/outputs"
	"github.com/dm-gateway/gateway/internal/store"
)

// link reads the deployment's ties to others. A consumer that is recording a use holds the deployment's lock, so
// taking that first lets the use be seen.
func (a *attempt) link(ctx context.Context, c *config.Config) (*outputs.Links, error) {
	t := a.engine.Cloud.Target
	err := a.out.Journal.Commit(func(tx *store.Tx) error {
		_, err := tx.LockDeployment(t.Project, t.Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	return a.service.outputs.Link(ctx, t, c)
}

package transfer

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// archivedUse has no digest, from which a value that the export does not hold could be guessed.
type archivedUse = reference.OutputName

func (a *archiveContent) addUses(ctx context.Context, tx *store.Tx, d *store.Deployment) error {
	uses, err := tx.UsesBy(ctx, d.ID)
	for _, use := range uses {
		a.Uses = append(a.Uses, archivedUse{Project: use.Project, Deployment: use.Deployment, Output: use.Output})
	}
	return err
}

// putUses counts each as stale, since the output may have changed since the export.
func (a *archiveContent) putUses(tx *store.Tx, d *store.Deployment, actor model.Actor) error {
	for _, use := range a.Uses {
		if err := model.ValidateName("deployment", use.Deployment); err != nil {
			return model.Invalidf("the export is damaged: %v", err)
		}
		if !actor.Sees(use.Project) {
			return model.Refuse(model.Forbidden, "the deployment uses an output of project %s, where %s is not a viewer", use.Project, actor.Name)
		}
		if err := tx.AddUse(store.Use{ConsumerID: d.ID, Project: use.Project, Deployment: use.Deployment, Output: use.Output, Stale: true}); err != nil {
			return err
		}
	}
	return nil
}

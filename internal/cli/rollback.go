package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) rollbackCommand() *cobra.Command {
	u := update{program: p}
	var only planning
	cmd := &cobra.Command{
		Use:     "rollback DEPLOYMENT",
		GroupID: groupDeploy,
		Short:   "Go back to an earlier manifest",
		Long: `Take a deployment back to an earlier manifest, as apply would: show the plan, ask, and apply it.
After a failed update that is the last manifest that was applied whole; otherwise it is the one before that.`,
		Example: `  gateway rollback shop --project my-project

  # "gateway describe shop" lists the manifests
  gateway rollback shop --to manifest-1767225600000`,
	}
	p.takesDeployment(cmd)
	cmd.Flags().StringVar(&u.request.Manifest, "to", "", "the `manifest` to go back to")
	u.addFlags(cmd)
	only.addFlags(cmd)
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) (err error) {
		if err := p.checkPlanning(cmd, only); err != nil {
			return err
		}
		if err := p.canAsk(u.yes || only.onlyPlans()); err != nil {
			return err
		}
		// A rollback that is still running may end while we wait, and this one must not then turn round.
		if u.request.Manifest == "" {
			if target, err := rollbackTarget(ctx, api, p.deployment); err == nil && target.Resumes {
				u.request.Manifest = target.Manifest
			}
		}
		d, err := p.awaitIdle(ctx, api)
		if err != nil {
			return err
		}
		if u.request.Manifest == "" {
			target, err := rollbackTarget(ctx, api, p.deployment)
			if err != nil {
				return withHint(err, "\"gateway describe %s\" lists its manifests, and --to takes any of them.", d.Name)
			}
			u.request.Manifest = target.Manifest
		}
		u.request.Fingerprint = d.Fingerprint
		u.request.Note = annotate(ctx, u.request.Note, "")
		if err := p.announceRollback(ctx, api, u.request.Manifest); err != nil {
			return err
		}
		if only.onlyPlans() {
			_, err := p.showPlan(ctx, api, model.PlanRequest{Request: u.request}, only)
			return err
		}
		return u.run(ctx, api)
	})
}

// announceRollback says which manifest a rollback goes to, and where that came from.
func (p *program) announceRollback(ctx context.Context, api *client, manifest string) error {
	m, err := api.manifest(ctx, p.deployment, manifest)
	if err != nil {
		return err
	}
	p.narration().print(line{plain.of("Rolling %s back to %s.", p.deployment, manifest)})
	p.narration().print(append(table("  ", provenanceFacts(m.Provenance)), nil)...)
	return nil
}

// rollbackTarget asks the server which manifest to go back to.
func rollbackTarget(ctx context.Context, api *client, name string) (*model.RollbackTarget, error) {
	return get[model.RollbackTarget](ctx, api, deploymentPath(name)+":rollbackTarget")
}

package deploy

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/note"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// RollbackCommand is gateway rollback.
func RollbackCommand(p *session.Session) *cobra.Command {
	u := update{Session: p}
	var only planning
	cmd := &cobra.Command{
		Use:     "rollback DEPLOYMENT",
		GroupID: session.GroupDeploy,
		Short:   "Go back to an earlier manifest",
		Long: `Take a deployment back to an earlier manifest, as apply would: show the plan, ask, and apply it.
After a failed update that is the last manifest that was applied whole; otherwise it is the one before that.`,
		Example: `  gateway rollback shop --project my-project

  # "gateway describe shop" lists the manifests
  gateway rollback shop --to manifest-1767225600000`,
	}
	p.TakesDeployment(cmd)
	cmd.Flags().StringVar(&u.request.Manifest, "to", "", "the `manifest` to go back to")
	u.addFlags(cmd)
	only.addFlags(cmd)
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) (err error) {
		if err := checkPlanning(p, cmd, only); err != nil {
			return err
		}
		if err := p.CanAsk(u.yes || only.onlyPlans()); err != nil {
			return err
		}
		// A rollback that is still running may end while we wait, and this one must not then turn round.
		if u.request.Manifest == "" {
			if target, err := rollbackTarget(ctx, api, p.Deployment); err == nil && target.Resumes {
				u.request.Manifest = target.Manifest
			}
		}
		d, err := awaitIdle(ctx, p, api)
		if err != nil {
			return err
		}
		if u.request.Manifest == "" {
			target, err := rollbackTarget(ctx, api, p.Deployment)
			if err != nil {
				return client.WithHint(err, "\"gateway describe %s\" lists its manifests, and --to takes any of them.", d.Name)
			}
			u.request.Manifest = target.Manifest
		}
		u.request.Fingerprint = d.Fingerprint
		u.request.Note = note.Annotate(ctx, u.request.Note, "")
		if err := announceRollback(ctx, p, api, u.request.Manifest); err != nil {
			return err
		}
		if only.onlyPlans() {
			_, err := showPlan(ctx, p, api, model.PlanRequest{Request: u.request}, only)
			return err
		}
		return u.run(ctx, api)
	})
}

// announceRollback says which manifest a rollback goes to, and where that came from.
func announceRollback(ctx context.Context, p *session.Session, api *client.Client, manifest string) error {
	m, err := api.Manifest(ctx, p.Deployment, manifest)
	if err != nil {
		return err
	}
	p.Narration().Print(tty.Line{tty.Plain.Textf("Rolling %s back to %s.", p.Deployment, manifest)})
	p.Narration().Print(append(tty.Table("  ", render.ProvenanceFacts(m.Provenance)), nil)...)
	return nil
}

// rollbackTarget asks the server which manifest to go back to.
func rollbackTarget(ctx context.Context, api *client.Client, name string) (*model.RollbackTarget, error) {
	return client.Get[model.RollbackTarget](ctx, api, client.DeploymentPath(name)+":rollbackTarget")
}

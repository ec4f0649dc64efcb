package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) driftCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "drift DEPLOYMENT",
		GroupID: groupDeploy,
		Short:   "Show what was changed outside a deployment",
		Long:    "Show what was changed or deleted outside the gateway since the last update, and exit with 2 if anything was.",
		Example: `  gateway drift shop --project my-project`,
	}
	p.takesDeployment(cmd)
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) error {
		drift, err := get[model.Plan](ctx, api, deploymentPath(p.deployment)+":drift")
		if err != nil {
			return err
		}
		p.warnOf(drift.Warnings)
		if len(drift.Changes) == 0 {
			return p.answer(drift, []line{{{green, "No drift."}}})
		}
		summary := line{{bold, "Drift: "}, plain.of("%s changed outside. To undo that, apply with --fix-drift.", count(len(drift.Changes), "resource"))}
		if err := p.answer(drift, append(driftLines(drift.Changes), summary)); err != nil {
			return err
		}
		return errChanges
	})
}

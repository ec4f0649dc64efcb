package deploy

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/cli/note"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// PlanCommand is gateway plan.
func PlanCommand(p *session.Session) *cobra.Command {
	var (
		configs  configfile.Set
		request  model.Request
		only     = planning{dryRun: true}
		exitCode bool
	)
	cmd := &cobra.Command{
		Use:     "plan CONFIG... [--deployment NAME]",
		GroupID: session.GroupDeploy,
		Short:   "Show what applying a config would change",
		Long:    "Show what applying a config or template would change, field by field. Nothing is written, and only --save stores it.",
		Example: `  gateway plan config.yaml --deployment shop --project my-project

  # Every config in a folder, each with a name of its own
  gateway plan estate/

  # In CI: exit with 2 if there are changes
  gateway plan config.yaml --deployment shop --server https://gateway.example.com --exit-code

  # On a pull request: save it for approval
  gateway plan config.yaml --deployment shop --save -m "Raise the limit" --output markdown`,
	}
	configfile.TakesConfigs(p, cmd, &configs)
	policyFlags(cmd, &request.Policy)
	only.addSaveFlags(cmd)
	note.MessageFlag(cmd, &request.Note)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 2 if there are changes")
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, args []string) (err error) {
		if err := checkPlanning(p, cmd, only); err != nil {
			return err
		}
		if configs.Several {
			changes, err := planAll(ctx, p, api, &configs, request, only)
			if err != nil || !exitCode || !changes {
				return err
			}
			return session.ErrChanges
		}
		request = configs.Configs[0].Request(request)
		if only.save {
			request.Note = note.Annotate(ctx, request.Note, args[0])
		}
		plan, err := showPlan(ctx, p, api, model.PlanRequest{Request: request}, only)
		if err != nil || !exitCode || len(plan.Changes) == 0 {
			return err
		}
		return session.ErrChanges
	})
}

// refusals is the error of a plan that cannot be applied as it stands.
func refusals(plan *model.Plan) error {
	if faults := plan.Refusals(); faults != nil {
		return faults
	}
	return nil
}

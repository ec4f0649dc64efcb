package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) planCommand() *cobra.Command {
	var (
		configs  configSet
		request  model.Request
		only     = planning{dryRun: true}
		exitCode bool
	)
	cmd := &cobra.Command{
		Use:     "plan CONFIG... [--deployment NAME]",
		GroupID: groupDeploy,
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
	p.takesConfigs(cmd, &configs)
	policyFlags(cmd, &request.Policy)
	only.addSaveFlags(cmd)
	messageFlag(cmd, &request.Note)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 2 if there are changes")
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) (err error) {
		if err := p.checkPlanning(cmd, only); err != nil {
			return err
		}
		if configs.several {
			changes, err := p.planAll(ctx, api, &configs, request, only)
			if err != nil || !exitCode || !changes {
				return err
			}
			return errChanges
		}
		request = configs.members[0].request(request)
		if only.save {
			request.Note = annotate(ctx, request.Note, args[0])
		}
		plan, err := p.showPlan(ctx, api, model.PlanRequest{Request: request}, only)
		if err != nil || !exitCode || len(plan.Changes) == 0 {
			return err
		}
		return errChanges
	})
}

func policyFlags(cmd *cobra.Command, policy *model.Policy) {
	choiceFlag(cmd, &policy.Create, "create-policy", "", "`policy` for new resources",
		model.CreateOrAcquire, model.AcquireOnly, model.CreateOnly)
	deletePolicyFlag(cmd, &policy.Delete)
	cmd.Flags().BoolVar(&policy.FixDrift, "fix-drift", false, "put back the config's values where they were changed outside")
	selectionFlags(cmd, &policy.Selection)
}

func deletePolicyFlag(cmd *cobra.Command, policy *model.DeletePolicy) {
	choiceFlag(cmd, policy, "delete-policy", "", "`policy` for resources that leave", model.DeleteResources, model.AbandonResources)
}

// warningsBeside leaves out the warnings that repeat what a plan's diff shows.
func warningsBeside(plan *model.Plan) (warnings []model.Warning) {
	for _, warning := range plan.Warnings {
		if warning.Code != model.WarnDrift {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// refusals is the error of a plan that cannot be applied as it stands.
func refusals(plan *model.Plan) error {
	if faults := plan.Refusals(); faults != nil {
		return faults
	}
	return nil
}

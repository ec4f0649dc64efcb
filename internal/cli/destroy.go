package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) destroyCommand() *cobra.Command {
	var (
		policy model.DeletePolicy
		yes    bool
	)
	cmd := &cobra.Command{
		Use:     "destroy DEPLOYMENT",
		GroupID: groupDeploy,
		Short:   "Delete a deployment and its resources",
		Long:    "Show what deleting a deployment would remove, ask, and delete it. Resources that hold data go too.",
		Example: `  gateway destroy shop --project my-project

  # Forget the deployment, and keep its resources
  gateway destroy shop --delete-policy abandon`,
	}
	p.takesDeployment(cmd)
	yesFlag(cmd, &yes)
	deletePolicyFlag(cmd, &policy)
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) error {
		if err := p.canAsk(yes); err != nil {
			return err
		}
		return p.destroy(ctx, api, policy, yes)
	})
}

func (p *program) destroy(ctx context.Context, api *client, policy model.DeletePolicy, yes bool) error {
	d, err := api.deployment(ctx, p.deployment)
	if err != nil {
		return err
	}
	if !d.Operation.Done() {
		earlier, err := p.awaitEarlier(ctx, api, d.Operation)
		if err != nil {
			return err
		}
		if earlier.Type == model.OpDelete && len(earlier.Errors) == 0 {
			return p.conclude(ctx, api, earlier, nil)
		}
		return p.destroy(ctx, api, policy, yes)
	}
	var shown []model.Warning
	query := url.Values{"deletePolicy": {string(policy)}}
	if !yes {
		query.Set("fingerprint", d.Fingerprint) // consent is for the deployment as it was shown
		if shown, err = p.reviewDeletion(ctx, api, d, policy); err != nil {
			return err
		}
	}
	op, err := api.start(ctx, http.MethodDelete, deploymentPath(d.Name)+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	ended, err := p.follow(ctx, api, op, newProgress(p.narration(), yes))
	if err != nil {
		return err
	}
	return p.conclude(ctx, api, ended, shown)
}

// reviewDeletion shows the plan and asks. It returns the warnings that it showed.
func (p *program) reviewDeletion(ctx context.Context, api *client, d *model.Deployment, policy model.DeletePolicy) ([]model.Warning, error) {
	plan, err := call[model.Plan](ctx, api, http.MethodPost, deploymentPath(d.Name)+":planDelete", model.Policy{Delete: policy})
	if err != nil {
		return nil, err
	}
	p.warnOf(plan.Warnings)
	if len(plan.Changes) > 0 {
		p.narration().print(append(planLines(plan), nil)...)
	}
	return plan.Warnings, p.confirm(ctx, fmt.Sprintf("Destroy %s in project %s?", d.Name, api.project))
}

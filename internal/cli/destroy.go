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
		configs configSet
		request model.Request
		only    planning
		yes     bool
	)
	cmd := &cobra.Command{
		Use:     "destroy DEPLOYMENT|CONFIG...",
		GroupID: groupDeploy,
		Short:   "Delete a deployment and its resources",
		Long:    "Show what deleting a deployment would remove, ask, and delete it. Resources that hold data go too.",
		Example: `  gateway destroy shop --project my-project

  # The deployments of a folder's configs, consumers first
  gateway destroy estate/

  # Forget the deployment, and keep its resources
  gateway destroy shop --delete-policy abandon`,
	}
	p.takesDeploymentOrConfigs(cmd, &configs)
	yesFlag(cmd, &yes)
	deletePolicyFlag(cmd, &request.Delete)
	only.addFlags(cmd)
	messageFlag(cmd, &request.Note)
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) error {
		if err := p.checkPlanning(cmd, only); err != nil {
			return err
		}
		request.Note = annotate(ctx, request.Note, "")
		if configs.several {
			return p.destroyAll(ctx, api, &configs, request, only, yes)
		}
		if only.onlyPlans() {
			_, err := p.showPlan(ctx, api, model.PlanRequest{Request: request, Destroy: true}, only)
			return err
		}
		if err := p.canAsk(yes); err != nil {
			return err
		}
		return p.destroy(ctx, api, request, yes)
	})
}

func (p *program) destroy(ctx context.Context, api *client, request model.Request, yes bool) error {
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
		return p.destroy(ctx, api, request, yes)
	}
	if yes {
		query := url.Values{"deletePolicy": {string(request.Delete)}, "message": {request.Message}, "commit": {request.Commit}, "link": {request.Link}}
		op, err := api.start(ctx, http.MethodDelete, deploymentPath(d.Name)+"?"+query.Encode(), nil)
		if err != nil {
			return err
		}
		return p.seeThrough(ctx, api, op, nil)
	}
	saved, err := p.review(ctx, api, model.PlanRequest{Request: request, Destroy: true}, func(*model.Plan) string {
		return fmt.Sprintf("Destroy %s in project %s?", d.Name, api.project)
	})
	if err != nil {
		return err
	}
	return p.carryOut(ctx, api, model.Request{Plan: saved.ID}, &saved.Plan)
}

package deploy

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/cli/note"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// DestroyCommand is gateway destroy.
func DestroyCommand(p *session.Session) *cobra.Command {
	var (
		configs configfile.Set
		request model.Request
		only    planning
		yes     bool
	)
	cmd := &cobra.Command{
		Use:     "destroy DEPLOYMENT|CONFIG...",
		GroupID: session.GroupDeploy,
		Short:   "Delete a deployment and its resources",
		Long:    "Show what deleting a deployment would remove, ask, and delete it. Resources that hold data go too.",
		Example: `  gateway destroy shop --project my-project

  # The deployments of a folder's configs, consumers first
  gateway destroy estate/

  # Forget the deployment, and keep its resources
  gateway destroy shop --delete-policy abandon`,
	}
	configfile.TakesDeploymentOrConfigs(p, cmd, &configs)
	session.YesFlag(cmd, &yes)
	deletePolicyFlag(cmd, &request.Delete)
	only.addFlags(cmd)
	note.MessageFlag(cmd, &request.Note)
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) error {
		if err := checkPlanning(p, cmd, only); err != nil {
			return err
		}
		request.Note = note.Annotate(ctx, request.Note, "")
		if configs.Several {
			return destroyAll(ctx, p, api, &configs, request, only, yes)
		}
		if only.onlyPlans() {
			_, err := showPlan(ctx, p, api, model.PlanRequest{Request: request, Destroy: true}, only)
			return err
		}
		if err := p.CanAsk(yes); err != nil {
			return err
		}
		return destroy(ctx, p, api, request, yes)
	})
}

func destroy(ctx context.Context, p *session.Session, api *client.Client, request model.Request, yes bool) error {
	d, err := api.Deployment(ctx, p.Deployment)
	if err != nil {
		return err
	}
	if !d.Operation.Done() {
		earlier, err := awaitEarlier(ctx, p, api, d.Operation)
		if err != nil {
			return err
		}
		if earlier.Type == model.OpDelete && len(earlier.Errors) == 0 {
			return conclude(ctx, p, api, earlier, nil)
		}
		return destroy(ctx, p, api, request, yes)
	}
	if yes {
		query := url.Values{"deletePolicy": {string(request.Delete)}, "message": {request.Message}, "commit": {request.Commit}, "link": {request.Link}}
		op, err := api.Start(ctx, http.MethodDelete, client.DeploymentPath(d.Name)+"?"+query.Encode(), nil)
		if err != nil {
			return err
		}
		return seeThrough(ctx, p, api, op, nil)
	}
	saved, err := review(ctx, p, api, model.PlanRequest{Request: request, Destroy: true}, func(*model.Plan) string {
		return fmt.Sprintf("Destroy %s in project %s?", d.Name, api.Project)
	})
	if err != nil {
		return err
	}
	return carryOut(ctx, p, api, model.Request{Plan: saved.ID}, &saved.Plan)
}

package cli

import (
	"context"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) applyCommand() *cobra.Command {
	var (
		config configArgument
		u      = update{program: p}
	)
	cmd := &cobra.Command{
		Use:     "apply CONFIG --deployment NAME",
		GroupID: groupDeploy,
		Short:   "Create or update a deployment",
		Long: `Create or update a deployment from a config or template: show the plan, ask, and apply exactly that plan.
Ctrl-C stops cleanly, and the same command carries on from there.`,
		Example: `  gateway apply config.yaml --deployment shop --project my-project
  gateway apply service.jinja --deployment web --properties image:gcr.io/my-project/web:2

  # In CI
  gateway apply config.yaml --deployment shop --server https://gateway.example.com --yes`,
	}
	p.needsDeployment(cmd)
	config.addTo(cmd)
	u.addFlags(cmd)
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) (err error) {
		if u.request.Source, err = config.load(args[0]); err != nil {
			return err
		}
		if err := p.canAsk(u.yes); err != nil {
			return err
		}
		_, err = p.awaitIdle(ctx, api)
		if u.isNew = isNotFound(err); err != nil && !u.isNew {
			return err
		}
		return u.run(ctx, api)
	})
}

// update takes a deployment to a config or to an earlier manifest.
type update struct {
	*program
	request            model.Request
	yes, allowDataLoss bool
	// isNew is set if there was no such deployment when the command began.
	isNew bool
}

func (u *update) addFlags(cmd *cobra.Command) {
	yesFlag(cmd, &u.yes)
	cmd.Flags().BoolVar(&u.allowDataLoss, "allow-data-loss", false, "with --yes, allow deleting or recreating resources that hold data")
	policyFlags(cmd, &u.request.Policy)
}

func (u *update) start(ctx context.Context, api *client, request model.Request) (*model.Operation, error) {
	op, err := api.start(ctx, http.MethodPost, deploymentPath(u.deployment)+":apply", request)
	if hasStatus(err, http.StatusPreconditionFailed) {
		err = overtaken(u.deployment)
	}
	return op, err
}

func (u *update) run(ctx context.Context, api *client) error {
	// One operation reads each resource once, which saves quota; only a preview can allow data loss.
	request, direct := u.request, u.yes && !u.allowDataLoss
	var shown []model.Warning
	sending := ctx
	if !direct {
		plan, fingerprint, err := u.review(ctx, api)
		if err != nil {
			return err
		}
		request, shown = model.Request{Fingerprint: fingerprint}, plan.Warnings
		sending = context.WithoutCancel(ctx) // or an interrupt just now would leave the preview behind
	}
	op, err := u.start(sending, api, request)
	if err != nil {
		return err
	}
	ended, err := u.follow(ctx, api, op, newProgress(u.narration(), direct))
	if err != nil {
		return err
	}
	return u.conclude(context.WithoutCancel(ctx), api, ended, shown)
}

// review makes a preview, shows it and asks. It returns the fingerprint under which that preview applies.
// If it fails, the preview is gone.
func (u *update) review(ctx context.Context, api *client) (*model.Plan, string, error) {
	request := u.request
	request.Preview = true
	op, err := u.start(ctx, api, request)
	if err != nil {
		return nil, "", err
	}
	ended, err := u.follow(ctx, api, op, newProgress(u.narration(), false))
	if err != nil {
		return nil, "", err
	}
	lasting := context.WithoutCancel(ctx)
	// The deployment is read before the plan, so a plan that replaces ours makes this fingerprint stale.
	d, err := api.deployment(lasting, u.deployment)
	if err != nil {
		return nil, "", err
	}
	if d.Operation.Name != op.Name {
		return nil, "", overtaken(d.Name)
	}
	plan, err := u.approve(ctx, api, ended)
	if err != nil {
		if failure := u.withdraw(lasting, api, d.Fingerprint); failure != nil {
			u.warn("the preview could not be cancelled: " + failure.Error())
		}
	}
	return plan, d.Fingerprint, err
}

func (u *update) approve(ctx context.Context, api *client, preview *operation) (*model.Plan, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(preview.Errors) > 0 {
		return nil, preview.Errors
	}
	plan, err := get[model.Plan](ctx, api, deploymentPath(u.deployment)+":plan")
	if err != nil {
		return nil, err
	}
	u.warnOf(warningsBeside(plan))
	if len(plan.Changes)+len(plan.Drift) > 0 {
		u.narration().print(append(planLines(plan), nil)...)
	}
	// A plan with no changes is applied unasked: it writes to no API, and may bring new outputs.
	if err := refusals(plan); err != nil || u.yes || len(plan.Changes) == 0 {
		return plan, err
	}
	return plan, u.confirm(ctx, fmt.Sprintf("Apply this to %s in project %s?", u.deployment, api.project))
}

// withdraw cancels the preview, and removes a deployment that was made only to hold it.
func (u *update) withdraw(ctx context.Context, api *client, fingerprint string) error {
	path := deploymentPath(u.deployment)
	if _, err := api.start(ctx, http.MethodPost, path+":cancelPreview", guarded{fingerprint}); err != nil || !u.isNew {
		return err
	}
	if resources, err := api.resources(ctx, u.deployment); err != nil || len(resources) > 0 {
		return err
	}
	op, err := api.start(ctx, http.MethodDelete, path+"?deletePolicy="+string(model.AbandonResources), nil)
	if err == nil {
		_, err = watch(ctx, api, op, newProgress(u.narration(), false))
	}
	return err
}

func overtaken(name string) error {
	return withHint(fmt.Errorf("someone changed deployment %s meanwhile, so the plan no longer holds", name), "Run the command again.")
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) applyCommand() *cobra.Command {
	var (
		configs configSet
		planID  string
		u       = update{program: p}
	)
	cmd := &cobra.Command{
		Use:     "apply CONFIG... [--deployment NAME]",
		GroupID: groupDeploy,
		Short:   "Create or update a deployment",
		Long: `Create or update a deployment from a config or template: show the plan, ask, and apply exactly that plan.
Ctrl-C stops cleanly, and the same command carries on from there.`,
		Example: `  gateway apply config.yaml --deployment shop --project my-project
  gateway apply service.jinja --deployment web --properties image:gcr.io/my-project/web:2

  # Every config in a folder, in the order of their $(out.…)
  gateway apply estate/

  # In CI
  gateway apply config.yaml --deployment shop --server https://gateway.example.com --yes

  # A plan that was saved, and perhaps approved
  gateway apply --plan plan-k3vq7m2xw5hd4rtb --deployment shop`,
	}
	p.takesConfigs(cmd, &configs)
	u.addFlags(cmd)
	takesSavedPlan(cmd, &planID)
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) error {
		if cmd.Flags().Changed("plan") {
			return p.applySaved(ctx, api, planID, u.request.Note)
		}
		if configs.several {
			return u.applyAll(ctx, api, &configs)
		}
		if err := p.canAsk(u.yes); err != nil {
			return err
		}
		return u.apply(ctx, api, configs.members[0])
	})
}

// update takes a deployment to a config or to an earlier manifest.
type update struct {
	*program
	request            model.Request
	yes, allowDataLoss bool
}

func (u *update) addFlags(cmd *cobra.Command) {
	yesFlag(cmd, &u.yes)
	cmd.Flags().BoolVar(&u.allowDataLoss, "allow-data-loss", false, "with --yes, allow deleting or recreating resources that hold data")
	policyFlags(cmd, &u.request.Policy)
	messageFlag(cmd, &u.request.Note)
}

func (u *update) apply(ctx context.Context, api *client, config *member) error {
	u.request = config.request(u.request)
	u.request.Note = annotate(ctx, u.request.Note, config.path)
	if _, err := u.awaitIdle(ctx, api); err != nil && !isNotFound(err) {
		return err
	}
	return u.run(ctx, api)
}

func (u *update) run(ctx context.Context, api *client) error {
	// One operation reads each resource once, which saves quota; only a saved plan can allow data loss.
	if u.yes && !u.allowDataLoss {
		return u.carryOut(ctx, api, u.request, nil)
	}
	saved, err := u.review(ctx, api, model.PlanRequest{Request: u.request}, func(plan *model.Plan) string {
		// A plan with no changes is applied unasked: it writes to no API, and may bring new outputs.
		if u.yes || len(plan.Changes) == 0 {
			return ""
		}
		return fmt.Sprintf("Apply this to %s in project %s?", u.deployment, api.project)
	})
	if err != nil {
		return err
	}
	return u.carryOut(ctx, api, model.Request{Plan: saved.ID}, &saved.Plan)
}

// carryOut sends a request and reports on its operation. Shown is the plan that the user has just seen, if any.
func (p *program) carryOut(ctx context.Context, api *client, request model.Request, shown *model.Plan) error {
	op, err := api.start(ctx, http.MethodPost, deploymentPath(p.deployment)+":apply", request)
	if err != nil {
		return err
	}
	return p.seeThrough(ctx, api, op, shown)
}

func (p *program) seeThrough(ctx context.Context, api *client, op *model.Operation, shown *model.Plan) error {
	ended, err := p.follow(ctx, api, op, newProgress(p.narration(), shown == nil))
	if err != nil {
		return err
	}
	return p.conclude(context.WithoutCancel(ctx), api, ended, cmp.Or(shown, &model.Plan{}).Warnings)
}

// applySaved runs a plan that was reviewed earlier, and so asks nothing.
func (p *program) applySaved(ctx context.Context, api *client, id string, note model.Note) error {
	if id == "" {
		return errNoPlanID
	}
	d, err := api.deployment(ctx, p.deployment)
	switch {
	case isNotFound(err):
	case err != nil:
		return err
	case !d.Operation.Done() && d.Operation.Provenance.Plan == id && d.Operation.Type != model.OpPreview:
		return p.seeThrough(ctx, api, d.Operation, nil) // a job that is run again takes up its operation
	}
	if _, err := p.awaitIdle(ctx, api); err != nil && !isNotFound(err) {
		return err
	}
	return p.carryOut(ctx, api, model.Request{Plan: id, Note: annotate(ctx, note, "")}, nil)
}

// takesSavedPlan adds --plan, which stands in for the config and for every flag that the command has so far,
// but for those that choose nothing about the plan.
func takesSavedPlan(cmd *cobra.Command, id *string) {
	var choices []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"deployment", "yes", "message", "allow-data-loss"}, flag.Name) {
			choices = append(choices, flag.Name)
		}
	})
	cmd.Flags().StringVar(id, "plan", "", "run exactly the saved plan with this `id`")
	withConfig := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case !cmd.Flags().Changed("plan"):
			return withConfig(cmd, args)
		case len(args) > 0 || slices.ContainsFunc(choices, cmd.Flags().Changed):
			return misuse(cmd, errors.New("a saved plan runs exactly as it was saved, so --plan takes no config and no choice of policy or resources"))
		}
		return nil
	}
}

// Package deploy has the commands that plan and change deployments.
package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/configfile"
	"github.com/dm-gateway/gateway/internal/cli/note"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// ApplyCommand is gateway apply.
func ApplyCommand(p *session.Session) *cobra.Command {
	var (
		configs configfile.Set
		planID  string
		u       = update{Session: p}
	)
	cmd := &cobra.Command{
		Use:     "apply CONFIG... [--deployment NAME]",
		GroupID: session.GroupDeploy,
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
	configfile.TakesConfigs(p, cmd, &configs)
	u.addFlags(cmd)
	takesSavedPlan(cmd, &planID)
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) error {
		if cmd.Flags().Changed("plan") {
			return applySaved(ctx, p, api, planID, u.request.Note)
		}
		if configs.Several {
			return u.applyAll(ctx, api, &configs)
		}
		if err := p.CanAsk(u.yes); err != nil {
			return err
		}
		return u.apply(ctx, api, configs.Configs[0])
	})
}

// update takes a deployment to a config or to an earlier manifest.
type update struct {
	*session.Session
	request            model.Request
	yes, allowDataLoss bool
}

func (u *update) addFlags(cmd *cobra.Command) {
	session.YesFlag(cmd, &u.yes)
	cmd.Flags().BoolVar(&u.allowDataLoss, "allow-data-loss", false, "with --yes, allow deleting or recreating resources that hold data")
	policyFlags(cmd, &u.request.Policy)
	note.MessageFlag(cmd, &u.request.Note)
}

func (u *update) apply(ctx context.Context, api *client.Client, config *configfile.Config) error {
	u.request = config.Request(u.request)
	u.request.Note = note.Annotate(ctx, u.request.Note, config.Path)
	if err := awaitIdleOrAbsent(ctx, u.Session, api); err != nil {
		return err
	}
	return u.run(ctx, api)
}

func (u *update) run(ctx context.Context, api *client.Client) error {
	// One operation reads each resource once, which saves quota; only a saved plan can allow data loss.
	if u.yes && !u.allowDataLoss {
		return carryOut(ctx, u.Session, api, u.request, nil)
	}
	saved, err := review(ctx, u.Session, api, model.PlanRequest{Request: u.request}, func(plan *model.Plan) string {
		// A plan with no changes is applied unasked: it writes to no API, and may bring new outputs.
		if u.yes || len(plan.Changes) == 0 {
			return ""
		}
		return fmt.Sprintf("Apply this to %s in project %s?", u.Deployment, api.Project)
	})
	if err != nil {
		return err
	}
	return carryOut(ctx, u.Session, api, model.Request{Plan: saved.ID}, &saved.Plan)
}

// carryOut sends a request and reports on its operation. Shown is the plan that the user has just seen, if any.
func carryOut(ctx context.Context, p *session.Session, api *client.Client, request model.Request, shown *model.Plan) error {
	op, err := api.Start(ctx, http.MethodPost, client.DeploymentPath(p.Deployment)+":apply", request)
	if err != nil {
		return err
	}
	return seeThrough(ctx, p, api, op, shown)
}

func seeThrough(ctx context.Context, p *session.Session, api *client.Client, op *model.Operation, shown *model.Plan) error {
	ended, err := follow(ctx, p, api, op, render.NewProgress(p.Narration(), shown == nil))
	if err != nil {
		return err
	}
	return conclude(context.WithoutCancel(ctx), p, api, ended, cmp.Or(shown, &model.Plan{}).Warnings)
}

// applySaved runs a plan that was reviewed earlier, and so asks nothing.
func applySaved(ctx context.Context, p *session.Session, api *client.Client, id string, given model.Note) error {
	if id == "" {
		return errNoPlanID
	}
	d, err := api.Deployment(ctx, p.Deployment)
	switch {
	case client.IsNotFound(err):
	case err != nil:
		return err
	case !d.Operation.Done() && d.Operation.Provenance.Plan == id && d.Operation.Type != model.OpPreview:
		return seeThrough(ctx, p, api, d.Operation, nil) // a job that is run again takes up its operation
	}
	if err := awaitIdleOrAbsent(ctx, p, api); err != nil {
		return err
	}
	return carryOut(ctx, p, api, model.Request{Plan: id, Note: note.Annotate(ctx, given, "")}, nil)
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
			return session.Misuse(cmd, errors.New("a saved plan runs exactly as it was saved, so --plan takes no config and no choice of policy or resources"))
		}
		return nil
	}
}

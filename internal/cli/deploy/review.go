package deploy

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

var errNoPlanID = errors.New("give the plan's id")

// planning holds the flags with which a command stops at its plan.
type planning struct {
	save, dryRun bool
	expiresIn    string
	// assume is what the command's other deployments will have done. A plan that is saved assumes nothing.
	assume model.Assumptions
}

func (f *planning) addSaveFlags(cmd *cobra.Command) {
	cmd.Annotations = map[string]string{session.PrintsPlans: ""}
	cmd.Flags().BoolVar(&f.save, "save", false, "save the plan, to be approved and applied later, and change nothing else")
	cmd.Flags().StringVar(&f.expiresIn, "expires-in", "", "with --save, the `time` for which the plan can be applied (default 168h)")
}

func (f *planning) addFlags(cmd *cobra.Command) {
	f.addSaveFlags(cmd)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show the plan")
	cmd.MarkFlagsMutuallyExclusive("save", "dry-run")
}

func (f *planning) onlyPlans() bool { return f.save || f.dryRun }

// checkPlanning refuses flags that would otherwise be passed over.
func checkPlanning(p *session.Session, cmd *cobra.Command, f planning) error {
	switch {
	case f.expiresIn != "" && !f.save:
		return session.Misuse(cmd, errors.New("--expires-in goes with --save"))
	case p.WantsMarkdown() && !f.onlyPlans():
		return session.Misuse(cmd, errors.New("--output markdown shows a plan, so it goes with --save or --dry-run"))
	}
	return nil
}

type assuming struct {
	Assume model.Assumptions `json:"assume,omitzero"`
}

// showPlan makes a plan, saves it if the flags say so, and prints it. It fails if the plan cannot be applied.
func showPlan(ctx context.Context, p *session.Session, api *client.Client, request model.PlanRequest, f planning) (plan *model.Plan, err error) {
	var saved *model.SavedPlan
	switch path := client.DeploymentPath(p.Deployment); {
	case f.save:
		if err := awaitIdleOrAbsent(ctx, p, api); err != nil {
			return nil, err
		}
		request.ExpiresIn = f.expiresIn
		if saved, err = api.SavePlan(ctx, p.Deployment, request); err == nil {
			plan = &saved.Plan
		}
	case request.Destroy:
		plan, err = client.Call[model.Plan](ctx, api, http.MethodPost, path+":planDelete", struct {
			model.Policy
			assuming
		}{request.Policy, assuming{f.assume}})
	default:
		plan, err = client.Call[model.Plan](ctx, api, http.MethodPost, path+":plan", struct {
			model.Request
			assuming
		}{request.Request, assuming{f.assume}})
	}
	if err != nil {
		return nil, err
	}
	if err := printPlan(p, api, plan, saved); err != nil {
		return nil, err
	}
	return plan, refusals(plan)
}

// printPlan gives a plan as the command's result. Saved is nil unless the plan is.
func printPlan(p *session.Session, api *client.Client, plan *model.Plan, saved *model.SavedPlan) error {
	p.WarnOf(render.WarningsBeside(plan))
	switch {
	case p.WantsMarkdown():
		p.Answered = true
		p.Stdout.Write(render.PlanMarkdown(api.Project, p.Deployment, plan, saved))
		return nil
	case saved != nil:
		return p.Answer(saved, slices.Concat(render.PlanLines(plan), []tty.Line{nil}, render.SavedFacts(saved)))
	}
	return p.Answer(plan, render.PlanLines(plan))
}

// review saves a plan, shows it, and asks the question that ask returns for it, if any. If it fails, the plan is gone.
func review(ctx context.Context, p *session.Session, api *client.Client, request model.PlanRequest, ask func(*model.Plan) string) (*model.SavedPlan, error) {
	saved, err := api.SavePlan(ctx, p.Deployment, request)
	if err != nil {
		return nil, err
	}
	p.WarnOf(render.WarningsBeside(&saved.Plan))
	if len(saved.Changes)+len(saved.Drift) > 0 {
		p.Narration().Print(append(render.PlanLines(&saved.Plan), nil)...)
	}
	err = refusals(&saved.Plan)
	if question := ask(&saved.Plan); err == nil && question != "" {
		err = p.Confirm(ctx, question)
	}
	if err != nil {
		if failure := api.DiscardPlan(context.WithoutCancel(ctx), p.Deployment, saved.ID); failure != nil {
			p.Warn("the plan could not be discarded: " + failure.Error())
		}
	}
	return saved, err
}

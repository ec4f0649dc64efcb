package cli

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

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
	cmd.Annotations = map[string]string{printsPlans: ""}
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
func (p *program) checkPlanning(cmd *cobra.Command, f planning) error {
	switch {
	case f.expiresIn != "" && !f.save:
		return misuse(cmd, errors.New("--expires-in goes with --save"))
	case p.wantsMarkdown() && !f.onlyPlans():
		return misuse(cmd, errors.New("--output markdown shows a plan, so it goes with --save or --dry-run"))
	}
	return nil
}

type assuming struct {
	Assume model.Assumptions `json:"assume,omitzero"`
}

// showPlan makes a plan, saves it if the flags say so, and prints it. It fails if the plan cannot be applied.
func (p *program) showPlan(ctx context.Context, api *client, request model.PlanRequest, f planning) (plan *model.Plan, err error) {
	var saved *model.SavedPlan
	switch path := deploymentPath(p.deployment); {
	case f.save:
		if _, err := p.awaitIdle(ctx, api); err != nil && !isNotFound(err) {
			return nil, err
		}
		request.ExpiresIn = f.expiresIn
		if saved, err = api.savePlan(ctx, p.deployment, request); err == nil {
			plan = &saved.Plan
		}
	case request.Destroy:
		plan, err = call[model.Plan](ctx, api, http.MethodPost, path+":planDelete", struct {
			model.Policy
			assuming
		}{request.Policy, assuming{f.assume}})
	default:
		plan, err = call[model.Plan](ctx, api, http.MethodPost, path+":plan", struct {
			model.Request
			assuming
		}{request.Request, assuming{f.assume}})
	}
	if err != nil {
		return nil, err
	}
	if err := p.printPlan(api, plan, saved); err != nil {
		return nil, err
	}
	return plan, refusals(plan)
}

// printPlan gives a plan as the command's result. Saved is nil unless the plan is.
func (p *program) printPlan(api *client, plan *model.Plan, saved *model.SavedPlan) error {
	p.warnOf(warningsBeside(plan))
	switch {
	case p.wantsMarkdown():
		p.answered = true
		p.stdout.write(planMarkdown(api.project, p.deployment, plan, saved))
		return nil
	case saved != nil:
		return p.answer(saved, slices.Concat(planLines(plan), []line{nil}, savedFacts(saved)))
	}
	return p.answer(plan, planLines(plan))
}

// review saves a plan, shows it, and asks the question that ask returns for it, if any. If it fails, the plan is gone.
func (p *program) review(ctx context.Context, api *client, request model.PlanRequest, ask func(*model.Plan) string) (*model.SavedPlan, error) {
	saved, err := api.savePlan(ctx, p.deployment, request)
	if err != nil {
		return nil, err
	}
	p.warnOf(warningsBeside(&saved.Plan))
	if len(saved.Changes)+len(saved.Drift) > 0 {
		p.narration().print(append(planLines(&saved.Plan), nil)...)
	}
	err = refusals(&saved.Plan)
	if question := ask(&saved.Plan); err == nil && question != "" {
		err = p.confirm(ctx, question)
	}
	if err != nil {
		if failure := api.discardPlan(context.WithoutCancel(ctx), p.deployment, saved.ID); failure != nil {
			p.warn("the plan could not be discarded: " + failure.Error())
		}
	}
	return saved, err
}

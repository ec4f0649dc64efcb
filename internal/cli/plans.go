package cli

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func plansPath(deployment string) string { return deploymentPath(deployment) + "/plans" }

func planPath(deployment, id string) string { return plansPath(deployment) + "/" + url.PathEscape(id) }

func (p *program) plansCommand() *cobra.Command {
	var discard bool
	cmd := &cobra.Command{
		Use:               "plans DEPLOYMENT [ID]",
		GroupID:           groupInspect,
		Short:             "List a deployment's saved plans, or show one",
		Args:              arguments(1, 2),
		ValidArgsFunction: p.completeDeployment,
		Annotations:       map[string]string{printsPlans: ""},
		Example: `  gateway plans shop --project my-project
  gateway plans shop plan-k3vq7m2xw5hd4rtb --output markdown`,
	}
	cmd.Flags().BoolVar(&discard, "discard", false, "remove the plan")
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) error {
		p.deployment = args[0]
		switch {
		case len(args) == 1 && (discard || p.wantsMarkdown()):
			return misuse(cmd, errNoPlanID)
		case len(args) == 1:
			return p.listPlans(ctx, api)
		case discard:
			if err := api.discardPlan(ctx, p.deployment, args[1]); err != nil {
				return err
			}
			return p.answer(struct{}{}, []line{{plain.of("Discarded %s.", args[1])}})
		}
		saved, err := get[model.SavedPlan](ctx, api, planPath(p.deployment, args[1]))
		if err != nil {
			return err
		}
		return p.printPlan(api, &saved.Plan, saved)
	})
}

func (p *program) listPlans(ctx context.Context, api *client) error {
	saved, err := all[model.SavedPlan](ctx, api, plansPath(p.deployment), "plans")
	if err != nil {
		return err
	}
	answer := map[string]any{"plans": saved}
	if len(saved) == 0 {
		return p.answer(answer, []line{{plain.of("Deployment %s has no saved plans.", p.deployment)}})
	}
	rows := []line{headings("ID", "KIND", "STATE", "AUTHOR", "SAVED", "MESSAGE")}
	for _, s := range saved {
		rows = append(rows, line{
			{bold, s.ID}, {plain, inWords(s.Kind)}, planState(&s), {plain, s.Author}, {faint, clockTime(s.Created)}, {plain, firstLine(s.Message)},
		})
	}
	return p.answer(answer, table("", rows))
}

func (p *program) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "approve ID --deployment NAME",
		GroupID: groupDeploy,
		Short:   "Approve someone else's saved plan",
		Args:    arguments(1, 1),
		Example: `  gateway approve plan-k3vq7m2xw5hd4rtb --deployment shop --server https://gateway.example.com`,
	}
	p.needsDeployment(cmd)
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) error {
		saved, err := call[model.SavedPlan](ctx, api, http.MethodPost, planPath(p.deployment, args[0])+":approve", nil)
		if err != nil {
			return err
		}
		return p.printPlan(api, &saved.Plan, saved)
	})
}

func (c *client) savePlan(ctx context.Context, deployment string, request model.PlanRequest) (*model.SavedPlan, error) {
	return call[model.SavedPlan](ctx, c, http.MethodPost, plansPath(deployment), request)
}

func (c *client) discardPlan(ctx context.Context, deployment, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, planPath(deployment, id), nil)
	return err
}

func inWords[T ~string](constant T) string {
	return strings.ToLower(strings.ReplaceAll(string(constant), "_", " "))
}

func planState(s *model.SavedPlan) span {
	switch s.State {
	case model.PlanReady:
		return span{green, inWords(s.State)}
	case model.PlanNeedsApproval:
		return yellow.of("%s (%d of %d)", inWords(s.State), len(s.Approvals), s.ApprovalsNeeded)
	}
	return span{faint, inWords(s.State)}
}

// choicesOf gives the flags with which a plan was made, but for the defaults.
func choicesOf(policy model.Policy) string {
	var flags []string
	add := func(name string, values ...string) {
		for _, value := range values {
			flags = append(flags, "--"+name+"="+value)
		}
	}
	if policy.Create != "" && policy.Create != model.CreateOrAcquire {
		add("create-policy", string(policy.Create))
	}
	if policy.Delete == model.AbandonResources {
		add("delete-policy", string(policy.Delete))
	}
	if policy.FixDrift {
		flags = append(flags, "--fix-drift")
	}
	add("target", policy.Targets...)
	add("exclude", policy.Excludes...)
	add("replace", policy.Replace...)
	return strings.Join(flags, " ")
}

// savedFacts is all that a saved plan has besides its changes.
func savedFacts(s *model.SavedPlan) []line {
	var expires, description, labels string
	if !s.Expires.IsZero() {
		expires = s.Expires.Local().Format("2006-01-02 15:04 MST")
	}
	if s.Description != nil {
		description = literal(*s.Description)
	}
	if s.Labels != nil {
		labels = literal(*s.Labels)
	}
	provenance := model.Provenance{Plan: s.ID, Author: s.Author, Note: s.Note, Approvals: s.Approvals}
	return table("", slices.Concat(provenanceFacts(provenance), withValues([]line{
		{{faint, "Kind"}, {plain, inWords(s.Kind)}},
		{{faint, "Choices"}, {plain, choicesOf(s.Policy)}},
		{{faint, "Manifest"}, {plain, s.Manifest}},
		{{faint, "Description"}, {plain, description}},
		{{faint, "Labels"}, {plain, labels}},
		{{faint, "State"}, planState(s)},
		{{faint, "Expires"}, {plain, expires}},
	})))
}

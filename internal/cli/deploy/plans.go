package deploy

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// PlansCommand is gateway plans.
func PlansCommand(p *session.Session) *cobra.Command {
	var discard bool
	cmd := &cobra.Command{
		Use:               "plans DEPLOYMENT [ID]",
		GroupID:           session.GroupInspect,
		Short:             "List a deployment's saved plans, or show one",
		Args:              session.Arguments(1, 2),
		ValidArgsFunction: p.CompleteDeployment,
		Annotations:       map[string]string{session.PrintsPlans: ""},
		Example: `  gateway plans shop --project my-project
  gateway plans shop plan-k3vq7m2xw5hd4rtb --output markdown`,
	}
	cmd.Flags().BoolVar(&discard, "discard", false, "remove the plan")
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, args []string) error {
		p.Deployment = args[0]
		switch {
		case len(args) == 1 && (discard || p.WantsMarkdown()):
			return session.Misuse(cmd, errNoPlanID)
		case len(args) == 1:
			return listPlans(ctx, p, api)
		case discard:
			if err := api.DiscardPlan(ctx, p.Deployment, args[1]); err != nil {
				return err
			}
			return p.Answer(struct{}{}, []tty.Line{{tty.Plain.Textf("Discarded %s.", args[1])}})
		}
		saved, err := client.Get[model.SavedPlan](ctx, api, client.PlanPath(p.Deployment, args[1]))
		if err != nil {
			return err
		}
		return printPlan(p, api, &saved.Plan, saved)
	})
}

func listPlans(ctx context.Context, p *session.Session, api *client.Client) error {
	saved, err := client.All[model.SavedPlan](ctx, api, client.PlansPath(p.Deployment), "plans")
	if err != nil {
		return err
	}
	answer := map[string]any{"plans": saved}
	if len(saved) == 0 {
		return p.Answer(answer, []tty.Line{{tty.Plain.Textf("Deployment %s has no saved plans.", p.Deployment)}})
	}
	rows := []tty.Line{tty.Headings("ID", "KIND", "STATE", "AUTHOR", "SAVED", "MESSAGE")}
	for _, s := range saved {
		rows = append(rows, tty.Line{
			tty.Bold.Text(s.ID), tty.Plain.Text(render.InWords(s.Kind)), render.PlanState(&s), tty.Plain.Text(s.Author), tty.Faint.Text(render.ClockTime(s.Created)), tty.Plain.Text(render.FirstLine(s.Message)),
		})
	}
	return p.Answer(answer, tty.Table("", rows))
}

// ApproveCommand is gateway approve.
func ApproveCommand(p *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "approve ID --deployment NAME",
		GroupID: session.GroupDeploy,
		Short:   "Approve someone else's saved plan",
		Args:    session.Arguments(1, 1),
		Example: `  gateway approve plan-k3vq7m2xw5hd4rtb --deployment shop --server https://gateway.example.com`,
	}
	p.NeedsDeployment(cmd)
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, args []string) error {
		saved, err := client.Call[model.SavedPlan](ctx, api, http.MethodPost, client.PlanPath(p.Deployment, args[0])+":approve", nil)
		if err != nil {
			return err
		}
		return printPlan(p, api, &saved.Plan, saved)
	})
}

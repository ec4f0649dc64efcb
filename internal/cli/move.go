package cli

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) moveCommand() *cobra.Command {
	var request model.MoveRequest
	cmd := &cobra.Command{
		Use:     "move RESOURCE... --from NAME --to NAME",
		GroupID: groupDeploy,
		Short:   "Hand resources over to another deployment",
		Long: `Hand resources, or template instances, over to another deployment of the project, which is made if need be.
Nothing is sent to Google. Afterwards, move their lines from the one config to the other.`,
		Example:           `  gateway move database db-user --from shop --to shop-data --dry-run`,
		Args:              arguments(1, math.MaxInt),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if p.deployment == "" || request.To == "" {
				return misuse(cmd, errors.New("name both deployments, with --from and --to"))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&p.deployment, "from", "", "the `name` of the deployment that has them")
	cmd.Flags().StringVar(&request.To, "to", "", "the `name` of the deployment that gets them")
	completeFlag(cmd, "from", p.completeDeployment)
	completeFlag(cmd, "to", p.completeDeployment)
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only show what would move, and which references that would break")
	messageFlag(cmd, &request.Note)
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) error {
		request.Resources = args
		request.Note = annotate(ctx, request.Note, "")
		report, err := call[model.MoveReport](ctx, api, http.MethodPost, deploymentPath(p.deployment)+":move", request)
		if err != nil {
			return err
		}
		return p.answer(report, moveLines(report))
	})
}

func moveLines(report *model.MoveReport) []line {
	var moved, broken []line
	for _, r := range report.Resources {
		moved = append(moved, line{{cyan, ">"}, {bold, r.Name}, {faint, r.Type}})
	}
	for _, ref := range report.Broken {
		broken = append(broken, line{{plain, ref.Deployment}, {bold, ref.Resource}, {plain, ref.Path}, {yellow, ref.Reference}})
	}
	to := report.To
	if report.Creates {
		to = "the new deployment " + to
	}
	what := count(len(moved), "resource")
	verdict := line{green.of("Moved %s from %s to %s.", what, report.From, to), {plain, " Now move their lines to its config."}}
	if report.DryRun {
		verdict = line{plain.of("This would move %s from %s to %s. Nothing was changed.", what, report.From, to)}
	}
	return slices.Concat(table("", moved), section("References to rewrite, with $(out.…) or a value", broken), []line{nil, verdict})
}

func (p *program) ownerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "owner FULL_NAME",
		GroupID:           groupInspect,
		Short:             "Show which deployment owns a resource",
		Example:           `  gateway owner projects/my-project/locations/europe-west1/services/web --project my-project`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	return p.connected(cmd, func(ctx context.Context, api *client, args []string) error {
		owner, err := get[model.Owner](ctx, api, "/deployments:owner?fullName="+url.QueryEscape(args[0]))
		if err != nil {
			return err
		}
		return p.answer(owner, table("", []line{
			{{faint, "Project"}, {plain, owner.Project}},
			{{faint, "Deployment"}, {bold, owner.Deployment}},
			{{faint, "Resource"}, {bold, owner.Resource}},
			{{faint, "Type"}, {plain, owner.Type}},
		}))
	})
}

package transfer

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/note"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// MoveCommand is gateway move.
func MoveCommand(p *session.Session) *cobra.Command {
	var request model.MoveRequest
	cmd := &cobra.Command{
		Use:     "move RESOURCE... --from NAME --to NAME",
		GroupID: session.GroupDeploy,
		Short:   "Hand resources over to another deployment",
		Long: `Hand resources, or template instances, over to another deployment of the project, which is made if need be.
Nothing is sent to Google. Afterwards, move their lines from the one config to the other.`,
		Example:           `  gateway move database db-user --from shop --to shop-data --dry-run`,
		Args:              session.Arguments(1, math.MaxInt),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if p.Deployment == "" || request.To == "" {
				return session.Misuse(cmd, errors.New("name both deployments, with --from and --to"))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&p.Deployment, "from", "", "the `name` of the deployment that has them")
	cmd.Flags().StringVar(&request.To, "to", "", "the `name` of the deployment that gets them")
	session.CompleteFlag(cmd, "from", p.CompleteDeployment)
	session.CompleteFlag(cmd, "to", p.CompleteDeployment)
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only show what would move, and which references that would break")
	note.MessageFlag(cmd, &request.Note)
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, args []string) error {
		request.Resources = args
		request.Note = note.Annotate(ctx, request.Note, "")
		report, err := client.Call[model.MoveReport](ctx, api, http.MethodPost, client.DeploymentPath(p.Deployment)+":move", request)
		if err != nil {
			return err
		}
		return p.Answer(report, moveLines(report))
	})
}

func moveLines(report *model.MoveReport) []tty.Line {
	var moved, broken []tty.Line
	for _, r := range report.Resources {
		moved = append(moved, tty.Line{tty.Cyan.Text(">"), tty.Bold.Text(r.Name), tty.Faint.Text(r.Type)})
	}
	for _, ref := range report.Broken {
		broken = append(broken, tty.Line{tty.Plain.Text(ref.Deployment), tty.Bold.Text(ref.Resource), tty.Plain.Text(ref.Path), tty.Yellow.Text(ref.Reference)})
	}
	to := report.To
	if report.Creates {
		to = "the new deployment " + to
	}
	what := render.Count(len(moved), "resource")
	verdict := tty.Line{tty.Green.Textf("Moved %s from %s to %s.", what, report.From, to), tty.Plain.Text(" Now move their lines to its config.")}
	if report.DryRun {
		verdict = tty.Line{tty.Plain.Textf("This would move %s from %s to %s. Nothing was changed.", what, report.From, to)}
	}
	return slices.Concat(tty.Table("", moved), tty.Section("References to rewrite, with $(out.…) or a value", broken), []tty.Line{nil, verdict})
}

// OwnerCommand is gateway owner.
func OwnerCommand(p *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "owner FULL_NAME",
		GroupID:           session.GroupInspect,
		Short:             "Show which deployment owns a resource",
		Example:           `  gateway owner projects/my-project/locations/europe-west1/services/web --project my-project`,
		Args:              session.Arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, args []string) error {
		owner, err := client.Get[model.Owner](ctx, api, "/deployments:owner?fullName="+url.QueryEscape(args[0]))
		if err != nil {
			return err
		}
		return p.Answer(owner, tty.Table("", []tty.Line{
			{tty.Faint.Text("Project"), tty.Plain.Text(owner.Project)},
			{tty.Faint.Text("Deployment"), tty.Bold.Text(owner.Deployment)},
			{tty.Faint.Text("Resource"), tty.Bold.Text(owner.Resource)},
			{tty.Faint.Text("Type"), tty.Plain.Text(owner.Type)},
		}))
	})
}

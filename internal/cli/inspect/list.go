package inspect

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// ListCommand is gateway list.
func ListCommand(p *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list",
		GroupID:           session.GroupInspect,
		Short:             "List a project's deployments",
		Example:           `  gateway list --project my-project`,
		Args:              session.Arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) error {
		deployments, err := client.All[model.Deployment](ctx, api, "/deployments", "deployments")
		if err != nil {
			return err
		}
		rows := []tty.Line{tty.Headings("NAME", "STATE", "UPDATED", "BY", "DRIFT", "DESCRIPTION")}
		for _, d := range deployments {
			rows = append(rows, tty.Line{tty.Bold.Text(d.Name), stateOf(&d), tty.Plain.Text(render.ClockTime(d.Updated)), tty.Plain.Text(d.Operation.User), driftOf(&d), tty.Plain.Text(d.Description)})
		}
		if len(deployments) == 0 {
			rows = []tty.Line{{tty.Plain.Textf("Project %s has no deployments.", api.Project)}}
		}
		return p.Answer(map[string][]model.Deployment{"deployments": deployments}, tty.Table("", rows))
	})
}

func stateOf(d *model.Deployment) tty.Span {
	switch d.Status {
	case model.StatusRunning:
		return tty.Cyan.Textf("%s unfinished", d.Cause.Noun())
	case model.StatusStopped:
		return tty.Yellow.Textf("%s stopped", d.Cause.Noun())
	case model.StatusFailed:
		return tty.Red.Textf("%s failed", d.Cause.Noun())
	case model.StatusInPreview:
		return tty.Cyan.Text("in preview")
	case model.StatusReady:
		if d.Stale {
			return tty.Yellow.Text("stale")
		}
		return tty.Green.Text("ready")
	}
	return tty.Yellow.Text(strings.ToLower(string(d.Status)))
}

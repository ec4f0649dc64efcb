package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list",
		GroupID:           groupInspect,
		Short:             "List a project's deployments",
		Example:           `  gateway list --project my-project`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) error {
		deployments, err := all[model.Deployment](ctx, api, "/deployments", "deployments")
		if err != nil {
			return err
		}
		rows := []line{headings("NAME", "STATE", "UPDATED", "BY", "DRIFT", "DESCRIPTION")}
		for _, d := range deployments {
			rows = append(rows, line{{bold, d.Name}, stateOf(&d), {plain, clockTime(d.Updated)}, {plain, d.Operation.User}, driftOf(&d), {plain, d.Description}})
		}
		if len(deployments) == 0 {
			rows = []line{{plain.of("Project %s has no deployments.", api.project)}}
		}
		return p.answer(map[string][]model.Deployment{"deployments": deployments}, table("", rows))
	})
}

func stateOf(d *model.Deployment) span {
	switch d.Status {
	case model.StatusRunning:
		return cyan.of("%s unfinished", d.Cause.Noun())
	case model.StatusStopped:
		return yellow.of("%s stopped", d.Cause.Noun())
	case model.StatusFailed:
		return red.of("%s failed", d.Cause.Noun())
	case model.StatusInPreview:
		return span{cyan, "in preview"}
	case model.StatusReady:
		if d.Stale {
			return span{yellow, "stale"}
		}
		return span{green, "ready"}
	}
	return span{yellow, strings.ToLower(string(d.Status))}
}

func (p *program) completeDeployment(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	// A failure only means that the shell has nothing to offer.
	_ = p.withClient(cmd, func(api *client) error {
		return each(cmd.Context(), api, "/deployments", "deployments", func(d model.Deployment) bool {
			names = append(names, harmless(d.Name))
			return true
		})
	})
	return names, cobra.ShellCompDirectiveNoFileComp
}

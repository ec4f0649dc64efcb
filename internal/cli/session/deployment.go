package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
)

// NeedsDeployment adds --deployment, and requires it. There is no default: two configs that came to share
// a name would delete each other's resources.
func (p *Session) NeedsDeployment(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&p.Deployment, "deployment", "d", "", "the deployment's `name`")
	CompleteFlag(cmd, "deployment", p.CompleteDeployment)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if p.Deployment == "" {
			return Misuse(cmd, errors.New("name the deployment with --deployment"))
		}
		return nil
	}
}

// TakesDeployment is NeedsDeployment for a command whose only argument may be the name instead.
func (p *Session) TakesDeployment(cmd *cobra.Command) {
	p.NeedsDeployment(cmd)
	cmd.ValidArgsFunction = p.CompleteDeployment
	cmd.Args = cobra.MatchAll(Arguments(0, 1), func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
		case p.Deployment != "" && p.Deployment != args[0]:
			return Misuse(cmd, fmt.Errorf("the argument %q is not the deployment that --deployment names; this command takes no config", args[0]))
		case !CouldBeName(args[0]):
			return Misuse(cmd, fmt.Errorf("this command takes a deployment's name, and %q looks like a path", args[0]))
		default:
			p.Deployment = args[0]
		}
		return nil
	})
}

// CouldBeName tells a deployment's name from the path of a config or folder.
func CouldBeName(arg string) bool { return !strings.ContainsAny(arg, "./") }

// CompleteDeployment offers the shell the project's deployments.
func (p *Session) CompleteDeployment(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	// A failure only means that the shell has nothing to offer.
	_ = p.withClient(cmd, func(api *client.Client) error {
		names = deploymentNames(cmd.Context(), api)
		return nil
	})
	return names, cobra.ShellCompDirectiveNoFileComp
}

// explainMissing adds a hint to the error that the deployment does not exist, which is in Deployment Manager's words.
func (p *Session) explainMissing(ctx context.Context, api *client.Client, err error) error {
	if !client.IsNotFound(err) || err.Error() != model.Missing(api.Project, "deployments/"+p.Deployment).Error() {
		return err
	}
	if nearest := document.Nearest(p.Deployment, deploymentNames(ctx, api)); nearest != "" {
		return client.WithHint(err, "Did you mean %q?", nearest)
	}
	return client.WithHint(err, `Check the project. "gateway list" shows the deployments that %s has.`, api.Project)
}

// deploymentNames is for suggestions, so it returns what it could read.
func deploymentNames(ctx context.Context, api *client.Client) (names []string) {
	_ = client.Each(ctx, api, "/deployments", "deployments", func(d model.Deployment) bool {
		names = append(names, tty.Harmless(d.Name))
		return true
	})
	return names
}

// Package inspect has the commands that report on deployments and on the installation.
package inspect

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

const (
	describedManifests = 10
	shortCommit        = 12
)

// DescribeCommand is gateway describe.
func DescribeCommand(p *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "describe DEPLOYMENT",
		GroupID: session.GroupInspect,
		Short:   "Show a deployment's resources, outputs and manifests",
		Example: `  gateway describe shop --project my-project
  gateway describe shop --output json | jq .outputs`,
	}
	p.TakesDeployment(cmd)
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) error {
		s, err := ReadState(ctx, api, p.Deployment)
		if err != nil {
			return err
		}
		err = client.Each(ctx, api, client.DeploymentPath(p.Deployment)+"/manifests", "manifests", func(m model.ManifestEntry) bool {
			s.Manifests = append(s.Manifests, m)
			return len(s.Manifests) < describedManifests
		})
		if err != nil {
			return err
		}
		lines := slices.Concat(tty.Table("", s.facts()), tty.Section("Resources", s.resourceRows()), s.Results(),
			tty.Section("Uses", s.useRows(s.Deployment.Uses)), tty.Section("Used by", s.useRows(s.Deployment.UsedBy)), tty.Section("Latest manifests", s.manifestRows()))
		if cause := s.Deployment.Cause; cause != nil && len(cause.Errors) > 0 {
			lines = append(append(lines, nil), render.FaultLines(cause.Errors)...)
		}
		return p.Answer(s, lines)
	})
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func (p *program) rollbackCommand() *cobra.Command {
	u := update{program: p}
	cmd := &cobra.Command{
		Use:     "rollback DEPLOYMENT",
		GroupID: groupDeploy,
		Short:   "Go back to an earlier manifest",
		Long: `Take a deployment back to an earlier manifest, as apply would: show the plan, ask, and apply it.
After a failed update that is the last manifest that was applied whole; otherwise it is the one before that.`,
		Example: `  gateway rollback shop --project my-project

  # "gateway describe shop" lists the manifests
  gateway rollback shop --to manifest-1767225600000`,
	}
	p.takesDeployment(cmd)
	cmd.Flags().StringVar(&u.request.Manifest, "to", "", "the `manifest` to go back to")
	u.addFlags(cmd)
	return p.connected(cmd, func(ctx context.Context, api *client, _ []string) (err error) {
		if err := p.canAsk(u.yes); err != nil {
			return err
		}
		if u.request.Manifest == "" {
			if u.request.Manifest, err = unfinishedRollback(ctx, api, p.deployment); err != nil {
				return err
			}
		}
		d, err := p.awaitIdle(ctx, api)
		if err != nil {
			return err
		}
		if u.request.Manifest == "" {
			if u.request.Manifest, err = previousManifest(ctx, api, d); err != nil {
				return err
			}
		}
		u.request.Fingerprint = d.Fingerprint
		p.narration().print(line{plain.of("Rolling %s back to %s.", d.Name, u.request.Manifest)}, nil)
		return u.run(ctx, api)
	})
}

// unfinishedRollback is the target of a rollback that was stopped, killed or failed, if that came last.
// Running the command again must carry on there, not turn round.
func unfinishedRollback(ctx context.Context, api *client, name string) (string, error) {
	d, err := api.deployment(ctx, name)
	if err != nil || d.PendingManifest == "" || d.Preview != nil {
		return "", err
	}
	pending, err := api.manifest(ctx, name, d.PendingManifest)
	if err != nil {
		return "", err
	}
	return pending.RollsBackTo, nil
}

// previousManifest finds the newest manifest that was applied whole and is not what the deployment has now.
func previousManifest(ctx context.Context, api *client, d *model.Deployment) (name string, err error) {
	none := withHint(fmt.Errorf("deployment %s has no earlier manifest that was applied whole", d.Name),
		"\"gateway describe %s\" lists its manifests, and --to takes any of them.", d.Name)
	if d.Manifest == "" {
		return "", none
	}
	if unfinished, err := changedSince(ctx, api, d); err != nil || unfinished {
		return d.Manifest, err
	}
	current, err := api.manifest(ctx, d.Name, d.Manifest)
	if err != nil {
		return "", err
	}
	listed := each(ctx, api, deploymentPath(d.Name)+"/manifests", "manifests", func(entry model.Manifest) bool {
		if entry.ID >= current.ID {
			return true
		}
		var m *model.Manifest
		if m, err = api.manifest(ctx, d.Name, entry.Name); err == nil && m.Applied && !sameSource(m, current) {
			name = m.Name
		}
		return err == nil && name == ""
	})
	if err = cmp.Or(err, listed); err == nil && name == "" {
		err = none
	}
	return name, err
}

// changedSince reports whether an update was tried after the last one that succeeded. Previews do not count.
func changedSince(ctx context.Context, api *client, d *model.Deployment) (failed bool, err error) {
	err = each(ctx, api, deploymentPath(d.Name)+"/operations", "operations", func(op model.Operation) bool {
		if op.Type == model.OpPreview || op.Type == model.OpCancelPreview {
			return true
		}
		failed = len(op.Errors) > 0
		return false
	})
	return failed || d.PendingManifest != "" && d.Preview == nil, err
}

func sameSource(a, b *model.Manifest) bool {
	return a.Config == b.Config && slices.Equal(a.Imports, b.Imports)
}

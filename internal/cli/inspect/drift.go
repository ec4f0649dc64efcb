package inspect

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// DriftCommand is gateway drift.
func DriftCommand(p *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "drift DEPLOYMENT | --all",
		GroupID: session.GroupDeploy,
		Short:   "Show what was changed outside a deployment",
		Long:    "Show what was changed or deleted outside the gateway since the last update, and exit with 2 if anything was.",
		Example: `  gateway drift shop --project my-project
  gateway drift --all --project my-project`,
	}
	p.TakesDeployment(cmd)
	everyOne := cmd.Flags().Bool("all", false, "check every deployment of the project")
	requireName := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !*everyOne:
			return requireName(cmd, args)
		case p.Deployment != "":
			return session.Misuse(cmd, errors.New("name a deployment or give --all, not both"))
		}
		return nil
	}
	return p.Connected(cmd, func(ctx context.Context, api *client.Client, _ []string) error {
		if *everyOne {
			return driftOfAll(ctx, p, api)
		}
		drift, err := client.Get[model.Plan](ctx, api, client.DeploymentPath(p.Deployment)+":drift")
		if err != nil {
			drift = partialDrift(err)
		}
		if drift != nil {
			p.WarnOf(drift.Warnings)
		}
		switch {
		case err != nil && (drift == nil || len(drift.Changes) == 0):
			return err
		case len(drift.Changes) == 0:
			return p.Answer(drift, []tty.Line{{tty.Green.Text("No drift.")}})
		}
		report := driftReport{Plan: drift}
		if err != nil {
			report.Errors = client.FaultsOf(err)
		}
		summary := tty.Line{tty.Bold.Text("Drift: "), tty.Plain.Textf("%s changed outside.%s", render.Count(len(drift.Changes), "resource"), driftAdvice(drift.Changes))}
		return cmp.Or(p.Answer(report, append(render.DriftLines(drift.Changes), summary)), err, session.ErrChanges)
	})
}

func driftAdvice(changes []model.Change) (advice string) {
	var deleted, declared, undeclared bool
	for _, change := range changes {
		deleted = deleted || len(change.Fields) == 0
		for _, field := range change.Fields {
			declared = declared || field.Reason != model.ByUndeclared
			undeclared = undeclared || field.Reason == model.ByUndeclared
		}
	}
	if deleted {
		advice += " Where a resource was deleted, gateway plan shows what the next apply will do."
	}
	if declared {
		advice += " To undo that, apply with --fix-drift."
	}
	if undeclared {
		advice += " What is undeclared stays until you declare it, or name it in metadata.ignoreChanges or metadata.exact."
	}
	return advice
}

// driftReport has the errors of the resources that could not be read, beside the drift of the others.
type driftReport struct {
	*model.Plan
	Errors model.Faults `json:"errors,omitempty"`
}

// partialDrift returns the drift of the resources that could be read, if the error is for the others.
func partialDrift(err error) *model.Plan {
	if refusal, ok := errors.AsType[*client.Refusal](err); ok {
		for _, detail := range refusal.Details {
			if detail.Drift != nil {
				return detail.Drift
			}
		}
	}
	return nil
}

package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// driftOfAll checks every deployment of the project. What cannot be read is reported beside the drift of the rest.
func driftOfAll(ctx context.Context, p *session.Session, api *client.Client) error {
	reports, err := client.All[model.DriftReport](ctx, api, "/deployments:drift", "deployments")
	if err != nil {
		return err
	}
	var lines []tty.Line
	var drifted, unread int
	for _, report := range reports {
		for _, warning := range report.Warnings {
			p.Warn(report.Name + ": " + render.WarningText(warning))
		}
		if len(report.Changes)+len(report.Errors) > 0 {
			lines = append(lines, tty.Line{tty.Faint.Text("Deployment "), tty.Bold.Text(report.Name)})
			lines = slices.Concat(lines, render.DriftLines(report.Changes), render.FaultLines(report.Errors))
		}
		drifted += min(len(report.Changes), 1)
		unread += min(len(report.Errors), 1)
	}
	var outcome error
	switch {
	case drifted > 0:
		lines = append(lines, tty.Line{tty.Bold.Text("Drift: "), tty.Plain.Textf("%d of %s changed outside.", drifted, render.Count(len(reports), "deployment"))})
		outcome = session.ErrChanges
	case unread == 0:
		lines = append(lines, tty.Line{tty.Green.Textf("No drift in %s.", render.Count(len(reports), "deployment"))})
	}
	if unread > 0 {
		outcome = fmt.Errorf("%s could not be checked whole", render.Count(unread, "deployment"))
	}
	return cmp.Or(p.Answer(map[string][]model.DriftReport{"deployments": reports}, lines), outcome)
}

// driftOf words the result of a deployment's latest check. It is empty if there has been none.
func driftOf(d *model.Deployment) tty.Span {
	switch {
	case d.Drift.CheckTime.IsZero():
		return tty.Span{}
	case d.Drift.State == model.InSync:
		return tty.Green.Textf("in sync at %s", render.ClockTime(d.Drift.CheckTime))
	case d.Drift.State == model.Drifted:
		return tty.Yellow.Textf("drifted at %s", render.ClockTime(d.Drift.CheckTime))
	}
	return tty.Faint.Text("unknown")
}

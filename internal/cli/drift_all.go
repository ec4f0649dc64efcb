package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// driftOfAll checks every deployment of the project. What cannot be read is reported beside the drift of the rest.
func (p *program) driftOfAll(ctx context.Context, api *client) error {
	reports, err := all[model.DriftReport](ctx, api, "/deployments:drift", "deployments")
	if err != nil {
		return err
	}
	var lines []line
	var drifted, unread int
	for _, report := range reports {
		for _, warning := range report.Warnings {
			p.warn(report.Name + ": " + strings.TrimPrefix(warning.Resource+": "+warning.Message, ": "))
		}
		if len(report.Changes)+len(report.Errors) > 0 {
			lines = append(lines, line{{faint, "Deployment "}, {bold, report.Name}})
			lines = slices.Concat(lines, driftLines(report.Changes), faultLines(report.Errors))
		}
		drifted += min(len(report.Changes), 1)
		unread += min(len(report.Errors), 1)
	}
	var outcome error
	switch {
	case drifted > 0:
		lines = append(lines, line{{bold, "Drift: "}, plain.of("%d of %s changed outside.", drifted, count(len(reports), "deployment"))})
		outcome = errChanges
	case unread == 0:
		lines = append(lines, line{green.of("No drift in %s.", count(len(reports), "deployment"))})
	}
	if unread > 0 {
		outcome = fmt.Errorf("%s could not be checked whole", count(unread, "deployment"))
	}
	return cmp.Or(p.answer(map[string][]model.DriftReport{"deployments": reports}, lines), outcome)
}

// driftOf words the result of a deployment's latest check. It is empty if there has been none.
func driftOf(d *model.Deployment) span {
	switch {
	case d.Drift.CheckTime.IsZero():
		return span{}
	case d.Drift.State == model.InSync:
		return green.of("in sync at %s", clockTime(d.Drift.CheckTime))
	case d.Drift.State == model.Drifted:
		return yellow.of("drifted at %s", clockTime(d.Drift.CheckTime))
	}
	return span{faint, "unknown"}
}

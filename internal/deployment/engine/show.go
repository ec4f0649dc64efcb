package engine

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Check returns why a plan is not worth showing: the config's mistakes, what could not be read, and what the
// APIs' own dry runs refuse.
func (e *Engine) Check(ctx context.Context, plan *Plan) model.Faults {
	if len(plan.Mistakes) > 0 {
		return plan.Mistakes
	}
	faults := make([]model.Faults, len(plan.Steps))
	make(parallel.Graph, len(plan.Steps)).Walk(func(i int) bool {
		step := plan.Steps[i]
		faults[i] = step.Faults
		// Only a verdict on the request counts, and only where everything that the request names is in place.
		// An untrusted config is sent nowhere, since an API's answer could tell of the secrets in it.
		if step.Validate != nil && !e.Cloud.Target.Actor.Untrusted && len(step.Faults) == 0 && !step.Want.Unknown && !step.Want.Follows.Change {
			if err := step.Validate(ctx); upstream.KindOf(err) == upstream.Invalid {
				faults[i] = e.explain(err, step)
			}
		}
		return true
	})
	return slices.Concat(faults...)
}

// Show gives the plan as users get it, with what the gates refuse.
func (p *Plan) Show(ctx context.Context, gates ...Gate) model.Plan {
	shown := model.Plan{Changes: []model.Change{}, Warnings: configWarnings(p.planner.in.Config)}
	judged := judgeAll(ctx, p.Steps, false, gates)
	for i, step := range p.Steps {
		shown.Warnings = append(shown.Warnings, step.Warnings...)
		if len(step.Drift) > 0 {
			shown.Drift = append(shown.Drift, step.drift())
		}
		if step.Action == "" {
			continue
		}
		change := step.shown()
		if refusals := judged[i]; len(refusals) > 0 {
			change.Refusal = refusals[0].Message
			change.RefusalCode = refusals[0].Code
			change.Refusals = refusals
		}
		shown.Changes = append(shown.Changes, change)
	}
	shown.Changes = model.JoinReplacements(shown.Changes)
	shown.Warnings = Distinct(shown.Warnings)
	if partial := p.leftOutWarning(); partial != nil {
		shown.Warnings = append(shown.Warnings, partial...)
	} else {
		layout, _ := p.Outputs()
		changed, warnings := p.planner.in.Links.Changing(layout)
		shown.ChangedOutputs = changed
		shown.Warnings = append(shown.Warnings, warnings...)
	}
	return shown
}

// drift is the change that would undo the step's drift.
func (s *Step) drift() model.Change {
	return model.Change{Resource: s.Resource, Action: model.Update, Type: s.Type, FullName: s.FullName, Fields: append([]model.Field{}, s.Drift...)}
}

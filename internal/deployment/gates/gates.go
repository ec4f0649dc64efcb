// Package gates has the checks that may forbid a step that could be made.
package gates

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
)

// Replacement lets a resource be deleted for the sake of a change only if its config says metadata.allowReplace.
type Replacement struct{}

// Check implements engine.Gate.
func (Replacement) Check(_ context.Context, step *engine.Step, _ bool) (faults model.Faults) {
	if len(step.Forcing) == 0 || len(step.Refusals) > 0 || step.Node.AllowReplace {
		return nil
	}
	for _, forcing := range step.Forcing {
		faults = append(faults, step.Node.Fault(model.CodeNoUpdateMethod, forcing.Place(),
			"%s, but it does not have metadata.allowReplace: true", forcing.Why))
	}
	return faults
}

// Guarded keeps a deployment from writing to another project that takes approvals, which its own plans do not have.
type Guarded struct{ Actor model.Actor }

// Check implements engine.Gate. Where a project is given by its number, the call itself is refused.
func (g Guarded) Check(_ context.Context, step *engine.Step, _ bool) model.Faults {
	if len(g.Actor.Guarded) == 0 || step.Action == "" || step.Action == model.Move {
		return nil
	}
	var project string
	if step.Want != nil {
		project = step.Want.Resource.Identity.Project
	} else {
		project = step.Record.Identity.Project
	}
	err := g.Actor.AdmitWrite(project, step.Target())
	if err == nil || step.Action == model.Abandon {
		return nil
	}
	fault := step.Fault()
	fault.Code = model.CodeApprovalRequired
	fault.Message = err.Error()
	return model.Faults{fault}
}

// DataLoss lets a step lose data only if someone has seen a plan that said so.
type DataLoss struct {
	// shown has the records whose loss that plan showed.
	shown map[string]bool
}

// NewDataLoss is given the plan that was seen, which is empty if none was.
func NewDataLoss(seen state.SavedPlan) DataLoss {
	g := DataLoss{shown: map[string]bool{}}
	for _, id := range seen.Lost {
		g.shown[id] = true
	}
	return g
}

// Check implements engine.Gate. It asks no consent for a protected resource, since none would help.
func (g DataLoss) Check(_ context.Context, step *engine.Step, _ bool) model.Faults {
	if step.Loss == "" || g.shown[step.Record.ID] || protectionOf(step) != "" {
		return nil
	}
	fault := step.Fault()
	fault.Code = model.CodeDataLoss
	fault.Message = step.FullName + " " + step.Loss
	fault.Hint = "save or preview this update, and then apply that plan; gateway apply --yes also needs --allow-data-loss"
	return model.Faults{fault}
}

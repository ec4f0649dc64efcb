// Package gates has the checks that may forbid a step that could be made.
package gates

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// Replacement lets a resource be deleted for the sake of a change only if its config says metadata.allowReplace.
type Replacement struct{}

// Check implements engine.Gate.
func (Replacement) Check(_ context.Context, step *engine.Step, _ bool) (faults model.Faults) {
	if len(step.Forcing) == 0 || len(step.Refusals) > 0 || step.Node.AllowReplace {
		return nil
	}
	for _, forcing := range step.Forcing {
		faults = append(faults, step.Node.Fault(model.CodeNoUpdateMethod, "properties."+forcing.Path,
			"%s, but it does not have metadata.allowReplace: true", forcing.Why))
	}
	return faults
}

// DataLoss lets a step lose data only if someone has seen a plan that said so.
type DataLoss struct {
	// Shown lists the records whose loss that plan showed.
	Shown []string
}

// Check implements engine.Gate.
func (g DataLoss) Check(_ context.Context, step *engine.Step, _ bool) model.Faults {
	if step.Loss == "" || slices.Contains(g.Shown, step.Record.ID) {
		return nil
	}
	fault := step.Fault()
	fault.Code = model.CodeDataLoss
	fault.Message = step.FullName + " " + step.Loss
	fault.Hint = "preview this update and then apply the preview; gateway apply --yes also needs --allow-data-loss"
	return model.Faults{fault}
}

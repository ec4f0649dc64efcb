package gates

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// Protection lets nothing remove a resource that its deletePolicy, its API or something inside it protects.
type Protection struct{}

// Check implements engine.Gate.
func (Protection) Check(_ context.Context, step *engine.Step, _ bool) model.Faults {
	why := step.Protection
	if step.Removes() && step.DeletePolicy() == model.PreventDeletion {
		why = "it has deletePolicy PREVENT"
	}
	if why == "" {
		return nil
	}
	return model.Faults{model.Protected(step.Fault(), step.Target(), why)}
}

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
	why := protectionOf(step)
	if why == "" {
		return nil
	}
	return model.Faults{model.Protected(step.Fault(), step.Target(), why)}
}

// protectionOf says what protects the resource that a step would remove, or returns "".
func protectionOf(step *engine.Step) string {
	if step.Removes() && step.DeletePolicy() == model.PreventDeletion {
		return "it has deletePolicy PREVENT"
	}
	return step.Protection
}

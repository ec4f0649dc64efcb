package engine

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// A Gate may forbid a step. It is asked about every step of a plan before the first write, and again, with
// replanned set, about any step that is planned anew just before its own. An attempt that resumes an operation
// has passed the gates once, so all of its steps count as planned anew.
type Gate interface {
	Check(ctx context.Context, step *Step, replanned bool) model.Faults
}

// judge returns why a step may not be applied.
func judge(ctx context.Context, step *Step, replanned bool, gates []Gate) model.Faults {
	if step.leftOut {
		return nil
	}
	faults := slices.Clone(step.Refusals)
	for _, gate := range gates {
		faults = append(faults, gate.Check(ctx, step, replanned)...)
	}
	return faults
}

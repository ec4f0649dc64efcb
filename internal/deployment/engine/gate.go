package engine

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
)

// A Gate may forbid a step. It is asked about every step of a plan before the first write, and again, with
// replanned set, about any step that is planned anew just before its own. An attempt that resumes an operation
// has passed the gates once, so all of its steps count as planned anew. It is asked about several steps at once.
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

// judgeAll returns judge's answer for each step.
func judgeAll(ctx context.Context, steps []*Step, replanned bool, gates []Gate) []model.Faults {
	faults := make([]model.Faults, len(steps))
	make(parallel.Graph, len(steps)).Walk(func(i int) bool {
		faults[i] = judge(ctx, steps[i], replanned, gates)
		return true
	})
	return faults
}

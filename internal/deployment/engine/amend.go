package engine

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/state"
)

// These are for a step whose write has an effect on another step's resource.

// Stored returns the deployment's records of a name, as they were last committed.
func (w *Writer) Stored(ctx context.Context, name string) ([]*state.Record, error) {
	return w.out.Journal.Stored(ctx, name)
}

// AmendAtEnd edits those records in the commit that completes the step.
func (w *Writer) AmendAtEnd(name string, amend func(*state.Record)) {
	w.AtEnd(w.out.Journal.Amend(name, amend))
}

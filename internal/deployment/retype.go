package deployment

import (
	"context"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/merge"
)

// Another version of an API may keep the same value under another path, where what was applied
// says nothing about it. Drift then looks like an edit, and is known again only by its values.

// readFormerDrift finds the drift of a resource whose type changes, through the type that it had.
func (s *session) readFormerDrift(ctx context.Context, c *change) {
	r := c.record
	if !r.exists() || r.Type == c.Type || s.policy.FixDrift {
		return
	}
	former, err := s.recorded(ctx, r)
	if err != nil {
		return // the move may be the way off a provider that no longer works
	}
	live, err := s.read(ctx, former, r)
	if err != nil || live == nil {
		return
	}
	in := s.mergeInput(ctx, former.Type.Field(), r, live)
	in.Desired = r.Applied
	c.formerDrift = merge.Merge(in).Drift
}

// keepFormerDrift merges again as if the new body had been applied, but for the real edits.
func (c *change) keepFormerDrift() {
	if len(c.formerDrift) == 0 {
		return
	}
	edits := slices.DeleteFunc(slices.Clone(c.merged.Changes), func(changed merge.Change) bool {
		return slices.ContainsFunc(c.formerDrift, func(drift merge.Change) bool {
			return fmt.Sprint(drift.From) == fmt.Sprint(changed.From) && fmt.Sprint(drift.To) == fmt.Sprint(changed.To)
		})
	})
	if len(edits) == len(c.merged.Changes) {
		return
	}
	observed, _ := merge.Observe(c.input, c.merged, c.merged.Body)
	c.input.Applied, c.input.Observed, c.input.Unconfirmed = c.merged.Applied, observed, merge.Touched(edits)
	c.merged = merge.Merge(c.input)
}

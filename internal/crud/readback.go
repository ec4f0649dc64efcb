package crud

import (
	"context"
	"fmt"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Some APIs' reads lag behind their writes, so a change counts as ignored only after a read after each of these.
var readBackPauses = []time.Duration{200 * time.Millisecond, time.Second}

// ReadBack is given a merge and the resource after its write. It returns the resource as it was last seen, and the
// changes that the API has ignored.
func (c *Client) ReadBack(ctx context.Context, r Resource, in merge.Input, merged merge.Result, after *Object) (*Object, []document.Path, error) {
	_, ignored := merge.Observe(in, merged, after.Body)
	for _, pause := range readBackPauses {
		if len(ignored) == 0 {
			break
		}
		if err := upstream.Pause(ctx, pause); err != nil {
			return nil, nil, err
		}
		if now, err := c.Get(ctx, r); err == nil {
			after = now
			_, ignored = merge.Observe(in, merged, after.Body)
		}
	}
	return after, ignored, nil
}

// AwaitEffect is Await for the verbs that keep no state. A Put or Patch that the API has ignored is an ErrFailed.
func (c *Client) AwaitEffect(ctx context.Context, r Resource, p *Pending) (*Object, error) {
	after, err := c.Await(ctx, r, p)
	if err != nil || p.intended == nil {
		return after, err
	}
	r.Identity = after.Identity
	after, ignored, err := c.ReadBack(ctx, r, *p.intended, merge.Merge(*p.intended), after)
	if len(ignored) > 0 {
		return nil, fmt.Errorf("the update of %s %w: the API accepted the change to %v, and did not make it", r.Identity, ErrFailed, ignored)
	}
	return after, err
}

package crud

import (
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Write is a change to a live resource.
type Write struct {
	// Body is the live resource with the changes merged in.
	Body map[string]any
	// Paths are the leaves that are written or cleared.
	Paths []document.Path
}

func (w Write) to(live *Object) updates.Change {
	return updates.Change{Live: live.Body, Body: w.Body, Paths: w.Paths}
}

// CheckUpdate tells, with no call, whether Update would refuse the write. One that a new resource could
// take gives a *updates.ReplacementError.
func (c *Client) CheckUpdate(ctx context.Context, r Resource, live *Object, w Write) error {
	r.Identity = live.Identity
	return r.Type.Updates().Check(ctx, r.subject(), w.to(live))
}

// Update makes one attempt under live's precondition. An error of kind Conflict means: read and merge again.
// Where several calls share the change, all but the last have finished when it returns.
func (c *Client) Update(ctx context.Context, r Resource, live *Object, w Write, opts WriteOptions) (*Pending, error) {
	if !r.Identity.Known() {
		r.Identity = live.Identity
	}
	if err := c.AdmitChange(ctx, r, live, w.Body); err != nil { // before the first of several calls
		return nil, err
	}
	if err := c.propose(ctx, Proposal{Verb: binding.Update, Resource: r, Body: w.Body, Live: live.Body}, nil); err != nil {
		return nil, err
	}
	if r.Type.Traits().Each() != "" && (r.isBundle() || live.Body[r.Type.Traits().Each()] != nil) {
		return c.writeBundle(ctx, r, live.Body, w.Body, opts)
	}
	change := w.to(live)
	pending, err := c.sendChange(ctx, r, live, change, opts)
	if upstream.KindOf(err) == upstream.AlreadyExists && r.Type.Updates().HasEchoes(live.Body) {
		// A change that no file foresaw makes a new revision, and the old one's name is taken.
		change.WithoutEchoes = true
		return c.sendChange(ctx, r, live, change, opts.Next())
	}
	return pending, err
}

func (c *Client) sendChange(ctx context.Context, r Resource, live *Object, change updates.Change, opts WriteOptions) (*Pending, error) {
	calls, err := r.Type.Updates().Calls(ctx, r.subject(), change)
	if err != nil {
		return nil, err
	}
	pending := finished(live)
	var current map[string]any
	for i, call := range calls {
		request, err := call(ctx, current, opts)
		if err != nil {
			return nil, err
		}
		pending, err = c.write(ctx, r, binding.Update, request, opts)
		if err == nil {
			pending.distrustIfPartial(r.Type, change)
		}
		opts = opts.Next()
		switch {
		case i == len(calls)-1:
			return pending, err
		case errors.Is(err, errPlanned) || err == nil && opts.ValidateOnly:
			continue
		}
		left, err := c.finish(ctx, r)(pending, err)
		if err != nil {
			return nil, err
		}
		current = left.Body
	}
	return pending, nil
}

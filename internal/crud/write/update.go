package write

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Update makes one attempt under live's precondition. An error of kind Conflict means: read and merge again.
// Where several calls share the change, all but the last have finished when it returns.
func (wr *Writer) Update(ctx context.Context, r crud.Resource, live *crud.Object, w crud.Write, opts crud.WriteOptions) (*await.Pending, error) {
	if !r.Identity.Known() {
		r.Identity = live.Identity
	}
	if err := wr.guard.AdmitBody(ctx, r, live.Body, w.Body); err != nil { // before the first of several calls
		return nil, err
	}
	if err := wr.judge.Ask(ctx, crud.Proposal{Verb: binding.Update, Resource: r, Body: w.Body, Live: live.Body}, nil); err != nil {
		return nil, err
	}
	if r.Type.Traits().Each() != "" && (r.IsBundle() || live.Body[r.Type.Traits().Each()] != nil) {
		return wr.bundles().Replace(ctx, r, live.Body, w.Body, opts)
	}
	change := w.To(live)
	pending, err := wr.sendChange(ctx, r, live, change, opts)
	if upstream.KindOf(err) == upstream.AlreadyExists && r.Type.Updates().HasEchoes(live.Body) {
		// A change that no file foresaw makes a new revision, and the old one's name is taken.
		change.WithoutEchoes = true
		return wr.sendChange(ctx, r, live, change, opts.Next())
	}
	return pending, err
}

func (wr *Writer) sendChange(ctx context.Context, r crud.Resource, live *crud.Object, change updates.Change, opts crud.WriteOptions) (*await.Pending, error) {
	calls, err := r.Type.Updates().Calls(ctx, r.Subject(), change)
	if err != nil {
		return nil, err
	}
	pending := await.Done(binding.Update, live.Identity, live)
	var current map[string]any
	for i, call := range calls {
		request, err := call(ctx, current, opts)
		if err != nil {
			return nil, err
		}
		pending, err = wr.Submit(ctx, r, binding.Update, request, opts)
		if err == nil {
			pending.DistrustIfPartial(r.Type, change)
		}
		opts = opts.Next()
		switch {
		case i == len(calls)-1:
			return pending, err
		case errors.Is(err, transport.ErrPlanned) || err == nil && opts.ValidateOnly:
			continue
		}
		left, err := wr.finish(ctx, r)(pending, err)
		if err != nil {
			return nil, err
		}
		current = left.Body
	}
	return pending, nil
}

// RollOutAgain writes a resource's declared fields as they now are, so what others have changed meanwhile stays.
func (wr *Writer) RollOutAgain(ctx context.Context, r crud.Resource) (pending *await.Pending, err error) {
	declared := r.Type.Bodies().Conform(r.Properties)
	err = transport.RetryConflicts(ctx, func() error {
		live, err := wr.reader.Get(ctx, r)
		if err != nil {
			return err
		}
		same := crud.Write{Body: live.Body}
		for _, name := range slices.Sorted(maps.Keys(r.Type.Bodies().Changeable(live.Body))) {
			if declared[name] != nil {
				same.Paths = append(same.Paths, document.Path{}.Field(name))
			}
		}
		pending, err = wr.Update(ctx, r, live, same, FreshRequest())
		return err
	})
	return pending, err
}

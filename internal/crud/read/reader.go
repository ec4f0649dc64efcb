// Package read gets and lists resources, and says that one is gone only when it really is.
package read

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Reader reads resources for one caller.
type Reader struct{ sender *transport.Sender }

// New returns a Reader.
func New(sender *transport.Sender) Reader { return Reader{sender} }

// Get reads a resource. The error's kind is NotFound only when the resource is really gone.
func (rd Reader) Get(ctx context.Context, r crud.Resource) (*crud.Object, error) {
	r, err := r.Located(ctx, address.ForExisting)
	switch {
	case err != nil:
		return nil, err
	case r.IsBundle():
		return rd.getBundle(ctx, r)
	case r.Type.Binding().ReadsByList():
		return rd.findInList(ctx, r)
	}
	object, err := rd.GetEvenIfGone(ctx, r)
	if err == nil && object.State == readiness.Gone {
		return nil, r.NotFound()
	}
	return object, err
}

// GetEvenIfGone also returns a resource that the API keeps for a while after its deletion.
func (rd Reader) GetEvenIfGone(ctx context.Context, r crud.Resource) (*crud.Object, error) {
	request, err := r.Type.Requests().Get(ctx, r.Subject())
	if err != nil {
		return nil, err
	}
	body, err := rd.sender.Call(ctx, r, request)
	if err != nil {
		return nil, err
	}
	return crud.NewObject(ctx, r.Type, r.Identity, body)
}

// GetMatching is Get under an If-Match header, which may be empty.
func (rd Reader) GetMatching(ctx context.Context, r crud.Resource, ifMatch string) (*crud.Object, error) {
	live, err := rd.Get(ctx, r)
	if err != nil || ifMatch == "" {
		return live, err
	}
	bare := func(tag string) string { return strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"\`) }
	if !slices.ContainsFunc(strings.Split(ifMatch, ","), func(tag string) bool {
		return strings.TrimSpace(tag) == "*" || live.ETag != "" && bare(tag) == bare(live.ETag)
	}) {
		if live.ETag == "" {
			return nil, fmt.Errorf("%w: %s has no etag at all, so write it without one", crud.ErrPrecondition, live.Identity)
		}
		return nil, fmt.Errorf("%w: the resource has changed since it was read, and its etag is now %s", crud.ErrPrecondition, live.ETag)
	}
	return live, nil
}

// Some APIs' reads lag behind their writes, so a change counts as ignored only after a read after each of these.
var readBackPauses = []time.Duration{200 * time.Millisecond, time.Second}

// ReadBack is given a merge and the resource after its write. It returns the resource as it was last seen, and the
// changes that the API has ignored.
func (rd Reader) ReadBack(ctx context.Context, r crud.Resource, in merge.Input, merged merge.Result, after *crud.Object) (*crud.Object, []document.Path, error) {
	_, ignored := merge.Observe(in, merged, after.Body)
	for _, pause := range readBackPauses {
		if len(ignored) == 0 {
			break
		}
		if err := upstream.Pause(ctx, pause); err != nil {
			return nil, nil, err
		}
		if now, err := rd.Get(ctx, r); err == nil {
			after = now
			_, ignored = merge.Observe(in, merged, after.Body)
		}
	}
	return after, ignored, nil
}

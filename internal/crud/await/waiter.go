package await

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Waiter follows writes for one caller.
type Waiter struct {
	sender *transport.Sender
	reader read.Reader
	recent *recent.Memory
	log    *zap.Logger
}

// New returns a Waiter.
func New(sender *transport.Sender, memory *recent.Memory, log *zap.Logger) *Waiter {
	return &Waiter{sender: sender, reader: read.New(sender), recent: memory, log: log}
}

// FollowUps are the further writes that a wait may call for.
type FollowUps interface {
	// Submit sends a request, and begins to follow it.
	Submit(context.Context, crud.Resource, binding.Verb, *wire.Request, crud.WriteOptions) (*Pending, error)
	// RollOutAgain writes a resource whose rollout has failed as it now is.
	RollOutAgain(context.Context, crud.Resource) (*Pending, error)
	// CompleteCreate sets what a create has ignored.
	CompleteCreate(ctx context.Context, r crud.Resource, created *crud.Object) (*crud.Object, error)
}

// Accept begins to follow a write, from the API's answer to it.
func (wt *Waiter) Accept(ctx context.Context, r crud.Resource, verb binding.Verb, request *wire.Request, answer map[string]any) *Pending {
	p := &Pending{Identity: r.Identity, Verb: verb, Method: request.Source.Id, request: request, recent: wt.recent}
	p.accept(ctx, r, request.Source, answer)
	r.Identity = p.Identity
	wt.recent.Note(r, verb)
	return p
}

// Await waits for a write's operation and then for readiness, under the type's deadline. It works on a Pending
// from another process. It returns the resource as of our write, an action's response, or nil after a delete.
// A failed operation or rollout is an ErrFailed. The Pending's Identity gains an id that the server made.
func (wt *Waiter) Await(ctx context.Context, r crud.Resource, p *Pending, followUps FollowUps) (*crud.Object, error) {
	if p.Finished() {
		return p.outcome.object, p.outcome.err
	}
	timeout := fmt.Errorf("the wait for %s %w after %s", p.Identity, crud.ErrTimeout, r.Type.Traits().Timeout())
	ctx, cancel := context.WithTimeoutCause(ctx, r.Type.Traits().Timeout(), timeout)
	defer cancel()
	w := &wait{Waiter: wt, followUps: followUps, resource: r, pending: p, start: time.Now(), mayBlock: true}
	if err := w.run(ctx); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, err
	}
	if p.Verb == binding.Create && p.outcome.err == nil {
		p.outcome.object, p.outcome.err = followUps.CompleteCreate(ctx, r, p.outcome.object)
	}
	return p.outcome.object, p.outcome.err
}

// AwaitReady waits for a resource that a read shows as not ready, whoever wrote it.
func (wt *Waiter) AwaitReady(ctx context.Context, r crud.Resource) (*crud.Object, error) {
	r, err := r.Located(ctx, address.ForExisting)
	if err != nil {
		return nil, err
	}
	return wt.Await(ctx, r, &Pending{Identity: r.Identity, Verb: binding.Update}, nil) // no write of ours, so none follows
}

// Poll takes one look at a write, without waiting. Once it is done, the results are those of Await.
func (wt *Waiter) Poll(ctx context.Context, r crud.Resource, p *Pending) (object *crud.Object, done bool, err error) {
	w := &wait{Waiter: wt, resource: r, pending: p}
	if p.outcome == nil && p.Operation != "" {
		err = w.poll(ctx)
	}
	if p.outcome == nil && p.Operation == "" && err == nil {
		err = w.read(ctx)
	}
	if p.outcome == nil {
		return nil, false, err
	}
	return p.outcome.object, true, p.outcome.err
}

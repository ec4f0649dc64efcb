// Package write creates, updates and deletes one resource, or runs one action, in as many calls as that takes.
package write

import (
	"context"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/bundle"
	"github.com/dm-gateway/gateway/internal/crud/guard"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Policies patches the IAM policy of an action's target.
type Policies interface {
	Patch(ctx context.Context, r crud.Resource, patch any) (*iam.Policy, error)
}

// Writer writes resources for one caller.
type Writer struct {
	sender   *transport.Sender
	reader   read.Reader
	guard    *guard.Guard
	waiter   *await.Waiter
	policies Policies
	judge    crud.Judge
}

// New returns a Writer. The guard is the sender's, and the judge may be nil.
func New(sender *transport.Sender, g *guard.Guard, waiter *await.Waiter, policies Policies, judge crud.Judge) *Writer {
	return &Writer{sender: sender, reader: read.New(sender), guard: g, waiter: waiter, policies: policies, judge: judge}
}

// FreshRequest gives the options of a write that no later attempt will repeat.
func FreshRequest() crud.WriteOptions { return crud.WriteOptions{RequestID: uuid.NewString()} }

// Submit sends a request and reads what the API made of it.
func (wr *Writer) Submit(ctx context.Context, r crud.Resource, verb binding.Verb, request *wire.Request, opts crud.WriteOptions) (*await.Pending, error) {
	if opts.ValidateOnly && !request.Source.CanValidate() {
		return nil, crud.ErrNoValidation
	}
	answer, err := wr.sender.Call(ctx, r, request)
	if err != nil {
		return nil, err
	}
	if opts.ValidateOnly {
		return await.Done(binding.Update, r.Identity, &crud.Object{Identity: r.Identity, Body: answer, State: crud.Ready}), nil
	}
	return wr.waiter.Accept(ctx, r, verb, request, answer), nil
}

// Await waits for a write, and makes any that must follow it. The results are those of await.Waiter's Await.
func (wr *Writer) Await(ctx context.Context, r crud.Resource, p *await.Pending) (*crud.Object, error) {
	return wr.waiter.Await(ctx, r, p, wr)
}

// finish returns a function that awaits the result of a write.
func (wr *Writer) finish(ctx context.Context, r crud.Resource) func(*await.Pending, error) (*crud.Object, error) {
	return func(p *await.Pending, err error) (*crud.Object, error) {
		if err != nil {
			return nil, err
		}
		return wr.Await(ctx, r, p)
	}
}

func (wr *Writer) bundles() bundle.Writer {
	unjudged := *wr
	unjudged.judge = nil
	return bundle.Writer{Reader: wr.reader, Judge: wr.judge, Singles: &unjudged, Calls: wr}
}

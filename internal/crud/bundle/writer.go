// Package bundle writes a declaration that stands for a list of resources, such as DNS records, in as few calls as its
// type allows.
package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Singles writes one member at a time, and puts nothing to the judge.
type Singles interface {
	Create(context.Context, crud.Resource, crud.WriteOptions) (*await.Pending, error)
	Update(context.Context, crud.Resource, *crud.Object, crud.Write, crud.WriteOptions) (*await.Pending, error)
	Delete(context.Context, crud.Resource, crud.WriteOptions) (*await.Pending, error)
}

// Calls sends a batch, and waits for any write.
type Calls interface {
	Submit(context.Context, crud.Resource, binding.Verb, *wire.Request, crud.WriteOptions) (*await.Pending, error)
	Await(context.Context, crud.Resource, *await.Pending) (*crud.Object, error)
}

// Writer writes bundles. Its judge sees each member's edit before the first is sent.
type Writer struct {
	Reader  read.Reader
	Judge   crud.Judge
	Singles Singles
	Calls   Calls
}

// Replace turns the live members into those of a body, and has finished when it returns.
func (w Writer) Replace(ctx context.Context, r crud.Resource, live, to map[string]any, opts crud.WriteOptions) (*await.Pending, error) {
	if opts.ValidateOnly {
		return nil, crud.ErrNoValidation
	}
	old, err := r.Members(ctx, live)
	if err != nil {
		return nil, err
	}
	wanted, err := r.Members(ctx, to)
	if err != nil {
		return nil, err
	}
	err = w.editMembers(ctx, old, wanted)
	if live != nil {
		err = staleIfOvertaken(err)
	}
	if err != nil {
		return nil, err
	}
	written, err := w.Reader.GetMembers(ctx, wanted)
	if err == nil && len(written) < len(wanted) {
		err = fmt.Errorf("a read finds only %d of its %d members", len(written), len(wanted))
	}
	if err != nil {
		return nil, halfWritten(err)
	}
	return await.Done(binding.Update, r.Identity, r.BundleOf(written)), nil
}

// Delete deletes the members that exist, and has finished when it returns.
func (w Writer) Delete(ctx context.Context, r crud.Resource, opts crud.WriteOptions) (*await.Pending, error) {
	if opts.ValidateOnly {
		return nil, crud.ErrNoValidation
	}
	members, err := r.AllMembers(ctx)
	if err != nil {
		return nil, err
	}
	err = transport.RetryConflicts(ctx, func() error {
		live, err := w.Reader.GetMembers(ctx, members)
		if err != nil {
			return err
		}
		err = w.editMembers(ctx, live, nil)
		if half, ok := errors.AsType[*halfWrittenError](err); ok && upstream.KindOf(staleIfOvertaken(half.cause)) == upstream.Conflict {
			err = half.cause // the next read shows what is left
		}
		return staleIfOvertaken(err)
	})
	if err != nil {
		return nil, err
	}
	return await.Done(binding.Delete, r.Identity, nil), nil
}

// staleIfOvertaken turns the news that one member has come or gone since the read into a conflict. It would otherwise
// pass for news of the whole bundle.
func staleIfOvertaken(err error) error {
	refusal, ok := errors.AsType[*upstream.Error](err)
	if !ok || refusal.Kind != upstream.NotFound && refusal.Kind != upstream.AlreadyExists {
		return err
	}
	stale := *refusal
	stale.Kind = upstream.Conflict
	return &stale
}

// A halfWrittenError is an ErrFailed. It only quotes its cause, since a refusal would say that nothing has changed.
type halfWrittenError struct{ cause error }

func halfWritten(cause error) error { return &halfWrittenError{cause} }

func (e *halfWrittenError) Unwrap() error { return crud.ErrFailed }

func (e *halfWrittenError) Error() string {
	return "the write failed after some of the list was changed: " + e.cause.Error()
}

// editMembers makes the edits in as few calls as the type allows.
func (w Writer) editMembers(ctx context.Context, live, wanted []crud.Member) error {
	edits, err := editsBetween(ctx, live, wanted)
	if err != nil || len(edits) == 0 {
		return err
	}
	for _, e := range edits {
		if err := w.Judge.Ask(ctx, e.proposal(), nil); err != nil {
			return err
		}
	}
	calls, send := slices.Collect(slices.Chunk(edits, 1)), w.sendEdit
	if batch := edits[0].Type.Binding().Batch(); batch != nil {
		calls, send = inBatches(batch, edits), w.sendBatch
	}
	for i, edits := range calls {
		pending, err := send(ctx, edits)
		if errors.Is(err, transport.ErrPlanned) && i < len(calls)-1 {
			continue
		}
		if err == nil {
			_, err = w.Calls.Await(ctx, edits[0].Resource, pending)
		}
		refusal, _ := errors.AsType[*upstream.Error](err)
		switch {
		case err == nil:
		case pending == nil && (i == 0 || errors.Is(err, transport.ErrPlanned) || refusal != nil && refusal.OutcomeUnknown):
			return err
		default:
			return halfWritten(err)
		}
	}
	return nil
}

// sendEdit is for a type with no batch, and is given one edit.
func (w Writer) sendEdit(ctx context.Context, edits []edit) (*await.Pending, error) {
	switch e := edits[0]; {
	case e.live == nil:
		return w.Singles.Create(ctx, e.Resource, crud.WriteOptions{})
	case e.next == nil:
		return w.Singles.Delete(ctx, e.Resource, crud.WriteOptions{})
	default:
		return w.Singles.Update(ctx, e.Resource, &crud.Object{Identity: e.Identity, Body: e.live}, crud.Write{Body: e.next, Paths: e.paths()}, crud.WriteOptions{})
	}
}

// sendBatch has no request id. If its answer is lost, a read tells what is left to do.
func (w Writer) sendBatch(ctx context.Context, edits []edit) (*await.Pending, error) {
	var deletions, additions []map[string]any
	for _, e := range edits {
		if e.live != nil {
			deletions = append(deletions, e.live)
		}
		if e.next != nil {
			additions = append(additions, e.next)
		}
	}
	first := edits[0].Member
	request, err := first.Type.Requests().Batch(ctx, first.Subject(), deletions, additions)
	if err != nil {
		return nil, err
	}
	defer w.Reader.ForgetListing(ctx, first.List())
	return w.Calls.Submit(ctx, first.Resource, await.Call, request, crud.WriteOptions{})
}

package crud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// A memberEdit takes one member from its live body to the next. One of the two is nil for a create or a delete.
type memberEdit struct {
	member
	live, next map[string]any
}

// writeBundle turns the live members into those of a body, and has finished when it returns.
func (c *Client) writeBundle(ctx context.Context, r Resource, live, to map[string]any, opts WriteOptions) (*Pending, error) {
	if opts.ValidateOnly {
		return nil, ErrNoValidation
	}
	old, err := r.members(ctx, live)
	if err != nil {
		return nil, err
	}
	wanted, err := r.members(ctx, to)
	if err != nil {
		return nil, err
	}
	err = c.editMembers(ctx, old, wanted)
	if live != nil {
		err = staleIfOvertaken(err)
	}
	if err != nil {
		return nil, err
	}
	written, err := c.readMembers(ctx, wanted)
	if err == nil && len(written) < len(wanted) {
		err = fmt.Errorf("a read finds only %d of its %d members", len(written), len(wanted))
	}
	if err != nil {
		return nil, halfWritten(err)
	}
	return finished(r.bundleOf(written)), nil
}

func (c *Client) deleteBundle(ctx context.Context, r Resource, opts WriteOptions) (*Pending, error) {
	if opts.ValidateOnly {
		return nil, ErrNoValidation
	}
	members, err := r.allMembers(ctx)
	if err != nil {
		return nil, err
	}
	err = c.RetryConflicts(ctx, func() error {
		live, err := c.readMembers(ctx, members)
		if err != nil {
			return err
		}
		err = c.editMembers(ctx, live, nil)
		if half, ok := errors.AsType[*halfWrittenError](err); ok && upstream.KindOf(staleIfOvertaken(half.cause)) == upstream.Conflict {
			err = half.cause // the next read shows what is left
		}
		return staleIfOvertaken(err)
	})
	if err != nil {
		return nil, err
	}
	return &Pending{Identity: r.Identity, Verb: binding.Delete, outcome: &outcome{}}, nil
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

func (e *halfWrittenError) Unwrap() error { return ErrFailed }

func (e *halfWrittenError) Error() string {
	return "the write failed after some of the list was changed: " + e.cause.Error()
}

// editMembers makes the edits in as few calls as the type allows.
func (c *Client) editMembers(ctx context.Context, live, wanted []member) error {
	edits, err := editsBetween(ctx, live, wanted)
	if err != nil || len(edits) == 0 {
		return err
	}
	for _, e := range edits {
		if err := c.propose(ctx, e.proposal(), nil); err != nil {
			return err
		}
	}
	calls, send := slices.Collect(slices.Chunk(edits, 1)), c.Judged(nil).sendEdit
	if batch := edits[0].Type.Binding().Batch(); batch != nil {
		calls, send = inBatches(batch, edits), c.sendBatch
	}
	for i, edits := range calls {
		pending, err := send(ctx, edits)
		if errors.Is(err, errPlanned) && i < len(calls)-1 {
			continue
		}
		if err == nil {
			_, err = c.Await(ctx, edits[0].Resource, pending)
		}
		refusal, _ := errors.AsType[*upstream.Error](err)
		switch {
		case err == nil:
		case pending == nil && (i == 0 || errors.Is(err, errPlanned) || refusal != nil && refusal.OutcomeUnknown):
			return err
		default:
			return halfWritten(err)
		}
	}
	return nil
}

// editsBetween has the deletions first, since a new member may not be allowed beside an old one.
func editsBetween(ctx context.Context, live, wanted []member) (edits []memberEdit, err error) {
	stays, was := byKey(wanted), byKey(live)
	for _, m := range live {
		if stays[m.key] == nil && (m.Spared == nil || !m.Spared(m.Identity)) {
			edits = append(edits, memberEdit{member: m, live: m.body})
		}
	}
	for _, m := range wanted {
		e := memberEdit{member: m}
		if old := was[m.key]; old != nil {
			e.live = old.body
		}
		if e.live != nil && reflect.DeepEqual(e.live, m.body) {
			continue
		}
		if e.next, err = m.declared(ctx); err != nil {
			return nil, err
		}
		if e.live == nil || len(e.paths()) > 0 {
			edits = append(edits, e)
		}
	}
	return edits, nil
}

// paths lists the fields that an update changes.
func (e memberEdit) paths() (paths []document.Path) {
	isUnset := func(field any) bool {
		list, isList := field.([]any)
		return field == nil || isList && len(list) == 0
	}
	fields := maps.Clone(e.live)
	maps.Copy(fields, e.next)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		same := value.Equal(e.live[name], e.next[name]) || isUnset(e.live[name]) && isUnset(e.next[name])
		if field := e.Type.Field(); !same && field.Has(name) && !field.Child(name).OutputOnly() {
			paths = append(paths, document.Path{}.Field(name))
		}
	}
	return paths
}

func (e memberEdit) proposal() Proposal {
	p := Proposal{Verb: binding.Update, Resource: e.Resource, Body: e.next, Live: e.live}
	switch {
	case e.live == nil:
		p.Verb = binding.Create
	case e.next == nil:
		p.Verb = binding.Delete
	}
	return p
}

// sendEdit is for a type with no batch, and is given one edit.
func (c *Client) sendEdit(ctx context.Context, edits []memberEdit) (*Pending, error) {
	switch e := edits[0]; {
	case e.live == nil:
		return c.Create(ctx, e.Resource, WriteOptions{})
	case e.next == nil:
		return c.Delete(ctx, e.Resource, WriteOptions{})
	default:
		return c.Update(ctx, e.Resource, &Object{Identity: e.Identity, Body: e.live}, Write{Body: e.next, Paths: e.paths()}, WriteOptions{})
	}
}

// sendBatch has no request id. If its answer is lost, a read tells what is left to do.
func (c *Client) sendBatch(ctx context.Context, edits []memberEdit) (*Pending, error) {
	var deletions, additions []map[string]any
	for _, e := range edits {
		if e.live != nil {
			deletions = append(deletions, e.live)
		}
		if e.next != nil {
			additions = append(additions, e.next)
		}
	}
	first := edits[0].member
	request, err := first.Type.Requests().Batch(ctx, first.subject(), deletions, additions)
	if err != nil {
		return nil, err
	}
	defer c.forgetListing(ctx, first.list())
	return c.write(ctx, first.Resource, call, request, WriteOptions{})
}

// A load is what some edits count against a batch's limits.
type load struct{ deletions, additions, bytes int }

func (l load) with(batch *definition.Batch, edits []memberEdit) load {
	for _, e := range edits {
		if e.live != nil {
			l.deletions++
		}
		if e.next != nil {
			l.additions++
		}
		l.bytes += batch.SizeOf(e.live) + batch.SizeOf(e.next)
	}
	return l
}

func (l load) fits(batch *definition.Batch) bool {
	return (batch.MaxItems == 0 || max(l.deletions, l.additions) <= batch.MaxItems) && (batch.MaxBytes == 0 || l.bytes <= batch.MaxBytes)
}

// inBatches gives each list's edits one call, or as many as the limits ask for. A group that is too large goes alone,
// for the API to judge.
func inBatches(batch *definition.Batch, edits []memberEdit) (batches [][]memberEdit) {
	listOf := func(e memberEdit) string { return e.list().Identity.Key() }
	groupOf := func(e memberEdit) string {
		return cmp.Or(batch.GroupOf(e.live), batch.GroupOf(e.next), e.key)
	}
	for _, ofList := range gather(edits, listOf) {
		var calls [][]memberEdit
		var last load
		for _, group := range gather(ofList, groupOf) {
			last = last.with(batch, group)
			if len(calls) == 0 || !last.fits(batch) {
				calls = append(calls, nil)
				last = load{}.with(batch, group)
			}
			calls[len(calls)-1] = append(calls[len(calls)-1], group...)
		}
		batches = append(batches, calls...)
	}
	return batches
}

// gather groups edits by a key, in the order in which the keys first come.
func gather(edits []memberEdit, keyOf func(memberEdit) string) (groups [][]memberEdit) {
	places := map[string]int{}
	for _, e := range edits {
		key := keyOf(e)
		if _, known := places[key]; !known {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], e)
	}
	return groups
}

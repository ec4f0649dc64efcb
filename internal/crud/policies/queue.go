package policies

import (
	"context"
	"slices"
	"sync"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// A queuedEdit is one caller's share of a cycle.
type queuedEdit struct {
	ctx      context.Context
	resource crud.Resource
	read     *wire.Request
	// mu is held while edit runs, so that it never does after its caller has returned.
	mu     sync.Mutex
	edit   func(*iam.Policy) error
	result chan editResult
}

type editResult struct {
	policy *iam.Policy
	err    error
}

// run calls the caller's own code, unless the caller has given up. It answers the caller if that fails.
func (e *queuedEdit) run(code func() error) (ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	err := context.Cause(e.ctx)
	if err == nil {
		err = code()
	}
	if err != nil {
		e.result <- editResult{err: err}
	}
	return err == nil
}

// applyEdits returns the edited policy, and the edits that it holds. The others have been answered.
func applyEdits(before *iam.Policy, edits []*queuedEdit) (*iam.Policy, []*queuedEdit) {
	policy := before
	var preparations []func() error
	edits = slices.DeleteFunc(edits, func(e *queuedEdit) bool {
		edited := policy.Clone()
		ok := e.run(func() error { return e.edit(edited) })
		if ok {
			policy, preparations = edited, append(preparations, edited.Preparation())
		}
		return !ok
	})
	prepared := slices.Clone(edits)
	var running sync.WaitGroup
	for i, prepare := range preparations {
		if prepare != nil {
			running.Go(func() {
				if !edits[i].run(prepare) {
					prepared[i] = nil
				}
			})
		}
	}
	running.Wait()
	if slices.Contains(prepared, nil) {
		return applyEdits(before, slices.DeleteFunc(prepared, func(e *queuedEdit) bool { return e == nil }))
	}
	return policy, edits
}

// Queues holds the edits that wait for each policy. A policy has an entry while a goroutine serves it.
type Queues struct {
	mu      sync.Mutex
	waiting map[string][]*queuedEdit
}

// join queues an edit, and reports whether the queue needs someone to serve it.
func (q *Queues) join(key string, e *queuedEdit) (unserved bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == nil {
		q.waiting = map[string][]*queuedEdit{}
	}
	queue, served := q.waiting[key]
	q.waiting[key] = append(queue, e)
	return !served
}

// take empties a queue. With last, one that was empty already is left unserved.
func (q *Queues) take(key string, last bool) []*queuedEdit {
	q.mu.Lock()
	defer q.mu.Unlock()
	edits := q.waiting[key]
	if q.waiting[key] = nil; len(edits) == 0 && last {
		delete(q.waiting, key)
	}
	return edits
}

func (ed Editor) serve(key, queue string) {
	for {
		edits := ed.queues.take(queue, true)
		if len(edits) == 0 {
			return
		}
		sender, ctx := ed.sender.Detached(edits[0].ctx)
		shared := New(sender, ed.recent, ed.queues, nil)
		shared.cycle(ctx, key, edits, func() []*queuedEdit { return ed.queues.take(queue, false) })
	}
}

// whileWanted returns a context that ends once every edit's caller has given up. A write that was still being
// retried could otherwise land after its deployment had been stopped and deleted.
func whileWanted(ctx context.Context, edits []*queuedEdit) (context.Context, context.CancelFunc) {
	wanted, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for _, e := range edits {
			select {
			case <-e.ctx.Done():
			case <-wanted.Done():
			}
		}
	}()
	return wanted, cancel
}

// cycle reads, edits and writes for a batch, and answers each of its edits. Edits that latecomers gives after
// the read go along.
func (ed Editor) cycle(ctx context.Context, key string, edits []*queuedEdit, latecomers func() []*queuedEdit) {
	r, read := edits[0].resource, edits[0].read
	var policy *iam.Policy
	err := transport.RetryConflicts(ctx, func() error {
		before, err := readPolicy(ctx, ed.sender, r, read)
		if err != nil {
			return err
		}
		if latecomers != nil {
			edits = append(edits, latecomers()...)
		}
		policy, edits = applyEdits(before, edits)
		if policy.SameBindings(before) {
			return nil
		}
		wanted, release := whileWanted(ctx, slices.Clone(edits))
		defer release()
		policy, err = ed.writePolicy(wanted, r, key, policy.JSON())
		if err == nil {
			ed.recent.NoteGrants(r.Identity, before, policy)
		}
		return err
	})
	if half := len(edits) / 2; upstream.KindOf(err) == upstream.Invalid && half > 0 {
		ed.cycle(ctx, key, edits[:half:half], nil) // find whose member was refused
		ed.cycle(ctx, key, edits[half:], nil)
		return
	}
	for _, e := range edits {
		if err != nil {
			e.result <- editResult{err: err}
		} else {
			e.result <- editResult{policy: policy.Clone()}
		}
	}
}

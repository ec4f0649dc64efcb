package crud

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// policyRead locates r and builds the read of its policy. The key is equal for reads that may be shared.
func (c *Client) policyRead(ctx context.Context, r Resource) (_ Resource, _ *wire.Request, key string, err error) {
	if _, err := r.Type.Binding().Method(binding.GetPolicy); err != nil {
		return r, nil, "", err
	}
	if r, err = r.located(ctx, address.ForExisting); err != nil {
		return r, nil, "", err
	}
	request, err := r.Type.Requests().GetPolicy(ctx, r.subject())
	if err != nil {
		return r, nil, "", err
	}
	return r, request, flightKey(request), c.admit(ctx, r, request)
}

func flightKey(read *wire.Request) string {
	return fmt.Sprint(read.URL, read.Header, read.Sign, read.BasicAuth)
}

func (c *Client) readPolicy(ctx context.Context, r Resource, request *wire.Request) (*Policy, error) {
	answer, err := c.call(ctx, r, request)
	if err != nil {
		return nil, err
	}
	return parsePolicy(answer)
}

// GetPolicy reads the policy of a resource, or of a grant's target. Concurrent reads of one policy are shared.
func (c *Client) GetPolicy(ctx context.Context, r Resource) (*Policy, error) {
	r, request, key, err := c.policyRead(ctx, r)
	if err != nil {
		return nil, err
	}
	if dryRunOf(ctx) != nil {
		return c.readPolicy(ctx, r, request)
	}
	policy, err := shared(ctx, c, key, func(c *Client, ctx context.Context) (*Policy, error) { return c.readPolicy(ctx, r, request) })
	if err != nil {
		return nil, err
	}
	return policy.clone(), nil
}

// shared runs work once for all who ask for key meanwhile. It outlives a caller that gives up, and is not
// guarded: each caller has been admitted already.
func shared[T any](ctx context.Context, c *Client, key string, work func(*Client, context.Context) (T, error)) (T, error) {
	flight := c.flights.DoChan(key, func() (any, error) { return work(c.detached(ctx)) })
	select {
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	case result := <-flight:
		return result.Val.(T), result.Err
	}
}

// SetPolicy replaces a policy, and returns the new one. An etag in it makes the write conditional.
func (c *Client) SetPolicy(ctx context.Context, r Resource, policy map[string]any) (*Policy, error) {
	if _, err := ParseBindings(policy["bindings"]); err != nil {
		return nil, fmt.Errorf("policy.bindings: %w", err)
	}
	r, _, key, err := c.policyRead(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := c.proposePolicy(ctx, r, policy); err != nil {
		return nil, err
	}
	written, err := c.writePolicy(ctx, r, key, policy)
	if err == nil {
		c.recent.noteGrants(r.Identity, &Policy{}, written)
	}
	return written, err
}

func (c *Client) writePolicy(ctx context.Context, r Resource, key string, policy map[string]any) (*Policy, error) {
	versioned := map[string]any{}
	maps.Copy(versioned, policy)
	versioned["version"] = json.Number(strconv.Itoa(r.Type.Traits().PolicyVersion()))
	request, err := r.Type.Requests().SetPolicy(ctx, r.subject(), versioned)
	if err != nil {
		return nil, err
	}
	defer c.flights.Forget(key) // a read that began before this write is not for those who come after it
	return c.readPolicy(ctx, r, request)
}

// PatchPolicy applies {"add": [bindings], "remove": [bindings]}, and returns the new policy.
func (c *Client) PatchPolicy(ctx context.Context, r Resource, patch any) (*Policy, error) {
	var lists struct {
		Add    any `json:"add"`
		Remove any `json:"remove"`
	}
	if err := tree.Decode(patch, &lists); err != nil {
		return nil, err
	}
	add, err := ParseBindings(lists.Add)
	if err != nil {
		return nil, fmt.Errorf("add: %w", err)
	}
	remove, err := ParseBindings(lists.Remove)
	if err != nil {
		return nil, fmt.Errorf("remove: %w", err)
	}
	if err := c.proposeGrants(ctx, r, add); err != nil {
		return nil, err
	}
	return c.modify(ctx, r, func(p *Policy) error {
		for _, b := range remove {
			p.Remove(b)
		}
		for _, b := range add {
			p.Add(b)
		}
		return nil
	})
}

// ModifyPolicy reads a policy, edits it and writes it under its etag; a conflict starts again from the read, so
// edit may run more than once. Nothing is written if nothing changed. Concurrent edits of one policy share a
// cycle, and one that the API refuses does not fail the others.
func (c *Client) ModifyPolicy(ctx context.Context, r Resource, edit func(*Policy) error) error {
	_, err := c.modify(ctx, r, edit)
	return err
}

// A policyEdit is one caller's share of a cycle.
type policyEdit struct {
	ctx      context.Context
	resource Resource
	read     *wire.Request
	// mu is held while edit runs, so that it never does after its caller has returned.
	mu     sync.Mutex
	edit   func(*Policy) error
	result chan policyResult
}

type policyResult struct {
	policy *Policy
	err    error
}

// run calls the caller's own code, unless the caller has given up. It answers the caller if that fails.
func (e *policyEdit) run(code func() error) (ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	err := context.Cause(e.ctx)
	if err == nil {
		err = code()
	}
	if err != nil {
		e.result <- policyResult{err: err}
	}
	return err == nil
}

// applyEdits returns the edited policy, and the edits that it holds. The others have been answered.
func applyEdits(before *Policy, edits []*policyEdit) (*Policy, []*policyEdit) {
	policy := before
	var preparations []func() error
	edits = slices.DeleteFunc(edits, func(e *policyEdit) bool {
		edited := policy.clone()
		ok := e.run(func() error { return e.edit(edited) })
		if ok {
			policy, preparations = edited, append(preparations, edited.preparation)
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
		return applyEdits(before, slices.DeleteFunc(prepared, func(e *policyEdit) bool { return e == nil }))
	}
	return policy, edits
}

// policyQueues holds the edits that wait for each policy. A policy has an entry while a goroutine serves it.
type policyQueues struct {
	mu      sync.Mutex
	waiting map[string][]*policyEdit
}

// join queues an edit, and reports whether the queue needs someone to serve it.
func (q *policyQueues) join(key string, e *policyEdit) (unserved bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == nil {
		q.waiting = map[string][]*policyEdit{}
	}
	queue, served := q.waiting[key]
	q.waiting[key] = append(queue, e)
	return !served
}

// take empties a queue. With last, one that was empty already is left unserved.
func (q *policyQueues) take(key string, last bool) []*policyEdit {
	q.mu.Lock()
	defer q.mu.Unlock()
	edits := q.waiting[key]
	if q.waiting[key] = nil; len(edits) == 0 && last {
		delete(q.waiting, key)
	}
	return edits
}

func (c *Client) modify(ctx context.Context, r Resource, edit func(*Policy) error) (*Policy, error) {
	r, read, key, err := c.policyRead(ctx, r)
	if err != nil {
		return nil, err
	}
	write, err := r.Type.Requests().SetPolicy(ctx, r.subject(), nil)
	if err == nil {
		err = c.admit(ctx, r, write)
	}
	if err != nil {
		return nil, err
	}
	e := &policyEdit{ctx: ctx, resource: r, read: read, edit: edit, result: make(chan policyResult, 1)}
	if dryRunOf(ctx) != nil {
		c.cycle(ctx, key, []*policyEdit{e}, nil)
	} else if queue := key + write.URL; c.policies.join(queue, e) {
		go c.serve(key, queue)
	}
	select {
	case result := <-e.result:
		return result.policy, result.err
	case <-ctx.Done():
		e.mu.Lock()
		defer e.mu.Unlock()
		return nil, context.Cause(ctx)
	}
}

func (c *Client) serve(key, queue string) {
	for {
		edits := c.policies.take(queue, true)
		if len(edits) == 0 {
			return
		}
		shared, ctx := c.detached(edits[0].ctx)
		shared.cycle(ctx, key, edits, func() []*policyEdit { return c.policies.take(queue, false) })
	}
}

// whileWanted returns a context that ends once every edit's caller has given up. A write that was still being
// retried could otherwise land after its deployment had been stopped and deleted.
func whileWanted(ctx context.Context, edits []*policyEdit) (context.Context, context.CancelFunc) {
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
func (c *Client) cycle(ctx context.Context, key string, edits []*policyEdit, latecomers func() []*policyEdit) {
	r, read := edits[0].resource, edits[0].read
	var policy *Policy
	err := c.RetryConflicts(ctx, func() error {
		before, err := c.readPolicy(ctx, r, read)
		if err != nil {
			return err
		}
		if latecomers != nil {
			edits = append(edits, latecomers()...)
		}
		policy, edits = applyEdits(before, edits)
		if policy.sameBindings(before) {
			return nil
		}
		wanted, release := whileWanted(ctx, slices.Clone(edits))
		defer release()
		policy, err = c.writePolicy(wanted, r, key, policy.JSON())
		if err == nil {
			c.recent.noteGrants(r.Identity, before, policy)
		}
		return err
	})
	if half := len(edits) / 2; upstream.KindOf(err) == upstream.Invalid && half > 0 {
		c.cycle(ctx, key, edits[:half:half], nil) // find whose member was refused
		c.cycle(ctx, key, edits[half:], nil)
		return
	}
	for _, e := range edits {
		if err != nil {
			e.result <- policyResult{err: err}
		} else {
			e.result <- policyResult{policy: policy.clone()}
		}
	}
}

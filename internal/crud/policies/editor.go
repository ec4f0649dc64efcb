// Package policies reads and writes IAM policies. Edits of one policy share a write, and lose none of others' changes.
package policies

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Editor reads and writes IAM policies for one caller.
type Editor struct {
	sender *transport.Sender
	recent *recent.Memory
	queues *Queues
	judge  crud.Judge
}

// New returns an Editor. All those of one Google identity take the same queues. The judge may be nil.
func New(sender *transport.Sender, memory *recent.Memory, queues *Queues, judge crud.Judge) Editor {
	return Editor{sender: sender, recent: memory, queues: queues, judge: judge}
}

// Get reads the policy of a resource, or of a grant's target. Concurrent reads of one policy are shared.
func (ed Editor) Get(ctx context.Context, r crud.Resource) (*iam.Policy, error) {
	r, request, key, err := ed.policyRead(ctx, r)
	if err != nil {
		return nil, err
	}
	if transport.IsDryRun(ctx) {
		return readPolicy(ctx, ed.sender, r, request)
	}
	policy, err := transport.Shared(ctx, ed.sender, key, func(s *transport.Sender, ctx context.Context) (*iam.Policy, error) {
		return readPolicy(ctx, s, r, request)
	})
	if err != nil {
		return nil, err
	}
	return policy.Clone(), nil
}

// Set replaces a policy, and returns the new one. An etag in it makes the write conditional.
func (ed Editor) Set(ctx context.Context, r crud.Resource, policy map[string]any) (*iam.Policy, error) {
	if err := checkPolicy(r, policy); err != nil {
		return nil, err
	}
	r, _, key, err := ed.policyRead(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := ed.proposePolicy(ctx, r, policy); err != nil {
		return nil, err
	}
	written, err := ed.writePolicy(ctx, r, key, policy)
	if err == nil {
		ed.recent.NoteGrants(r.Identity, &iam.Policy{}, written)
	}
	return written, err
}

// checkPolicy refuses unknown fields itself. Some APIs drop them, and a misspelt "bindings" would then revoke every grant.
func checkPolicy(r crud.Resource, policy map[string]any) error {
	get, err := r.Type.Binding().Method(binding.GetPolicy)
	if err != nil {
		return err
	}
	known := get.ResponseSchema.Names()
	for _, key := range slices.Sorted(maps.Keys(policy)) {
		// Beside bindings, a field that is no misspelling may be newer than the description.
		if len(known) > 0 && !slices.Contains(known, key) && (policy["bindings"] == nil || document.IsTypo(key, known)) {
			return fault.Invalid("policy.%s: unknown field%s", key, document.Suggest(key, known))
		}
	}
	if _, err := iam.ParseBindings(policy["bindings"]); err != nil {
		return fmt.Errorf("policy.bindings: %w", err)
	}
	return nil
}

// Patch applies {"add": [bindings], "remove": [bindings]}, and returns the new policy.
func (ed Editor) Patch(ctx context.Context, r crud.Resource, patch any) (*iam.Policy, error) {
	var lists struct {
		Add    any `json:"add"`
		Remove any `json:"remove"`
	}
	if err := tree.Decode(patch, &lists); err != nil {
		return nil, err
	}
	add, err := iam.ParseBindings(lists.Add)
	if err != nil {
		return nil, fmt.Errorf("add: %w", err)
	}
	remove, err := iam.ParseBindings(lists.Remove)
	if err != nil {
		return nil, fmt.Errorf("remove: %w", err)
	}
	if err := ed.proposeGrants(ctx, r, add); err != nil {
		return nil, err
	}
	return ed.Modify(ctx, r, func(p *iam.Policy) error {
		for _, b := range remove {
			p.Remove(b)
		}
		for _, b := range add {
			p.Add(b)
		}
		return nil
	})
}

// Modify reads a policy, edits it and writes it under its etag; a conflict starts again from the read, so
// edit may run more than once. Nothing is written if nothing changed. Concurrent edits of one policy share a
// cycle, and one that the API refuses does not fail the others. It returns the new policy.
func (ed Editor) Modify(ctx context.Context, r crud.Resource, edit func(*iam.Policy) error) (*iam.Policy, error) {
	r, read, key, err := ed.policyRead(ctx, r)
	if err != nil {
		return nil, err
	}
	write, err := r.Type.Requests().SetPolicy(ctx, r.Subject(), nil)
	if err == nil {
		err = ed.sender.Admit(ctx, r, write)
	}
	if err != nil {
		return nil, err
	}
	e := &queuedEdit{ctx: ctx, resource: r, read: read, edit: edit, result: make(chan editResult, 1)}
	if transport.IsDryRun(ctx) {
		ed.cycle(ctx, key, []*queuedEdit{e}, nil)
	} else if queue := key + write.URL; ed.queues.join(queue, e) {
		go ed.serve(key, queue)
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

// policyRead locates r and builds the read of its policy. The key is equal for reads that may be shared.
func (ed Editor) policyRead(ctx context.Context, r crud.Resource) (_ crud.Resource, _ *wire.Request, key string, err error) {
	if _, err := r.Type.Binding().Method(binding.GetPolicy); err != nil {
		return r, nil, "", err
	}
	if r, err = r.Located(ctx, address.ForExisting); err != nil {
		return r, nil, "", err
	}
	request, err := r.Type.Requests().GetPolicy(ctx, r.Subject())
	if err != nil {
		return r, nil, "", err
	}
	return r, request, transport.FlightKey(request), ed.sender.Admit(ctx, r, request)
}

func readPolicy(ctx context.Context, sender *transport.Sender, r crud.Resource, request *wire.Request) (*iam.Policy, error) {
	answer, err := sender.Call(ctx, r, request)
	if err != nil {
		return nil, err
	}
	return iam.ParsePolicy(answer)
}

func (ed Editor) writePolicy(ctx context.Context, r crud.Resource, key string, policy map[string]any) (*iam.Policy, error) {
	versioned := tree.Union(policy, nil)
	versioned["version"] = json.Number(strconv.Itoa(r.Type.Traits().PolicyVersion()))
	request, err := r.Type.Requests().SetPolicy(ctx, r.Subject(), versioned)
	if err != nil {
		return nil, err
	}
	defer ed.sender.Forget(key)
	return readPolicy(ctx, ed.sender, r, request)
}

func (ed Editor) proposePolicy(ctx context.Context, r crud.Resource, policy map[string]any) error {
	return ed.judge.Ask(ctx, crud.Proposal{Verb: binding.SetPolicy, Resource: r, Body: policy}, func(p *crud.Proposal) error {
		live, err := ed.Get(ctx, r)
		if err == nil {
			p.Live = live.JSON()
		}
		return err
	})
}

func (ed Editor) proposeGrants(ctx context.Context, r crud.Resource, grants []iam.Binding) error {
	return ed.judge.Ask(ctx, crud.Proposal{Verb: binding.SetPolicy, Grants: grants}, func(p *crud.Proposal) (err error) {
		p.Resource, err = r.Located(ctx, address.ForExisting)
		return err
	})
}

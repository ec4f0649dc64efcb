package crud

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// WriteOptions apply to any write. ValidateOnly gives ErrNoValidation where the API cannot.
type WriteOptions = wire.WriteOptions

// Write is a change to a live resource.
type Write struct {
	// Body is the live resource with the changes merged in.
	Body map[string]any
	// Paths are the leaves that are written or cleared.
	Paths []document.Path
}

// To is the write as a change to the live resource.
func (w Write) To(live *Object) updates.Change {
	return updates.Change{Live: live.Body, Body: w.Body, Paths: w.Paths}
}

// CheckUpdate tells, with no call, whether the write would be refused. One that a new resource could
// take gives a *updates.ReplacementError.
func (r Resource) CheckUpdate(ctx context.Context, live *Object, w Write) error {
	r.Identity = live.Identity
	return r.Type.Updates().Check(ctx, r.Subject(), w.To(live))
}

// Proposal is a write that is about to be made.
type Proposal struct {
	// Verb is Create, Update, Delete or SetPolicy. It is empty for an action.
	Verb     binding.Verb
	Resource Resource
	// Body is the resource or policy as it will be, or an action's request. Live is what it is now, if anything.
	Body, Live map[string]any
	// Grants are added to the resource's policy.
	Grants []iam.Binding
}

// A Judge may refuse a write.
type Judge func(context.Context, Proposal) error

// Ask puts a proposal to the judge, which may be nil. Only then is complete called, to fill in what takes work.
func (j Judge) Ask(ctx context.Context, p Proposal, complete func(*Proposal) error) error {
	if j == nil {
		return nil
	}
	if complete != nil {
		if err := complete(&p); err != nil {
			return err
		}
	}
	return j(ctx, p)
}

// CallBody is all that an action sends: its properties, under what its mappings make of them. With a patch to a
// policy, nothing else is sent.
func CallBody(properties, mapped map[string]any) map[string]any {
	if patch := properties[declare.PolicyPatch]; patch != nil {
		return map[string]any{declare.PolicyPatch: patch}
	}
	return tree.Union(properties, mapped)
}

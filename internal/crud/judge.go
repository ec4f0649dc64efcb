package crud

import (
	"cmp"
	"context"
	"maps"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Proposal is a write that is about to be made.
type Proposal struct {
	// Verb is Create, Update, Delete or SetPolicy. It is empty for an action.
	Verb     binding.Verb
	Resource Resource
	// Body is the resource or policy as it will be, or an action's request. Live is what it is now, if anything.
	Body, Live map[string]any
	// Grants are added to the resource's policy.
	Grants []Binding
}

// A Judge may refuse a write.
type Judge func(context.Context, Proposal) error

// Judged returns a client that puts each write to the judge first.
func (c *Client) Judged(judge Judge) *Client {
	judged := *c
	judged.judge = judge
	return &judged
}

// propose asks the judge, if there is one. Only then is complete called, to fill in what takes work.
func (c *Client) propose(ctx context.Context, p Proposal, complete func(*Proposal) error) error {
	if c.judge == nil {
		return nil
	}
	if complete != nil {
		if err := complete(&p); err != nil {
			return err
		}
	}
	return c.judge(ctx, p)
}

func (c *Client) proposeCreate(ctx context.Context, r Resource) error {
	return c.propose(ctx, Proposal{Verb: binding.Create, Resource: r}, func(p *Proposal) error {
		declared, err := c.Declare(ctx, r)
		p.Body = declared.Body
		return err
	})
}

func (c *Client) proposeDelete(ctx context.Context, r Resource) error {
	return c.propose(ctx, Proposal{Verb: binding.Delete, Resource: r}, func(p *Proposal) error {
		if !r.Type.Can(binding.Get) {
			return nil
		}
		live, err := c.Get(ctx, r)
		if err == nil {
			p.Live = live.Body
		}
		return err
	})
}

func (c *Client) proposeCall(ctx context.Context, r Resource) error {
	return c.propose(ctx, Proposal{Resource: r}, func(p *Proposal) error {
		declared, err := c.Declare(ctx, r)
		p.Body = CallBody(r.Properties, declared.Body)
		return err
	})
}

func (c *Client) proposePolicy(ctx context.Context, r Resource, policy map[string]any) error {
	return c.propose(ctx, Proposal{Verb: binding.SetPolicy, Resource: r, Body: policy}, func(p *Proposal) error {
		live, err := c.GetPolicy(ctx, r)
		if err == nil {
			p.Live = live.JSON()
		}
		return err
	})
}

func (c *Client) proposeGrants(ctx context.Context, r Resource, grants []Binding) error {
	return c.propose(ctx, Proposal{Verb: binding.SetPolicy, Grants: grants}, func(p *Proposal) (err error) {
		p.Resource, err = r.located(ctx, address.ForExisting)
		return err
	})
}

// CallBody is all that an action sends: its properties, under what its mappings make of them. With a patch to a
// policy, nothing else is sent.
func CallBody(properties, mapped map[string]any) map[string]any {
	if patch := properties[declare.PolicyPatch]; patch != nil {
		return map[string]any{declare.PolicyPatch: patch}
	}
	body := map[string]any{}
	maps.Copy(body, properties)
	maps.Copy(body, mapped)
	return body
}

// ProjectOf returns the id of the project that a write reaches, as its URL tells. It is empty where that is
// none or cannot be told, as with a project's own provider, whose mappings may aim each method elsewhere.
func (c *Client) ProjectOf(ctx context.Context, p Proposal) string {
	r := p.Resource
	if !r.Type.Provider().Builtin() {
		return ""
	}
	request, err := addressing(ctx, p)
	if err != nil {
		return ""
	}
	if request == nil {
		return r.Identity.Project
	}
	project, err := c.projectOf(ctx, scope.ReachOf(request.URL))
	if isNotFound(err) { // what would tell is still to be made
		return cmp.Or(r.Identity.Project, r.Project)
	}
	return project
}

// addressing returns a request for the proposal's resource, or nil if it has none of its own.
func addressing(ctx context.Context, p Proposal) (*wire.Request, error) {
	switch r, t := p.Resource, p.Resource.Type; {
	case t.Kind() == binding.Grant || r.Properties[declare.PolicyPatch] != nil && t.Kind() == binding.Action:
		return t.Requests().GetPolicy(ctx, r.subject())
	case r.isBundle():
		return nil, nil
	case t.Kind() == binding.Action || p.Verb == binding.Create:
		return t.Properties().CreateRequest(ctx, r.subject(), WriteOptions{})
	case t.Can(binding.Get) && !t.Binding().ReadsByList():
		return t.Requests().Get(ctx, r.subject())
	}
	return nil, nil
}

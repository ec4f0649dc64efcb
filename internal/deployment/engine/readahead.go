package engine

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/value"
)

// readAhead reads all at once what the walk would read in turn, so that a plan takes one round trip however deep
// its graph is. Whoever needs a result meets any error again.
func (p *planner) readAhead(ctx context.Context) {
	var reads []func()
	for _, r := range p.in.Records {
		if n := p.in.Config.Node(r.Name); n != nil && n.TypeName == r.Type {
			reads = append(reads, p.engine.readsOf(ctx, r)...)
		}
	}
	for _, n := range p.in.Config.Nodes {
		if len(n.Dependencies) > 0 && len(p.Records.Named(n.Name)) == 0 && p.in.Remembered == nil {
			reads = append(reads, func() { p.engine.readNew(ctx, n) })
		}
	}
	parallel.Together(reads...)
}

// readsOf returns the reads of a record's resource and of its policy.
func (e *Engine) readsOf(ctx context.Context, r *state.Record) (reads []func()) {
	if !r.Made() || r.FullName() == "" {
		return nil
	}
	ahead := func(read func(crud.Resource)) func() {
		return func() {
			if resource, err := e.Cloud.Recorded(ctx, r); err == nil {
				read(resource)
			}
		}
	}
	reads = append(reads, ahead(func(resource crud.Resource) {
		if e.Kinds.Of(resource.Type).Traits().ReadAhead {
			_, _ = e.Cloud.Read(ctx, resource, r)
		}
	}))
	if len(r.Grants) > 0 {
		reads = append(reads, ahead(func(resource crud.Resource) { _, _ = e.Cloud.Policy(ctx, resource) }))
	}
	return reads
}

// readNew reads a resource that has no record, if the config tells its identity without any reference.
func (e *Engine) readNew(ctx context.Context, n *config.Node) {
	if n.Builtin == nil || !e.Kinds.Of(n.Builtin).Traits().ReadAhead || !n.Builtin.Can(provider.Get) {
		return
	}
	properties, err := template.Substitute(n.Properties,
		func(ref template.Reference) (any, bool, error) { return value.NewUnknown(ref.Text), true, nil },
		func(name value.SecretName) (any, error) { return value.NewUnknown(string(name)), nil })
	if err != nil {
		return
	}
	resource := e.Cloud.Address(n.Builtin, n.Name, value.Placeholders(properties.(map[string]any)))
	declared, err := e.Cloud.Declare(ctx, resource)
	if err == nil && declared.Identity.Known() {
		resource.Identity = declared.Identity
		_, _ = e.Cloud.Read(ctx, resource, nil)
	}
}

package engine

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// walkAfterReads visits each node once its dependencies have been visited. What the visits would read in turn is
// read first and at once, so that a plan takes one round trip however deep its graph is.
func (p *planner) walkAfterReads(ctx context.Context, visit func(*config.Node)) {
	nodes := p.in.Config.Nodes
	graph := slices.Clone(p.in.Config.Graph)
	var reads []func()
	for i, n := range nodes {
		for _, read := range p.readsAhead(ctx, n) {
			graph[i] = append(slices.Clip(graph[i]), len(graph))
			graph = append(graph, nil)
			reads = append(reads, read)
		}
	}
	graph.WalkReading(func(i int) bool {
		if i < len(nodes) {
			visit(nodes[i])
		} else {
			reads[i-len(nodes)]()
		}
		return ctx.Err() == nil
	})
}

// readsAhead returns the reads that a node will most likely need. Whoever needs a result meets any error again.
func (p *planner) readsAhead(ctx context.Context, n *config.Node) (reads []func()) {
	records := p.Records.Named(n.Name)
	for _, r := range records {
		if r.Type == n.TypeName {
			reads = append(reads, p.engine.readsOf(ctx, r)...)
		}
	}
	if len(records) == 0 && len(n.Dependencies) > 0 && p.in.Remembered == nil {
		reads = append(reads, func() { p.engine.readNew(ctx, n) })
	}
	return reads
}

// readsOf returns the reads of a record's resource and of its policy.
func (e *Engine) readsOf(ctx context.Context, r *state.Record) (reads []func()) {
	if !r.Made() || r.FullName() == "" {
		return nil
	}
	reads = append(reads, func() {
		if resource, err := e.Cloud.Recorded(ctx, r); err == nil && e.Kinds.Of(resource.Type).Traits().ReadAhead {
			_, _ = e.Cloud.Read(ctx, resource, r)
		}
	})
	if len(r.Grants) > 0 {
		reads = append(reads, func() { e.readPolicy(ctx, r) })
	}
	return reads
}

// readPolicy reads ahead. Whoever needs the policy meets any error again.
func (e *Engine) readPolicy(ctx context.Context, r *state.Record) {
	if resource, err := e.Cloud.Recorded(ctx, r); err == nil {
		_, _ = e.Cloud.Policy(ctx, resource)
	}
}

// readNew reads a resource that has no record, if the config tells its identity without any reference.
func (e *Engine) readNew(ctx context.Context, n *config.Node) {
	if n.Builtin == nil || !e.Kinds.Of(n.Builtin).Traits().ReadAhead || !n.Builtin.Can(binding.Get) {
		return
	}
	properties, err := reference.Substitute(n.Properties,
		func(ref reference.Reference) (any, bool, error) { return value.NewUnknown(ref.Text), true, nil },
		func(name value.SecretName) (any, error) { return value.NewUnknown(string(name)), nil })
	if err != nil {
		return
	}
	resource := e.Cloud.Address(n.Builtin, n.Name, value.Placeholders(properties.(map[string]any)))
	declared, err := resource.Declare(ctx)
	if err == nil && declared.Identity.Known() {
		resource.Identity = declared.Identity
		_, _ = e.Cloud.Read(ctx, resource, nil)
	}
}

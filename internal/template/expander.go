package template

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/python"
)

// Options configures an Expander.
type Options struct {
	// TrustTemplates lets Python templates run on a system that cannot confine them.
	TrustTemplates bool
	// KeepWarm starts Python in the background now, so that the first expansion does not wait for it.
	KeepWarm bool
}

// Expander expands configs. It is safe for concurrent use, and needs Python only for configs that use templates.
type Expander struct {
	trustTemplates bool
	pool           *python.Pool
	schemas        schemaCache
}

// NewExpander returns an Expander, to be closed after use.
func NewExpander(opts Options) *Expander {
	e := &Expander{trustTemplates: opts.TrustTemplates, pool: python.NewPool(python.DefaultLimits())}
	if opts.KeepWarm {
		go e.pool.WarmUp()
	}
	return e
}

// Close ends the Expander's processes.
func (e *Expander) Close() { e.pool.Close() }

// Expand flattens a config. The user's mistakes come back together as document.Problems; an expansion that was
// stopped gives one of package python's errors. If the only mistakes are repeated names, the manifest comes
// with them, so that its resources can be checked too.
func (e *Expander) Expand(ctx context.Context, source Source, env Env) (*Manifest, error) {
	var memory meter
	if err := memory.start(ctx, source); err != nil {
		return nil, err
	}
	config, files, problems := source.read()
	if problems != nil {
		return nil, problems
	}
	c := &checker{files: files}
	x := &expansion{
		files: files, checker: c, meter: &memory, cache: &e.schemas, schemas: map[string]*document.Schema{},
		resolver: newResolver(&c.problems, env),
		renderer: &renderer{
			pool: e.pool, trustTemplates: e.trustTemplates, env: env, files: files, checker: c, meter: &memory,
			keyLines: map[string]map[string]int{},
		},
	}
	root, err := x.expandConfig(ctx, config, env)
	if err != nil {
		return nil, err
	}
	manifest := x.manifest(root)
	if err := memory.payFor(ctx, memory.parsed+x.resolver.substitutedSize); err != nil {
		return nil, err
	}
	manifest.memory = memory.taken
	problems = c.problems.List()
	if !slices.Equal(problems, c.repeats.List()) {
		return nil, problems
	}
	manifest.Repeats = problems
	return manifest, problems.Err()
}

package template

import (
	"context"

	"github.com/dm-gateway/gateway/internal/document"
)

// expansion is one call to Expand. It grows the tree of instances, which is then flattened.
type expansion struct {
	files    map[string]string // by import name
	checker  *checker
	resolver *resolver
	renderer *renderer
	meter    *meter
	cache    *schemaCache
	schemas  map[string]*document.Schema // by template; nil for a broken one

	instances, renderedSize int
}

// instance is one entry of a resources list, or the config itself.
type instance struct {
	name     string
	scope    string         // of the references written in its result
	template string         // "" for a resource and for the config
	entry    *document.Node // as written, with references scoped
	given    *document.Node // the properties that its template was run with
	stream   Stream
	children []*instance
	outputs  *outputSet
}

// expandConfig returns the root of the tree. It has ended the worker by then.
func (x *expansion) expandConfig(ctx context.Context, config *document.Node, env Env) (*instance, error) {
	defer x.renderer.releaseWorker()
	x.checker.checkRepeats(config)
	x.checker.checkImports(config)
	x.checker.checkHeader(config, env)
	root := &instance{scope: rootScope}
	err := x.expandBody(ctx, root, config, 0)
	if err == nil && x.checker.problems.List() == nil {
		x.renderer.warnOfUnread(ctx, root)
	}
	return root, err
}

// expandBody expands a config or a template's result. It notes mistakes and goes on; an error ends the expansion.
func (x *expansion) expandBody(ctx context.Context, parent *instance, body *document.Node, depth int) error {
	entries := x.checker.resourceEntries(body, parent.entry == nil)
	if x.instances += len(entries); x.instances > MaxResources {
		return document.ProblemAt(body.Position, "there are more resources than the limit of %d", MaxResources)
	}
	if err := x.meter.add(ctx, body, len(entries)); err != nil {
		return err
	}
	siblings := x.checker.siblingNames(entries)
	scoped := func(n *document.Node) *document.Node { return x.resolver.scopeReferences(n, parent.scope, siblings) }
	parent.outputs = x.resolver.readOutputs(scoped(body.Get("outputs")))
	for _, entry := range entries {
		if !x.checker.checkEntry(entry) {
			continue
		}
		child := &instance{entry: scoped(entry)}
		child.name, _ = entry.Get("name").Text()
		parent.children = append(parent.children, child)
		if typeName, _ := entry.Get("type").Text(); IsTemplate(typeName) && !x.checker.problems.Full() {
			child.template, child.scope = typeName, x.resolver.newScope(parent.scope, child.name)
			child.stream = parent.stream.inside(child.name, entry)
			if err := x.expandTemplate(ctx, child, depth+1); err != nil {
				return err
			}
			x.resolver.outputs[scopedName(parent.scope, child.name)] = child.outputs
		}
	}
	return nil
}

func (x *expansion) expandTemplate(ctx context.Context, in *instance, depth int) error {
	at := in.entry.Get("type").Position
	if depth > maxTemplateDepth {
		return document.ProblemAt(at, "templates are nested deeper than the limit of %d; does %s use itself without end?", maxTemplateDepth, in.template)
	}
	if _, imported := x.files[in.template]; !imported {
		x.checker.problems.Addf(at, "the template %q is not among the imports%s", in.template, x.checker.suggestImport(in.template))
		return nil
	}
	if err := x.renderer.stopped(ctx); err != nil {
		return in.failure(err)
	}
	properties, ok := x.applySchema(in)
	if !ok {
		return nil
	}
	in.given = properties
	body, err := x.renderer.render(ctx, in)
	if body == nil {
		return err
	}
	if x.renderedSize += properties.Size() + body.Size(); x.renderedSize > maxExpandedSize {
		return expandedTooLarge(at)
	}
	return x.expandBody(ctx, in, body, depth)
}

func expandedTooLarge(at document.Position) document.Problems {
	return document.ProblemAt(at, "the expanded config is larger than the limit of %d MB", maxExpandedSize>>20)
}

func (x *expansion) manifest(root *instance) *Manifest {
	c := x.checker
	resources, layout := flattenTree(root, c, x.resolver, x.renderedSize)
	return &Manifest{
		Resources: resources, Layout: layout, Warnings: c.warnings.List(), Slips: c.slips.List(), LacksResources: c.lacksResources,
		BoundOutputs: x.resolver.bound, Streams: x.renderer.streams,
	}
}

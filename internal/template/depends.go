package template

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
)

// link fills in DependsOn for the resources of in. scopes holds the siblings at each level around it, outermost
// first, and inherited is what the instances around it depend on.
func (f *flattener) link(in *instance, scopes []map[string]*instance, inherited []string) {
	dependsOn := slices.Clip(inherited)
	for _, listed := range f.listed[in] {
		dependsOn = append(dependsOn, f.dependency(in, listed, scopes)...)
		if !f.withinDependencyLimit(len(dependsOn), in) {
			return
		}
	}
	if in.entry != nil && in.template == "" {
		if f.edges += len(dependsOn); f.withinDependencyLimit(0, in) && len(dependsOn) > 0 {
			f.resources[f.made[in].from].DependsOn = slices.Compact(slices.Sorted(slices.Values(dependsOn)))
		}
		return
	}
	siblings := make(map[string]*instance, len(in.children))
	for _, child := range in.children {
		siblings[child.name] = child
	}
	scopes = append(scopes, siblings)
	for _, child := range in.children {
		if f.edges <= maxDependencies {
			f.link(child, scopes, dependsOn)
		}
	}
}

func (f *flattener) withinDependencyLimit(more int, in *instance) bool {
	if f.edges+more <= maxDependencies {
		return true
	}
	f.edges += more
	f.problems.Addf(in.entry.Position, "dependsOn makes more than the limit of %d dependencies", maxDependencies)
	return false
}

// dependency returns the resources that one entry of dependsOn stands for.
func (f *flattener) dependency(in *instance, listed *document.Node, scopes []map[string]*instance) (names []string) {
	name, ok := listed.Text()
	if !ok {
		f.problems.Addf(listed.Position, "dependsOn lists resource names, not %s", listed.Describe())
		return nil
	}
	target := f.findInstance(in, name, scopes)
	switch {
	case target != nil:
		for _, r := range f.resources[f.made[target].from:f.made[target].to] {
			names = append(names, r.Name)
		}
	case f.known[name] || in.template == "":
		names = []string{name}
	default:
		// Deployment Manager ignored a template's dependsOn, so configs that work there have stale ones.
		f.warnings.Addf(listed.Position, "dependsOn is ignored for %q, as nothing has that name", name)
	}
	return names
}

// findInstance returns what a name means where it is written: the nearest sibling that does not contain the
// dependant or, if no resource has the name, the only template instance that has.
func (f *flattener) findInstance(from *instance, name string, scopes []map[string]*instance) *instance {
	for _, siblings := range slices.Backward(scopes) {
		if target := siblings[name]; target != nil && !f.contains(target, from) {
			return target
		}
	}
	if named := f.templates[name]; !f.known[name] && len(named) == 1 && !f.contains(named[0], from) {
		return named[0]
	}
	return nil
}

func (f *flattener) contains(outer, inner *instance) bool {
	return f.made[outer].from <= f.made[inner].from && f.made[inner].to <= f.made[outer].to
}

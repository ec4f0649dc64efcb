package template

import (
	"context"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/python"
	"github.com/dm-gateway/gateway/internal/value"
)

// expansion is the state of one call to Expand.
type expansion struct {
	expander *Expander
	env      Env
	files    map[string]string           // by import name
	schemas  map[string]*document.Schema // by template; nil for a broken one
	outputs  map[string]*outputSet       // by the instance's scoped name
	keyLines map[string]map[string]int   // by Python template
	scopes   map[string]bool
	worker   *python.Worker
	meter    meter
	bound    []BoundOutput
	streams  []Stream // that were drawn from
	ownKey   string   // stands in for Env.Key

	lacksResources bool

	instances, renderedSize, substitutedSize, outputChain int
	problems, warnings, repeats, slips                    document.ProblemSet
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

// expandBody expands a config or a template's result. It notes mistakes and goes on; an error ends the expansion.
func (x *expansion) expandBody(ctx context.Context, parent *instance, body *document.Node, depth int) error {
	entries := x.resourceEntries(body, parent.entry == nil)
	if x.instances += len(entries); x.instances > MaxResources {
		return document.ProblemAt(body.Position, "there are more resources than the limit of %d", MaxResources)
	}
	if err := x.meter.add(ctx, body, len(entries)); err != nil {
		return err
	}
	siblings := x.siblingNames(entries)
	scoped := func(n *document.Node) *document.Node { return x.scopeReferences(n, parent.scope, siblings) }
	parent.outputs = x.readOutputs(scoped(body.Get("outputs")))
	for _, entry := range entries {
		if !x.checkEntry(entry) {
			continue
		}
		child := &instance{entry: scoped(entry)}
		child.name, _ = entry.Get("name").Text()
		parent.children = append(parent.children, child)
		if typeName, _ := entry.Get("type").Text(); IsTemplate(typeName) && !x.problems.Full() {
			child.template, child.scope = typeName, x.newScope(parent.scope, child.name)
			child.stream = parent.stream.inside(child.name, entry)
			if err := x.expandTemplate(ctx, child, depth+1); err != nil {
				return err
			}
			x.outputs[scopedName(parent.scope, child.name)] = child.outputs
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
		x.problems.Addf(at, "the template %q is not among the imports%s", in.template, x.suggestImport(in.template))
		return nil
	}
	if err := x.stopped(ctx); err != nil {
		return in.failure(err)
	}
	properties, ok := x.applySchema(in)
	if !ok {
		return nil
	}
	in.given = properties
	body, err := x.render(ctx, in)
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

func (x *expansion) suggestImport(name string) string {
	if x.problems.Full() {
		return ""
	}
	return document.Suggest(name, slices.Collect(maps.Keys(x.files)))
}

// checkImports reports the files that a config or schema lists and that were not sent with it.
func (x *expansion) checkImports(owner *document.Node) {
	imports, problems := ListedImports(owner)
	x.problems.Add(problems...)
	for _, listed := range imports {
		if _, sent := x.files[listed.Name]; !sent && !IsGlob(listed.Name) {
			x.problems.Addf(listed.At, "the import %q was not sent with the config%s", listed.Name, x.suggestImport(listed.Name))
		}
	}
}

// resourceEntries insists on the resources key, except in a config that has nothing else which could be meant for it.
func (x *expansion) resourceEntries(body *document.Node, isConfig bool) []*document.Node {
	resources, known := body.Get("resources"), []string{"imports", "resources", "outputs", "configVersion"}
	if isConfig {
		known = append(known, headerKeys...)
	}
	isUnknown := func(key string) bool { return !slices.Contains(known, key) }
	switch {
	case body.Shape != document.Map:
		x.problems.Addf(body.Position, "expected a map with the key resources but found %s", body.Describe())
	case resources == nil && isConfig && !slices.ContainsFunc(body.Keys(), isUnknown):
		x.lacksResources = true
		x.warnings.Addf(body.Position, "the key resources is missing, so this config declares nothing")
	case resources == nil:
		x.problems.Addf(body.Position, "the key resources is missing; write \"resources: []\" if there are none")
	case resources.IsNull():
		x.checkKeys(body, known...)
		x.noteSlip(document.Problem{
			Position: resources.Position, Message: "resources has no value, as in a file that was cut off; write \"resources: []\" if there are none",
		})
	case resources.Shape != document.List:
		x.problems.Addf(resources.Position, "resources must be a list, not %s", resources.Describe())
	default:
		x.checkKeys(body, known...)
		return resources.Items
	}
	return nil
}

// checkRepeats warns of a parsed text's repeated keys. Deployment Manager took them, so real configs have some.
func (x *expansion) checkRepeats(parsed *document.Node) {
	for _, repeat := range parsed.Repeats {
		if repeat.Lost {
			x.noteSlip(repeat.Problem())
		} else {
			x.warnings.Add(repeat.Problem())
		}
	}
}

func (x *expansion) noteSlip(slip document.Problem) {
	x.warnings.Add(slip)
	x.slips.Add(slip)
}

func (x *expansion) siblingNames(entries []*document.Node) map[string]document.Position {
	names := make(map[string]document.Position, len(entries))
	for _, entry := range entries {
		name, ok := entry.Get("name").Text()
		if first, repeated := names[name]; repeated {
			repeat := document.ProblemAt(entry.Get("name").Position, "the resource name %q is already used at %s", name, first)
			x.problems.Add(repeat...)
			x.repeats.Add(repeat...)
		} else if ok {
			names[name] = entry.Get("name").Position
		}
	}
	return names
}

// checkEntry reports whether an entry of a resources list is sound enough to go on with.
func (x *expansion) checkEntry(entry *document.Node) bool {
	if entry.Shape != document.Map {
		x.problems.Addf(entry.Position, "a resource must be a map with a name and a type, not %s", entry.Describe())
		return false
	}
	x.checkKeys(entry, "name", "type", "action", "properties", "metadata", "accessControl")
	name, _ := entry.Get("name").Text()
	typeName, _ := entry.Get("type").Text()
	action, _ := entry.Get("action").Text()
	_, imported := x.files[typeName]
	switch {
	case name == "":
		x.problems.Addf(entry.Position, "this resource needs a name")
	case value.Is[bool](entry.Get("name").Scalar):
		x.problems.Addf(entry.Get("name").Position, "YAML reads this name as %s; put quotes around it", entry.Get("name").Describe())
	case typeName == "" && action == "":
		x.problems.Addf(entry.Position, "the resource %q needs a type or an action", name)
	case typeName != "" && action != "":
		x.problems.Addf(entry.Position, "the resource %q has both a type and an action", name)
	case imported && !IsTemplate(typeName):
		x.problems.Addf(entry.Get("type").Position, "to be used as a type, the import %q needs a name that ends in .jinja or .py", typeName)
	default:
		return true
	}
	return false
}

// checkKeys warns of keys that mean nothing, which Deployment Manager passed over. A misspelt "properties" is a
// mistake, as an update would take it for a wish to clear them all.
func (x *expansion) checkKeys(n *document.Node, known ...string) {
	for _, entry := range n.Entries {
		if slices.Contains(known, entry.Key) || x.warnings.Full() {
			continue
		}
		switch {
		case document.Nearest(entry.Key, known) == "properties" && n.Get("properties") == nil:
			x.problems.Addf(entry.Value.Position, "unknown key %q%s", entry.Key, document.Suggest(entry.Key, known))
		case entry.Key == "dependsOn":
			x.warnings.Addf(entry.Value.Position, "dependsOn is ignored here; it belongs under metadata")
		default:
			x.warnings.Addf(entry.Value.Position, "the unknown key %q is ignored%s", entry.Key, document.Suggest(entry.Key, known))
		}
	}
}

// headerKeys are the keys with which a config says which deployment it is.
var headerKeys = []string{"name", "project", "description"}

// checkHeader warns a client that does not read the header, such as gcloud, of a config that was meant for another deployment.
func (x *expansion) checkHeader(config *document.Node) {
	for _, given := range []struct{ key, actual string }{{"name", x.env.Deployment}, {"project", x.env.Project}} {
		if written, ok := config.Get(given.key).Text(); ok && written != given.actual {
			x.warnings.Addf(config.Get(given.key).Position, "the config's %s, %q, is ignored: this deployment's is %q", given.key, written, given.actual)
		}
	}
}

package template

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// headerKeys are the keys with which a config says which deployment it is.
var headerKeys = []string{"name", "project", "description"}

// checker checks the shape of a config and of what its templates return, and keeps all that an expansion finds wrong.
type checker struct {
	files map[string]string // by import name

	problems, warnings document.ProblemSet
	repeats            document.ProblemSet // the problems that are repeated names
	slips              document.ProblemSet // the warnings by which something written may have been lost
	lacksResources     bool
}

func (c *checker) suggestImport(name string) string {
	if c.problems.Full() {
		return ""
	}
	return document.Suggest(name, slices.Collect(maps.Keys(c.files)))
}

// checkImports reports the files that a config or schema lists and that were not sent with it.
func (c *checker) checkImports(owner *document.Node) {
	imports, problems := ListedImports(owner)
	c.problems.Add(problems...)
	for _, listed := range imports {
		if _, sent := c.files[listed.Name]; !sent && !IsGlob(listed.Name) {
			c.problems.Addf(listed.At, "the import %q was not sent with the config%s", listed.Name, c.suggestImport(listed.Name))
		}
	}
}

// checkHeader warns a client that does not read the header, such as gcloud, of a config that was meant for another deployment.
func (c *checker) checkHeader(config *document.Node, env Env) {
	for _, given := range []struct{ key, actual string }{{"name", env.Deployment}, {"project", env.Project}} {
		if written, ok := config.Get(given.key).Text(); ok && written != given.actual {
			c.warnings.Addf(config.Get(given.key).Position, "the config's %s, %q, is ignored: this deployment's is %q", given.key, written, given.actual)
		}
	}
}

// resourceEntries insists on the resources key, except in a config that has nothing else which could be meant for it.
func (c *checker) resourceEntries(body *document.Node, isConfig bool) []*document.Node {
	resources, known := body.Get("resources"), []string{"imports", "resources", "outputs", "configVersion"}
	if isConfig {
		known = append(known, headerKeys...)
	}
	isUnknown := func(key string) bool { return !slices.Contains(known, key) }
	switch {
	case body.Shape != document.Map:
		c.problems.Addf(body.Position, "expected a map with the key resources but found %s", body.Describe())
	case resources == nil && isConfig && !slices.ContainsFunc(body.Keys(), isUnknown):
		c.lacksResources = true
		c.warnings.Addf(body.Position, "the key resources is missing, so this config declares nothing")
	case resources == nil:
		c.problems.Addf(body.Position, "the key resources is missing; write \"resources: []\" if there are none")
	case resources.IsNull():
		c.checkKeys(body, known...)
		c.noteSlip(document.Problem{
			Position: resources.Position, Message: "resources has no value, as in a file that was cut off; write \"resources: []\" if there are none",
		})
	case resources.Shape != document.List:
		c.problems.Addf(resources.Position, "resources must be a list, not %s", resources.Describe())
	default:
		c.checkKeys(body, known...)
		return resources.Items
	}
	return nil
}

// checkRepeats warns of a parsed text's repeated keys. Deployment Manager took them, so real configs have some.
func (c *checker) checkRepeats(parsed *document.Node) {
	for _, repeat := range parsed.Repeats {
		if repeat.Lost {
			c.noteSlip(repeat.Problem())
		} else {
			c.warnings.Add(repeat.Problem())
		}
	}
}

func (c *checker) noteSlip(slip document.Problem) {
	c.warnings.Add(slip)
	c.slips.Add(slip)
}

func (c *checker) siblingNames(entries []*document.Node) map[string]document.Position {
	names := make(map[string]document.Position, len(entries))
	for _, entry := range entries {
		name, ok := entry.Get("name").Text()
		if first, repeated := names[name]; repeated {
			repeat := document.ProblemAt(entry.Get("name").Position, "the resource name %q is already used at %s", name, first)
			c.problems.Add(repeat...)
			c.repeats.Add(repeat...)
		} else if ok {
			names[name] = entry.Get("name").Position
		}
	}
	return names
}

// checkEntry reports whether an entry of a resources list is sound enough to go on with.
func (c *checker) checkEntry(entry *document.Node) bool {
	if entry.Shape != document.Map {
		c.problems.Addf(entry.Position, "a resource must be a map with a name and a type, not %s", entry.Describe())
		return false
	}
	c.checkKeys(entry, "name", "type", "action", "properties", "metadata", "accessControl")
	name, _ := entry.Get("name").Text()
	typeName, _ := entry.Get("type").Text()
	action, _ := entry.Get("action").Text()
	_, imported := c.files[typeName]
	switch {
	case name == "":
		c.problems.Addf(entry.Position, "this resource needs a name")
	case value.Is[bool](entry.Get("name").Scalar):
		c.problems.Addf(entry.Get("name").Position, "YAML reads this name as %s; put quotes around it", entry.Get("name").Describe())
	case typeName == "" && action == "":
		c.problems.Addf(entry.Position, "the resource %q needs a type or an action", name)
	case typeName != "" && action != "":
		c.problems.Addf(entry.Position, "the resource %q has both a type and an action", name)
	case imported && !IsTemplate(typeName):
		c.problems.Addf(entry.Get("type").Position, "to be used as a type, the import %q needs a name that ends in .jinja or .py", typeName)
	default:
		return true
	}
	return false
}

// checkKeys warns of keys that mean nothing, which Deployment Manager passed over. A misspelt "properties" is a
// mistake, as an update would take it for a wish to clear them all.
func (c *checker) checkKeys(n *document.Node, known ...string) {
	for _, entry := range n.Entries {
		if slices.Contains(known, entry.Key) || c.warnings.Full() {
			continue
		}
		switch {
		case document.Nearest(entry.Key, known) == "properties" && n.Get("properties") == nil:
			c.problems.Addf(entry.Value.Position, "unknown key %q%s", entry.Key, document.Suggest(entry.Key, known))
		case entry.Key == "dependsOn":
			c.warnings.Addf(entry.Value.Position, "dependsOn is ignored here; it belongs under metadata")
		default:
			c.warnings.Addf(entry.Value.Position, "the unknown key %q is ignored%s", entry.Key, document.Suggest(entry.Key, known))
		}
	}
}

package config

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/value"
)

// Settings are a resource's metadata block.
type Settings struct {
	RuntimePolicy []string
	Ignore        []document.Path
	AllowReplace  bool
}

// When an action runs.
const (
	RunOnCreate = "CREATE"
	RunOnChange = "UPDATE_ON_CHANGE"
	RunAlways   = "UPDATE_ALWAYS"
	RunOnDelete = "DELETE"
)

func (n *Node) readSettings() {
	for _, key := range slices.Sorted(maps.Keys(n.Metadata)) {
		path := document.Path{}.Field("metadata").Field(key).String()
		given := n.Metadata[key]
		switch key {
		case "dependsOn": // the expander has read it
		case "runtimePolicy":
			n.readRuntimePolicy(path, given)
		case "ignoreChanges":
			for _, text := range n.readStrings(path, given) {
				if rule, err := document.ParsePath(text); err != nil {
					n.mistake(path, "%v", err)
				} else {
					n.Ignore = append(n.Ignore, rule)
				}
			}
		case "allowReplace":
			allowed, isBool := given.(bool)
			n.AllowReplace = allowed
			if !isBool {
				n.mistake(path, "must be true or false, not %s", value.Encode(given))
			}
		default:
			// Deployment Manager let other keys pass, so only a likely slip is refused.
			if hint := document.Suggest(key, []string{"dependsOn", "runtimePolicy", "ignoreChanges", "allowReplace"}); hint != "" {
				n.mistake(path, "unknown key%s", hint)
			}
		}
	}
}

func (n *Node) readRuntimePolicy(path string, given any) {
	known := []string{RunOnCreate, RunOnChange, RunAlways, RunOnDelete}
	n.RuntimePolicy = n.readStrings(path, given)
	for _, policy := range n.RuntimePolicy {
		if !slices.Contains(known, policy) {
			n.mistake(path, "%q is not one of %v%s", policy, known, document.Suggest(policy, known))
		}
	}
}

func (n *Node) readStrings(path string, given any) (texts []string) {
	switch given := given.(type) {
	case nil:
	case string:
		texts = append(texts, given)
	case []any:
		for _, item := range given {
			texts = append(texts, n.readStrings(path, item)...)
		}
	default:
		n.mistake(path, "must be a list of strings, but holds %s", value.Encode(given))
	}
	return texts
}

// CheckIgnoreRules refuses a rule that fits no field: it would protect nothing, silently.
func (n *Node) CheckIgnoreRules(schema *provider.Field) (faults model.Faults) {
	for _, rule := range n.Ignore {
		field := schema
		for i, step := range rule {
			if field == nil || field.Open() && field.Child(step.Key) == nil || field.Type() == "any" {
				break
			}
			next, hint := field.Items(), "; it is not a list"
			if step.Kind == document.Field {
				next, hint = field.Child(step.Key), document.Suggest(step.Key, field.Names())
				if field.Items() != nil {
					hint = "; it is a list, so write [0] or [*] first"
				}
			} else if step.Kind == document.Any && field.Open() {
				break
			}
			field = next
			if field == nil {
				faults = append(faults, n.Fault(model.CodeConditionNotMet, "metadata.ignoreChanges",
					"%s fits no field of %s at %s%s", rule, n.TypeName, rule[:i+1], hint))
			}
		}
	}
	return faults
}

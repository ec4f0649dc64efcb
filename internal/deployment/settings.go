package deployment

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
)

// settings is a resource's metadata block.
type settings struct {
	runtimePolicy []string
	ignore        []document.Path
	allowReplace  bool
}

// When an action runs.
const (
	runOnCreate = "CREATE"
	runOnChange = "UPDATE_ON_CHANGE"
	runAlways   = "UPDATE_ALWAYS"
	runOnDelete = "DELETE"
)

func (n *node) readSettings() {
	for _, key := range slices.Sorted(maps.Keys(n.Metadata)) {
		path, value := document.Path{}.Field("metadata").Field(key).String(), n.Metadata[key]
		switch key {
		case "dependsOn": // the expander has read it
		case "runtimePolicy":
			n.readRuntimePolicy(path, value)
		case "ignoreChanges":
			for _, text := range n.readStrings(path, value) {
				if rule, err := document.ParsePath(text); err != nil {
					n.mistake(path, "%v", err)
				} else {
					n.ignore = append(n.ignore, rule)
				}
			}
		case "allowReplace":
			var ok bool
			if n.allowReplace, ok = value.(bool); !ok {
				n.mistake(path, "must be true or false, not %s", encode(value))
			}
		default:
			// Deployment Manager let other keys pass, so only a likely slip is refused.
			if hint := document.Suggest(key, []string{"dependsOn", "runtimePolicy", "ignoreChanges", "allowReplace"}); hint != "" {
				n.mistake(path, "unknown key%s", hint)
			}
		}
	}
}

func (n *node) readRuntimePolicy(path string, value any) {
	known := []string{runOnCreate, runOnChange, runAlways, runOnDelete}
	n.runtimePolicy = n.readStrings(path, value)
	for _, policy := range n.runtimePolicy {
		if !slices.Contains(known, policy) {
			n.mistake(path, "%q is not one of %v%s", policy, known, document.Suggest(policy, known))
		}
	}
}

func (n *node) readStrings(path string, value any) (texts []string) {
	switch value := value.(type) {
	case nil:
	case string:
		texts = append(texts, value)
	case []any:
		for _, item := range value {
			texts = append(texts, n.readStrings(path, item)...)
		}
	default:
		n.mistake(path, "must be a list of strings, but holds %s", encode(value))
	}
	return texts
}

// checkIgnoreRules refuses a rule that fits no field: it would protect nothing, silently.
func (n *node) checkIgnoreRules(schema *provider.Field) (faults Faults) {
	for _, rule := range n.ignore {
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
			if field = next; field == nil {
				faults = append(faults, n.fault(CodeConditionNotMet, "metadata.ignoreChanges",
					"%s fits no field of %s at %s%s", rule, n.typeName, rule[:i+1], hint))
			}
		}
	}
	return faults
}

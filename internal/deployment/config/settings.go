package config

import (
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// Settings are a resource's metadata block.
type Settings struct {
	RuntimePolicy []string
	Ignore        []document.Path
	// Exact has the paths on which the config is the whole truth: its own, and those of the instances around it.
	Exact        []document.Path
	AllowReplace bool
	DeletePolicy model.DeletePolicy
	// Wait is nil without a waitUntil.
	Wait *Wait
}

// When an action runs.
const (
	RunOnCreate = "CREATE"
	RunOnChange = "UPDATE_ON_CHANGE"
	RunAlways   = "UPDATE_ALWAYS"
	RunOnDelete = "DELETE"
)

var (
	// inheritedKeys, on a template instance, apply to all that it makes. ownKeys apply to a single resource only.
	inheritedKeys = []string{"deletePolicy", "exact", "waitUntil", "timeoutSeconds"}
	ownKeys       = []string{"dependsOn", "runtimePolicy", "ignoreChanges", "allowReplace"}

	protectiveKey = document.LazyPattern(`(?i)prevent|protect|lifecycle|retain|(delet|remov|destroy).*policy|(no|skip|on)_?(delete|destroy)`)
)

// settings returns the node's metadata with what it inherits.
func (n *Node) settings() map[string]any {
	if len(n.Inherited) == 0 {
		return n.Metadata
	}
	all := maps.Clone(n.Inherited)
	for _, key := range ownKeys {
		if all[key] != nil {
			n.warn(key, "has no effect on a template instance; the template must put it on its resources")
		}
		delete(all, key)
	}
	maps.Copy(all, n.Metadata)
	return all
}

// warn gives a key's line and not the resource's name, so that a template's slip is told once however many resources have it.
func (n *Node) warn(key, message string) {
	path := document.Path{}.Field("metadata").Field(key)
	message = path.String() + " " + message
	if _, isOwn := n.Metadata[key]; isOwn && n.Locate(path).File != "" {
		message = n.Locate(path).String() + ": " + message
	}
	n.Warnings = append(n.Warnings, model.Warnf(model.WarnValidation, "", "%s", message))
}

func (n *Node) readSettings() {
	settings := n.settings()
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		path := document.Path{}.Field("metadata").Field(key).String()
		given := settings[key]
		switch key {
		case "deletePolicy":
			n.readDeletePolicy(path, given)
		case "dependsOn": // the expander has read it
		case "runtimePolicy":
			n.readRuntimePolicy(path, given)
		case "ignoreChanges":
			n.Ignore = n.readPaths(path, given)
		case "exact":
			n.readExact(path)
		case "waitUntil":
			n.readWait(path, given, settings["timeoutSeconds"])
		case "timeoutSeconds":
			if settings["waitUntil"] == nil && n.Metadata[key] != nil {
				n.warn(key, "has no effect without waitUntil")
			}
		case "allowReplace":
			allowed, isBool := given.(bool)
			n.AllowReplace = allowed
			if !isBool {
				n.mistake(path, "must be true or false, not %s", value.Encode(given))
			}
		default:
			n.readUnknown(path, key)
		}
	}
}

// Deployment Manager let other keys pass, so only a likely slip, or a key that someone would rely on, is refused.
func (n *Node) readUnknown(path, key string) {
	switch hint := document.Suggest(key, slices.Concat(ownKeys, inheritedKeys)); {
	case hint != "":
		n.mistake(path, "unknown key%s", hint)
	case protectiveKey().MatchString(key):
		n.mistake(path, "%s protects nothing here; write deletePolicy: PREVENT, or deletePolicy: ABANDON", key)
	default:
		n.warn(key, "is not a key that the gateway knows, and has no effect")
	}
}

func (n *Node) readDeletePolicy(path string, given any) {
	text, _ := given.(string)
	n.DeletePolicy = model.DeletePolicy(text)
	if !n.DeletePolicy.Keeps() && n.DeletePolicy != model.DeleteResources {
		n.mistake(path, "must be PREVENT, ABANDON or DELETE, not %s", value.Encode(given))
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

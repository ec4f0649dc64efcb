package editor

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// fromTemplate converts a template's schema. It leaves out what an editor would judge otherwise than the gateway does:
// Python's patterns, and oneOf and its kin, which are tried after the defaults are filled in.
func (b builder) fromTemplate(root *document.Node) *Schema {
	return templateConverter{b.newDefinitions(), root}.convert(root)
}

type templateConverter struct {
	definitions
	schema *document.Node
}

func (c templateConverter) convert(n *document.Node) *Schema {
	description, _ := n.Get("description").Text()
	if pointer, _ := n.Get("$ref").Text(); pointer != "" {
		s := c.refer(pointer, func() *Schema { return c.convert(c.at(pointer)) })
		s.Description = description
		return s
	}
	s := &Schema{
		Description: description, Type: texts(n.Get("type")), Default: n.Get("default").Value(),
		Minimum: n.Get("minimum").Value(), Maximum: n.Get("maximum").Value(),
	}
	s.Enum, _ = n.Get("enum").Value().([]any)
	properties := n.Get("properties")
	s.Required = slices.DeleteFunc(texts(n.Get("required")), func(name string) bool { return c.hasDefault(properties.Get(name)) })
	s.Properties = map[string]*Schema{}
	for _, name := range properties.Keys() {
		s.Properties[name] = c.convert(properties.Get(name))
	}
	if items := n.Get("items"); items.Is(document.Map) {
		s.Items = c.convert(items)
	}
	switch others := n.Get("additionalProperties"); {
	case n.Get("patternProperties") != nil:
	case others.Is(document.Map):
		s.AdditionalProperties = c.convert(others)
	case others.Value() == false:
		s.AdditionalProperties = false
	}
	return orReference(s, "")
}

func (c templateConverter) hasDefault(n *document.Node) bool {
	if pointer, _ := n.Get("$ref").Text(); pointer != "" {
		n = c.at(pointer)
	}
	return n.Get("default") != nil
}

// at returns nil for a pointer that leads nowhere in this schema.
func (c templateConverter) at(pointer string) *document.Node {
	keys := strings.Split(pointer, "/")
	if keys[0] != "#" {
		return nil
	}
	n := c.schema
	for _, key := range keys[1:] {
		n = n.Get(key)
	}
	return n
}

// texts reads a text, or a list of them.
func texts(n *document.Node) (all []string) {
	if text, ok := n.Value().(string); ok {
		return []string{text}
	}
	if n.Is(document.List) {
		for _, item := range n.Items {
			all = append(all, texts(item)...)
		}
	}
	return all
}

// Package snippet gives each type a config to paste: an example if the type is common, and otherwise a skeleton
// from its description.
package snippet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/schema"
)

// Blank stands where the author must write a value.
const Blank = "FILL_IN"

// maxDepth ends a chain of required blocks, which may lead back to itself.
const maxDepth = 6

// For returns a type's snippet, or "" if a config cannot make such a resource.
func For(d *provider.Description) string {
	if config := exampleFor(d); config != "" {
		return config
	}
	key := "type"
	switch d.Kind {
	case binding.Action.String():
		key = "action"
	case binding.Grant.String():
	default:
		if !slices.Contains(d.Verbs, binding.Create) {
			return ""
		}
	}
	s := skeleton{named: d.Schema.Index()}
	s.addPlace(d)
	if d.Kind == binding.Grant.String() {
		s.add("", "role: roles/"+Blank)
		s.add("", "member: serviceAccount:"+Blank)
	} else {
		s.addFields(d)
	}
	return fmt.Sprintf("resources:\n# Made from the API's description, which may not mark every field that is needed.\n- name: example\n  %s: %s\n  properties:\n%s", key, d.Type, s.text.String())
}

// skeleton has what a type's description calls required, with the other fields as comments.
type skeleton struct {
	named schema.Index
	text  strings.Builder
	// given are the properties that say where the resource is.
	given []string
}

func (s *skeleton) add(indent, line string) { s.text.WriteString("    " + indent + line + "\n") }

func (s *skeleton) addPlace(d *provider.Description) {
	places := map[string]string{"zone": "us-central1-a", "region": "us-central1", "location": "us-central1"}
	for _, name := range d.Locators {
		s.add("", name+": "+cmp.Or(places[name], Blank))
	}
	s.given = d.Locators
}

func (s *skeleton) addFields(d *provider.Description) {
	fields := s.named.Resolve(d.Schema).Properties
	var optional []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch field := fields[name]; {
		case field == nil || field.ReadOnly || name == "name" || name == "etag" || slices.Contains(s.given, name):
		case slices.Contains(d.Required, name):
			s.addField("", name, field, 1)
		default:
			optional = append(optional, fmt.Sprintf("# %s: %s", name, empty(s.named.Resolve(field))))
		}
	}
	for _, line := range optional {
		s.add("", line)
	}
}

// addField writes a required field, and the required fields inside it.
func (s *skeleton) addField(indent, name string, field *schema.Description, depth int) {
	field = s.named.Resolve(field)
	block := s.named.Resolve(cmp.Or(field.Items, field))
	required := block.RequiredFields()
	switch {
	case len(required) > 0 && depth < maxDepth:
		s.add(indent, name+":")
		inner := strings.Repeat(" ", len(indent))
		first := inner + "  "
		if field.Items != nil {
			first = inner + "- "
		}
		for _, child := range required {
			s.addField(first, child, block.Properties[child], depth+1)
			first = inner + "  "
		}
	case field.Type != "string":
		s.add(indent, fmt.Sprintf("%s: %s  # %s", name, empty(field), Blank))
	case len(field.Choices()) > 0:
		s.add(indent, fmt.Sprintf("%s: %s  # %s", name, Blank, strings.Join(field.Choices(), " | ")))
	default:
		s.add(indent, name+": "+Blank)
	}
}

func empty(s *schema.Description) string {
	switch s.Type {
	case "object":
		return "{}"
	case "array":
		return "[]"
	case "boolean":
		return "false"
	case "integer", "number":
		return "0"
	}
	return `""`
}

package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider"
)

const maxEnumShown = 6

type schema = provider.SchemaDescription

// typeLines shows a type: what it is, its fields, and a snippet.
func typeLines(d *provider.Description, depth int) []line {
	verbs := make([]string, len(d.Verbs))
	for i, verb := range d.Verbs {
		verbs[i] = string(verb)
	}
	facts := []line{
		{{faint, "Type"}, {bold, d.Type}},
		{{faint, "Names"}, {plain, d.Identity}},
		{{faint, "Verbs"}, {plain, strings.Join(verbs, ", ")}},
		{{faint, "Parameters"}, {plain, strings.Join(d.Parameters, ", ")}},
	}
	if d.HoldsData {
		facts = append(facts, line{{faint, "Holds data"}, {plain, "an update deletes one only after a preview"}})
	}
	for _, warning := range d.Warnings {
		facts = append(facts, line{{yellow, "Warning"}, {plain, warning}})
	}
	facts = slices.DeleteFunc(facts, func(fact line) bool { return fact[1].text == "" })
	named := schemas{}
	named.index(d.Schema)
	return slices.Concat(table("", facts), section("Fields", named.rows(d.Schema, "", depth, nil)),
		[]line{nil, {{bold, "In a config"}}}, named.snippet(d))
}

// schemas has a description's named schemas, which it spells out only once.
type schemas map[string]*schema

func (named schemas) index(s *schema) {
	if s == nil {
		return
	}
	if s.ID != "" {
		named[s.ID] = s
	}
	for _, child := range s.Properties {
		named.index(child)
	}
	named.index(s.Items)
	named.index(s.AdditionalProperties)
}

// resolved follows a reference, and is never nil.
func (named schemas) resolved(s *schema) *schema {
	if s == nil {
		return &schema{}
	}
	return cmp.Or(named[s.Ref], s)
}

// rows lists the fields under a schema, and does not enter one that it is already inside.
func (named schemas) rows(s *schema, indent string, depth int, inside []*schema) (rows []line) {
	s = named.resolved(s)
	if depth <= 0 || slices.Contains(inside, s) {
		return nil
	}
	inside = append(inside, s)
	if element := cmp.Or(s.Items, s.AdditionalProperties); element != nil && len(s.Properties) == 0 {
		return named.rows(element, indent, depth, inside)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		field := s.Properties[name]
		if field = cmp.Or(field, &schema{}); field.ReadOnly {
			rows = append(rows, line{{faint, indent + name}, {faint, named.kind(field)}, {faint, "output only"}})
			continue
		}
		rows = append(rows, line{{plain, indent + name}, {cyan, named.kind(field)}, {plain, notesOn(field)}})
		rows = append(rows, named.rows(field, indent+"  ", depth-1, inside)...)
	}
	return rows
}

func (named schemas) kind(field *schema) string {
	switch s := named.resolved(field); {
	case s.Items != nil:
		return "list of " + cmp.Or(s.Items.Type, "any")
	case s.AdditionalProperties != nil && len(s.Properties) == 0:
		return "map of " + cmp.Or(s.AdditionalProperties.Type, "any")
	case s.Type == "string" && s.Format != "":
		return strings.TrimPrefix(s.Format, "google-")
	default:
		return cmp.Or(s.Type, "any")
	}
}

func notesOn(field *schema) string {
	var notes []string
	if field.Immutable {
		notes = append(notes, "immutable")
	}
	if field.WriteOnly {
		notes = append(notes, "input only")
	}
	values := slices.DeleteFunc(slices.Clone(field.Enum), func(value string) bool { return strings.HasSuffix(value, "UNSPECIFIED") })
	if len(values) > maxEnumShown {
		values = append(values[:maxEnumShown], "…")
	}
	if len(values) > 0 {
		notes = append(notes, strings.Join(values, " | "))
	}
	return strings.Join(notes, "; ")
}

// snippet is a resource of the type, with what its name needs filled in and its other fields as comments.
func (named schemas) snippet(d *provider.Description) []line {
	key := "type"
	if strings.EqualFold(d.Kind, "action") {
		key = "action"
	}
	lines := []line{{{plain, "resources:"}}, {{plain, "- name: example"}}, {plain.of("  %s: %s", key, d.Type)}}
	place := placeOf(d)
	lines = append(lines, line{{plain, "  properties:"}})
	if place != "" {
		lines = append(lines, line{{plain, "    " + place}})
	}
	fields := named.resolved(d.Schema).Properties
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if field := cmp.Or(fields[name], &schema{}); !field.ReadOnly && name != "name" && name != "etag" && !strings.HasPrefix(place, name+":") {
			lines = append(lines, line{faint.of("    # %s: %s", name, blank(named.resolved(field)))})
		}
	}
	return lines
}

// placeOf is the property that says where a resource is, if its name has a place in it.
func placeOf(d *provider.Description) string {
	switch names := "/" + d.Identity + "/" + d.Host; {
	case strings.Contains(names, "/zones/{"):
		return "zone: us-central1-a"
	case strings.Contains(names, "/regions/{"):
		return "region: us-central1"
	case strings.Contains(names, "/locations/{"), strings.Contains(names, "{location}"):
		return "location: us-central1"
	}
	return ""
}

func blank(s *schema) string {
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

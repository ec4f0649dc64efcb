package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/schema"
)

const maxEnumShown = 6

// VerbList joins a type's verbs.
func VerbList(verbs []binding.Verb) string {
	names := make([]string, len(verbs))
	for i, verb := range verbs {
		names[i] = string(verb)
	}
	return strings.Join(names, ", ")
}

// TypeLines shows a type: what it is, its fields, and a snippet.
func TypeLines(d *provider.Description, depth int) []tty.Line {
	facts := []tty.Line{
		{tty.Faint.Text("Type"), tty.Bold.Text(d.Type)},
		{tty.Faint.Text("Names"), tty.Plain.Text(d.Identity)},
		{tty.Faint.Text("Verbs"), tty.Plain.Text(VerbList(d.Verbs))},
		{tty.Faint.Text("Parameters"), tty.Plain.Text(strings.Join(d.Parameters, ", "))},
	}
	if d.HoldsData {
		facts = append(facts, tty.Line{tty.Faint.Text("Holds data"), tty.Plain.Text("an update deletes one only after a preview")})
	}
	for _, warning := range d.Warnings {
		facts = append(facts, tty.Line{tty.Yellow.Text("Warning"), tty.Plain.Text(warning)})
	}
	lines := slices.Concat(tty.Table("", WithValues(facts)), tty.Section("Fields", schemas{d.Schema.Index()}.rows(d.Schema, "", depth, nil)))
	if d.Snippet == "" {
		return lines
	}
	lines = append(lines, nil, tty.Line{tty.Bold.Text("In a config")})
	for text := range strings.Lines(d.Snippet) {
		lines = append(lines, tty.Line{tty.Plain.Text(strings.TrimSuffix(text, "\n"))})
	}
	return lines
}

type schemas struct{ schema.Index }

// rows lists the fields under a schema, and does not enter one that it is already inside.
func (named schemas) rows(s *schema.Description, indent string, depth int, inside []*schema.Description) (rows []tty.Line) {
	s = named.Resolve(s)
	if depth <= 0 || slices.Contains(inside, s) {
		return nil
	}
	inside = append(inside, s)
	if element := cmp.Or(s.Items, s.AdditionalProperties); element != nil && len(s.Properties) == 0 {
		return named.rows(element, indent, depth, inside)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		field := s.Properties[name]
		if field = cmp.Or(field, &schema.Description{}); field.ReadOnly {
			rows = append(rows, tty.Line{tty.Faint.Text(indent + name), tty.Faint.Text(named.kind(field)), tty.Faint.Text("output only")})
			continue
		}
		rows = append(rows, tty.Line{tty.Plain.Text(indent + name), tty.Cyan.Text(named.kind(field)), tty.Plain.Text(notesOn(field))})
		rows = append(rows, named.rows(field, indent+"  ", depth-1, inside)...)
	}
	return rows
}

func (named schemas) kind(field *schema.Description) string {
	switch s := named.Resolve(field); {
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

func notesOn(field *schema.Description) string {
	var notes []string
	if field.Required {
		notes = append(notes, "required")
	}
	if field.Immutable {
		notes = append(notes, "immutable")
	}
	if field.WriteOnly {
		notes = append(notes, "input only")
	}
	values := field.Choices()
	if len(values) > maxEnumShown {
		values = append(values[:maxEnumShown], "…")
	}
	if len(values) > 0 {
		notes = append(notes, strings.Join(values, " | "))
	}
	if field.Description != "" {
		notes = append(notes, summaryOf(field.Description))
	}
	return strings.Join(notes, "; ")
}

// summaryOf is a description's first sentence, after the tags such as "Optional." that begin it.
func summaryOf(description string) string {
	var sentence string
	for sentence = range strings.SplitSeq(strings.Join(strings.Fields(description), " "), ". ") {
		if strings.Count(sentence, " ") > 1 {
			break
		}
	}
	return strings.TrimSuffix(sentence, ".")
}

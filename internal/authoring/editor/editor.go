// Package editor makes the JSON Schema by which an editor completes and checks a config.
package editor

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/authoring/snippet"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/template"
)

//go:embed config.yaml
var frame []byte

// Schema is JSON Schema, draft 7, with two keywords of yaml-language-server's own.
type Schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []any              `json:"enum,omitempty"`
	Default     any                `json:"default,omitempty"`
	Minimum     any                `json:"minimum,omitempty"`
	Maximum     any                `json:"maximum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	// AdditionalProperties is false or a *Schema.
	AdditionalProperties any                `json:"additionalProperties,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`
	AllOf                []*Schema          `json:"allOf,omitempty"`
	If                   *Schema            `json:"if,omitempty"`
	Then                 *Schema            `json:"then,omitempty"`
	Definitions          map[string]*Schema `json:"definitions,omitempty"`

	DoNotSuggest        bool   `json:"doNotSuggest,omitempty"`
	PatternErrorMessage string `json:"patternErrorMessage,omitempty"`
}

// Describer returns the description of a type that is named as in a config.
type Describer func(typeName string) (*provider.Description, error)

// Build returns the schema for the types and templates that a config uses, or with no config for the common types.
// One that cannot be read is left open, with a warning.
func Build(source *template.Source, describe Describer) (_ *Schema, warnings []string, err error) {
	b := builder{root: &Schema{}}
	if err := document.UnmarshalStrict("config.yaml", frame, b.root); err != nil {
		return nil, nil, err
	}
	var common []string
	for _, example := range snippet.Examples() {
		common = append(common, example.Type)
	}
	used := common
	files := map[string]string{}
	if source != nil {
		if used, err = typesIn(source); err != nil {
			return nil, nil, err
		}
		for _, file := range source.Imports {
			files[file.Name] = file.Content
		}
	}
	for _, name := range used {
		properties, err := b.propertiesOf(name, files, describe)
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("the properties of %s are left open: %v", name, err))
		} else if properties != nil {
			b.addCase(name, properties)
		}
	}
	b.offerTypes(slices.Concat(used, common))
	return b.root, warnings, nil
}

// typesIn lists what the config's own resources have under type or action.
func typesIn(source *template.Source) (names []string, err error) {
	config, problems := document.Parse(source.ConfigName, []byte(source.Config))
	if resources := config.Get("resources"); resources.Is(document.List) {
		for _, resource := range resources.Items {
			for _, key := range []string{"type", "action"} {
				if name, _ := resource.Get(key).Text(); name != "" && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names, problems.Err()
}

type builder struct{ root *Schema }

// propertiesOf returns nil for a template with no schema.
func (b builder) propertiesOf(name string, files map[string]string, describe Describer) (*Schema, error) {
	if _, imported := files[name]; !imported {
		described, err := describe(name)
		if err != nil {
			return nil, err
		}
		return b.fromType(described), nil
	}
	text, hasSchema := files[name+template.SchemaSuffix]
	if !hasSchema {
		return nil, nil
	}
	compiled, err := document.CompileSchema(name+template.SchemaSuffix, []byte(text))
	if err != nil {
		return nil, err
	}
	return b.fromTemplate(compiled.Root), nil
}

// addCase holds the resources of one type to its properties.
func (b builder) addCase(name string, properties *Schema) {
	properties.Type = []string{"object", "null"}
	names := func(key string) *Schema {
		return &Schema{Required: []string{key}, Properties: map[string]*Schema{key: {Enum: []any{name}}}}
	}
	resource := b.root.Definitions["resource"]
	resource.AllOf = append(resource.AllOf, &Schema{
		If:   &Schema{AnyOf: []*Schema{names("type"), names("action")}},
		Then: &Schema{Properties: map[string]*Schema{"properties": properties}},
	})
}

// offerTypes completes those names, and refuses no other.
func (b builder) offerTypes(names []string) {
	offered := &Schema{}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		offered.Enum = append(offered.Enum, name)
	}
	b.root.Definitions["resource"].Properties["type"].AnyOf = []*Schema{offered, {Type: []string{"string"}}}
}

// definitions names the parts that one type or template uses more than once.
type definitions struct {
	root *Schema
	refs map[string]string
}

func (b builder) newDefinitions() definitions { return definitions{b.root, map[string]string{}} }

// refer returns a reference to a part, which it makes the first time. The part may refer to itself.
func (d definitions) refer(name string, build func() *Schema) *Schema {
	if d.refs[name] == "" {
		key := fmt.Sprintf("part%d", len(d.root.Definitions))
		part := &Schema{}
		d.root.Definitions[key] = part
		d.refs[name] = "#/definitions/" + key
		*part = *build()
	}
	return &Schema{Ref: d.refs[name]}
}

const referencePattern = `\$\((ref|out|secret)\.`

// orReference lets text with a reference in it stand for the value. asText matches other text that will do, if any does.
// A pattern binds only text, so most values need no anyOf, whose failures editors word badly.
func orReference(s *Schema, asText string) *Schema {
	switch {
	case len(s.Enum) > 0:
		s.AnyOf = []*Schema{{Enum: s.Enum}, {Type: []string{"string"}, Pattern: referencePattern}}
		s.Enum = nil
		s.Type = nil
	case len(s.Type) > 0 && !slices.Contains(s.Type, "string"):
		s.PatternErrorMessage = fmt.Sprintf("Expected %s, or a reference.", s.Type[0])
		s.Type = append(s.Type, "string")
		s.Pattern = referencePattern
		if asText != "" {
			s.Pattern += "|" + asText
		}
	}
	return s
}

package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// SchemaDescription is a JSON schema. A named schema is spelt out once, with its ID; later uses give Ref.
type SchemaDescription struct {
	ID  string `json:"id,omitempty"`
	Ref string `json:"$ref,omitempty"`
	// Description is the API's own prose, where that was fetched.
	Description          string                        `json:"description,omitempty"`
	Type                 string                        `json:"type,omitempty"`
	Format               string                        `json:"format,omitempty"`
	Enum                 []string                      `json:"enum,omitempty"`
	Required             bool                          `json:"isRequired,omitempty"`
	ReadOnly             bool                          `json:"readOnly,omitempty"`
	WriteOnly            bool                          `json:"writeOnly,omitempty"`
	Immutable            bool                          `json:"immutable,omitempty"`
	Properties           map[string]*SchemaDescription `json:"properties,omitempty"`
	AdditionalProperties *SchemaDescription            `json:"additionalProperties,omitempty"`
	Items                *SchemaDescription            `json:"items,omitempty"`
}

// Choices are the values of an enum that mean something.
func (s *SchemaDescription) Choices() []string { return choices(s.Enum) }

func choices(enum []string) []string {
	return filter(enum, func(value string) bool { return !strings.HasSuffix(value, "UNSPECIFIED") })
}

// RequiredFields are sorted.
func (s *SchemaDescription) RequiredFields() []string {
	return filter(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return s.Properties[name] != nil && s.Properties[name].Required })
}

// Schemas has a description's named schemas.
type Schemas map[string]*SchemaDescription

// Index finds the named schemas in and under s, which may be nil.
func (s *SchemaDescription) Index() Schemas {
	named := Schemas{}
	named.add(s)
	return named
}

func (named Schemas) add(s *SchemaDescription) {
	if s == nil {
		return
	}
	if s.ID != "" && named[s.ID] == nil {
		named[s.ID] = s
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		named.add(s.Properties[name])
	}
	named.add(s.Items)
	named.add(s.AdditionalProperties)
}

// Resolve follows a reference, and never returns nil.
func (named Schemas) Resolve(s *SchemaDescription) *SchemaDescription {
	if s == nil {
		return &SchemaDescription{}
	}
	return cmp.Or(named[s.Ref], s)
}

package schema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Description is a Field as users are shown it: a JSON schema. A named schema is spelt out once, with its ID; later uses give Ref.
type Description struct {
	ID  string `json:"id,omitempty"`
	Ref string `json:"$ref,omitempty"`
	// Description is the API's own prose, where that was fetched.
	Description          string                  `json:"description,omitempty"`
	Type                 string                  `json:"type,omitempty"`
	Format               string                  `json:"format,omitempty"`
	Enum                 []string                `json:"enum,omitempty"`
	Required             bool                    `json:"isRequired,omitempty"`
	ReadOnly             bool                    `json:"readOnly,omitempty"`
	WriteOnly            bool                    `json:"writeOnly,omitempty"`
	Immutable            bool                    `json:"immutable,omitempty"`
	Properties           map[string]*Description `json:"properties,omitempty"`
	AdditionalProperties *Description            `json:"additionalProperties,omitempty"`
	Items                *Description            `json:"items,omitempty"`
}

// Describe spells out a field, and gives nil for nil.
func Describe(f *Field) *Description { return describe(f, map[string]bool{}) }

func describe(f *Field, seen map[string]bool) *Description {
	if f == nil {
		return nil
	}
	d := &Description{
		Type: f.Type(), Format: f.Format(), Enum: f.Described().Enum(),
		Required: f.Required(), ReadOnly: f.OutputOnly(), WriteOnly: f.InputOnly(), Immutable: f.Immutable(),
	}
	name := f.Described().SchemaName()
	if seen[name] && f.marked().children == nil { // what files say of its fields holds only here
		d.Ref = name
		return d
	}
	d.ID, seen[name] = name, name != ""
	for _, property := range f.Names() {
		if d.Properties == nil {
			d.Properties = map[string]*Description{}
		}
		d.Properties[property] = describe(f.Child(property), seen)
	}
	d.Items = describe(f.Items(), seen)
	d.AdditionalProperties = describe(f.Child(""), seen)
	return d
}

// Choices are the values of an enum that mean something.
func (s *Description) Choices() []string { return Choices(s.Enum) }

// RequiredFields are sorted.
func (s *Description) RequiredFields() []string {
	return tree.Filter(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return s.Properties[name] != nil && s.Properties[name].Required })
}

// An Index has a description's named schemas, by their IDs.
type Index map[string]*Description

// Index finds the named schemas in and under s, which may be nil.
func (s *Description) Index() Index {
	named := Index{}
	named.add(s)
	return named
}

func (named Index) add(s *Description) {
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
func (named Index) Resolve(s *Description) *Description {
	if s == nil {
		return &Description{}
	}
	return cmp.Or(named[s.Ref], s)
}

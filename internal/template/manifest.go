// Package template expands a Deployment Manager config and its imports into a flat list of resources.
//
// An expansion grows a tree of template instances: a renderer has package python run each template, a checker looks
// at the result, and a resolver follows references to outputs. A flattener then makes the manifest of that tree.
package template

import (
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/reference"
)

// Env is what templates read from env.
type Env struct {
	Project, ProjectNumber, Deployment, Username string
	// Time is in seconds since the epoch.
	Time int64
	// Output, if set, reads an output of another deployment. Templates get its value, never the function.
	Output func(reference.OutputName) (any, error)
	// Key gives the key of a stream of random values, which its template can read. Without it, they are new each time.
	Key func(Stream) string
}

// Manifest is the result of an expansion.
type Manifest struct {
	// Resources is in the order written, depth first. Names are unique among siblings only.
	Resources []Resource `json:"resources"`
	Layout    Layout     `json:"layout"`
	// Warnings names what was written and has no effect.
	Warnings document.Problems `json:"warnings,omitempty"`
	// Repeats are the names that siblings share. A manifest with any must not be applied.
	Repeats document.Problems `json:"repeats,omitempty"`
	// Slips are the warnings which mean that something written may have been lost, such as a second resources key.
	Slips document.Problems `json:"slips,omitempty"`
	// LacksResources marks a config with no resources key, as a file that was cut short has.
	LacksResources bool `json:"lacksResources,omitempty"`
	// BoundOutputs are the outputs of other deployments that went into the expansion.
	BoundOutputs []BoundOutput `json:"boundOutputs,omitempty"`
	// Streams are those that templates drew random values from.
	Streams []Stream `json:"-"`

	memory budget.Bytes
}

// Resource is one resource or action, with references to other resources still in place.
type Resource struct {
	Name          string         `json:"name"`
	Type          string         `json:"type,omitempty"`
	Action        string         `json:"action,omitempty"`
	Properties    map[string]any `json:"properties,omitzero"`
	Metadata      map[string]any `json:"metadata,omitzero"`
	AccessControl map[string]any `json:"accessControl,omitzero"`

	// Inherited is the metadata of the instances around this resource, without dependsOn. Where several have a key,
	// the nearest gives its value. Resources share the map.
	Inherited map[string]any `json:"inherited,omitempty"`
	// DependsOn is metadata.dependsOn as a flat list of resources: a template instance stands for all that it made,
	// and the dependsOn of the instances around this resource is included. A name that matches nothing is kept.
	DependsOn []string          `json:"dependsOn,omitempty"`
	Position  document.Position `json:"position,omitzero"`
	Places    *Places           `json:"places,omitempty"`
	// Respelt has the paths of the properties that YAML read as a boolean or number with another spelling.
	Respelt []string `json:"respelt,omitempty"`
}

// Layout is the tree of template instances and resources. The root has only Resources and Outputs.
type Layout struct {
	Name       string         `json:"name,omitempty"`
	Type       string         `json:"type,omitempty"`
	Action     string         `json:"action,omitempty"`
	Properties map[string]any `json:"properties,omitempty"`
	Resources  []Layout       `json:"resources,omitempty"`
	Outputs    []Output       `json:"outputs,omitempty"`
}

// Output is one output of the config or of a template.
type Output struct {
	Name string `json:"name"`
	// Value is as written.
	Value any `json:"value"`
	// FinalValue has templates' outputs substituted, and references to resources left in place.
	FinalValue any `json:"finalValue"`
}

// BoundOutput is another deployment's output that a template was given as a value, and may have made anything of.
type BoundOutput struct {
	Name  reference.OutputName `json:"name"`
	Value any                  `json:"value"`
}

// Expanded returns {"resources": [...]} with only the keys of the config language, for printing.
func (m *Manifest) Expanded() any {
	resources := make([]Resource, len(m.Resources))
	for i, r := range m.Resources {
		resources[i] = Resource{
			Name: r.Name, Type: r.Type, Action: r.Action, Properties: r.Properties, Metadata: r.Metadata, AccessControl: r.AccessControl,
		}
	}
	return map[string][]Resource{"resources": resources}
}

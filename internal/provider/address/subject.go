package address

import (
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// Subject is what a caller says about one resource.
type Subject struct {
	Project, Name, Location, Parent string
	Properties                      map[string]any
	// Identity, when known, addresses the resource whatever the other fields say.
	Identity   Identity
	Deployment string
	// Applied is what was declared at the last update, in the shape that a read returns; nil if there was none.
	Applied map[string]any
}

// Purpose says which parts of an identity a caller needs.
type Purpose int

// The purposes for which a resource is located.
const (
	ForCreate   Purpose = iota // the server may have still to make the id
	ForExisting                // every part
	ForList                    // every part but the id
)

// MappingInput is what mappings see.
func MappingInput(s Subject, v Values, self map[string]any) mapping.Input {
	identity := make(map[string]any, len(v))
	for key, value := range v {
		if value != "" {
			identity[key] = value
		}
	}
	resource := map[string]any{"name": s.Name, "properties": s.Properties}
	if s.Parent != "" && s.Properties["parent"] == nil {
		resource["properties"] = tree.Union(s.Properties, map[string]any{"parent": s.Parent})
	}
	if self != nil {
		resource["self"] = self
	}
	in := mapping.Input{"project": s.Project, "location": identity[LocationKey], "identity": identity, "resource": resource}
	if s.Deployment != "" {
		in["deployment"] = map[string]any{"name": s.Deployment}
	}
	return in
}

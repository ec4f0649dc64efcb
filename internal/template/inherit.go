package template

import (
	"maps"

	"github.com/dm-gateway/gateway/internal/document"
)

// inherit fills in Inherited for the resources of in. around is the metadata of the instances around it.
func (f *flattener) inherit(in *instance, around map[string]any) {
	if in.template != "" {
		around = f.withMetadataOf(in, around)
	}
	size := 0
	if len(around) > 0 {
		size, _ = document.Measure(around)
	}
	for _, child := range in.children {
		f.size += size // each resource is stored with a copy
		switch {
		case size > 0 && f.size > maxExpandedSize:
			f.problems.Add(expandedTooLarge(in.entry.Position)...)
			return
		case child.template == "":
			f.resources[f.made[child].from].Inherited = around
		default:
			f.inherit(child, around)
		}
	}
}

func (f *flattener) withMetadataOf(in *instance, around map[string]any) map[string]any {
	metadata := in.entry.Get("metadata")
	if metadata.IsNull() {
		return around
	}
	if !metadata.Is(document.Map) {
		f.problems.Addf(metadata.Position, "metadata must be a map, not %s", metadata.Describe())
	}
	own := map[string]any{}
	for _, field := range metadata.Entries {
		if field.Key != "dependsOn" && field.Key != drawKey && !field.Value.IsNull() {
			own[field.Key] = f.resolver.resolve(field.Value).Value()
		}
	}
	if len(own) == 0 {
		return around
	}
	all := map[string]any{}
	maps.Copy(all, around)
	maps.Copy(all, own)
	return all
}

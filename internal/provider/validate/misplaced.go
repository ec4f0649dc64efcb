package validate

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// maxPlaces is how many places a message names for one misplaced field.
const maxPlaces = 3

// Misplaced returns the properties that ValidateConfig would drop with a warning although the type has such a
// field somewhere else. Their author meant to set that one. Paths are relative to the properties.
func (c *Checker) Misplaced(properties map[string]any) (problems document.Problems) {
	if !c.properties.IgnoresUnknown() {
		return nil
	}
	v := c.validate(properties)
	for _, unknown := range v.unknown {
		if !v.strays[unknown.Path] {
			continue
		}
		path := tree.PathOf(unknown.Path)
		if path[len(path)-1].Key == "description" {
			continue // authors put one on any block, and nothing works otherwise for want of it
		}
		if places := placesFor(c.field, path); len(places) > 0 {
			problems = append(problems, problemAt(path, "has no effect here; it belongs at %s", strings.Join(places, " or ")))
		}
	}
	return problems
}

// placesFor finds the writable fields that have a stray's name, the nearest to it first.
func placesFor(f *schema.Field, stray document.Path) []string {
	name := stray[len(stray)-1].Key
	var found []document.Path
	var search func(block *schema.Field, at document.Path, around []string)
	search = func(block *schema.Field, at document.Path, around []string) {
		if block.Items() != nil {
			search(block.Items(), append(slices.Clip(at), document.Step{Kind: document.Any}), around)
			return
		}
		described := block.Described().SchemaName()
		if described != "" && slices.Contains(around, described) {
			return
		}
		for _, key := range block.Names() {
			if block.Child(key).OutputOnly() {
				continue
			}
			if strings.EqualFold(key, name) {
				found = append(found, at.Field(key))
			}
			search(block.Child(key), at.Field(key), append(slices.Clip(around), described))
		}
	}
	search(f, nil, nil)

	distance := func(place document.Path) int {
		shared := 0
		for shared < min(len(place), len(stray)) && tree.MatchesSoFar(place[:shared+1], stray) {
			shared++
		}
		return len(place) + len(stray) - 2*shared
	}
	slices.SortStableFunc(found, func(a, b document.Path) int { return distance(a) - distance(b) })
	var places []string
	for _, place := range found[:min(len(found), maxPlaces)] {
		places = append(places, place.String())
	}
	return places
}

package discovery

import (
	"bufio"
	"maps"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
)

// Outline is a collection's name with those of its methods.
type Outline struct {
	Collection string
	Methods    []string
}

type outlinedResource struct {
	Methods   map[string]struct{}          `json:"methods"`
	Resources map[string]*outlinedResource `json:"resources"`
}

// Outlines lists a built-in description's collections. It is far cheaper than Embedded, and keeps nothing.
func Outlines(name, version string) ([]Outline, error) {
	m, err := findMember(name, version)
	if err != nil {
		return nil, err
	}
	r, err := m.file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	head, err := bufio.NewReader(r).ReadBytes('\n') // the schemas come after it
	if err != nil {
		return nil, err
	}
	var root outlinedResource
	err = jsonv2.Unmarshal(head, &root)
	return root.appendOutlines(nil, ""), err
}

func (r *outlinedResource) appendOutlines(outlines []Outline, name string) []Outline {
	if name != "" && len(r.Methods) > 0 {
		outlines = append(outlines, Outline{name, slices.Collect(maps.Keys(r.Methods))})
	}
	for child, resource := range r.Resources {
		outlines = resource.appendOutlines(outlines, strings.TrimPrefix(name+"."+child, "."))
	}
	return outlines
}

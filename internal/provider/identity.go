package provider

import (
	"net/url"
	"slices"
	"strings"
)

// Identity says which cloud resource is meant, whatever the version, path family or provider.
type Identity struct {
	// API is a Google API's name, or another service's host.
	API      string `json:"api"`
	Project  string `json:"project,omitempty"`
	Location string `json:"location,omitempty"`
	// Parts are whatever else tells the resource from others of its id, such as its parents.
	Parts      []Part `json:"parts,omitempty"`
	Collection string `json:"collection"`
	ID         string `json:"id,omitempty"`
	// Name is the full resource name. It is for people, and takes no part in comparison.
	Name string `json:"name,omitempty"`
}

// Part is one step of an identity, such as the service of a revision.
type Part struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// InProject returns the same identity with its project named otherwise, such as by id in place of number.
func (i Identity) InProject(project string) Identity {
	i.Name = strings.Replace(i.Name, "/"+i.Project+"/", "/"+project+"/", 1)
	i.Project = project
	return i
}

// Known is false while the server has still to make the id, or a part awaits a reference.
func (i Identity) Known() bool {
	return i.ID != "" && !isUnknown(i.ID) && !isUnknown(i.Project) && !isUnknown(i.Location) &&
		!slices.ContainsFunc(i.Parts, func(p Part) bool { return isUnknown(p.ID) })
}

// Key is equal for two identities exactly when they name one resource.
func (i Identity) Key() string { return i.Family() + "/" + url.PathEscape(i.ID) }

// Family is Key without the id.
func (i Identity) Family() string {
	location := strings.ToLower(i.Location)
	if location == globalLocation {
		location = ""
	}
	segments := []string{i.API, i.Project, location}
	for _, part := range i.Parts {
		segments = append(segments, strings.ToLower(part.Kind), part.ID)
	}
	segments = append(segments, strings.ToLower(i.Collection))
	for n, segment := range segments {
		segments[n] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/")
}

// String returns the full resource name.
func (i Identity) String() string {
	if i.Name == "" {
		return i.Key()
	}
	return i.Name
}

// values holds an identity's parts by their slots' keys. Mappings see it as `.identity`.
type values map[string]string

func (t *Type) identityOf(v values) Identity {
	id := Identity{API: t.api, Collection: t.address.collection, Project: v[projectKey], Location: v[locationKey], ID: v[idKey]}
	if v[parentTypeKey] == projectsKind {
		id.Project = v[parentIDKey]
	} else if v[parentTypeKey] != "" {
		id.Parts = append(id.Parts, Part{Kind: v[parentTypeKey], ID: v[parentIDKey]})
	}
	for _, s := range t.address.slots {
		if s.isPart() && v[s.key] != "" {
			id.Parts = append(id.Parts, Part{Kind: s.key, ID: v[s.key]})
		}
	}
	id.Name = t.address.fullName(v)
	return id
}

func (t *Type) valuesOf(id Identity) values {
	v := values{projectKey: id.Project, locationKey: id.Location, idKey: id.ID}
	parts := id.Parts
	if t.address.slot(parentTypeKey) != nil {
		v[parentTypeKey], v[parentIDKey] = projectsKind, id.Project
		if id.Project == "" && len(parts) > 0 {
			v[parentTypeKey], v[parentIDKey], parts = parts[0].Kind, parts[0].ID, parts[1:]
		}
	}
	for _, part := range parts {
		for _, s := range t.address.slots {
			if s.isPart() && strings.EqualFold(s.key, part.Kind) {
				v[s.key] = part.ID
			}
		}
	}
	return v
}

// IsNumber reports whether a project or id is given by the number that Google assigned it.
func IsNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

package address

import (
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/value"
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
	return i.ID != "" && !value.IsPlaceholder(i.ID) && !value.IsPlaceholder(i.Project) && !value.IsPlaceholder(i.Location) &&
		!slices.ContainsFunc(i.Parts, func(p Part) bool { return value.IsPlaceholder(p.ID) })
}

// Key is equal for two identities exactly when they name one resource.
func (i Identity) Key() string { return i.Family() + "/" + url.PathEscape(i.ID) }

// Family is Key without the id.
func (i Identity) Family() string {
	location := strings.ToLower(i.Location)
	if location == GlobalLocation {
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

// Values holds an identity's parts by their slots' keys. Mappings see it as `.identity`.
type Values map[string]string

// IdentityOf builds the identity, and its full name, from the slots' values.
func (a *Address) IdentityOf(v Values) Identity {
	id := Identity{API: a.API, Collection: a.Collection, Project: v[ProjectKey], Location: v[LocationKey], ID: v[IDKey]}
	if v[ParentTypeKey] == ProjectsKind {
		id.Project = v[ParentIDKey]
	} else if v[ParentTypeKey] != "" {
		id.Parts = append(id.Parts, Part{Kind: v[ParentTypeKey], ID: v[ParentIDKey]})
	}
	for _, s := range a.Slots {
		if s.IsPart() && v[s.Key] != "" {
			id.Parts = append(id.Parts, Part{Kind: s.Key, ID: v[s.Key]})
		}
	}
	id.Name = a.fullName(v)
	return id
}

// ValuesOf is the reverse of IdentityOf. The identity may come from another version of the API.
func (a *Address) ValuesOf(id Identity) Values {
	v := Values{ProjectKey: id.Project, LocationKey: id.Location, IDKey: id.ID}
	parts := id.Parts
	if a.Slot(ParentTypeKey) != nil {
		v[ParentTypeKey], v[ParentIDKey] = ProjectsKind, id.Project
		if id.Project == "" && len(parts) > 0 {
			v[ParentTypeKey], v[ParentIDKey], parts = parts[0].Kind, parts[0].ID, parts[1:]
		}
	}
	for _, part := range parts {
		for _, s := range a.Slots {
			if s.IsPart() && strings.EqualFold(s.Key, part.Kind) {
				v[s.Key] = part.ID
			}
		}
	}
	return v
}

// IsNumber reports whether a project or id is given by the number that Google assigned it.
func IsNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// Package address says which resource is meant: the form of a collection's names, and the identities that fit it.
package address

import (
	"cmp"
	"slices"
	"strings"
)

// The keys of the slots that have a role. Other slots are keyed by their collection.
const (
	ProjectKey  = "project"
	LocationKey = "location"
	IDKey       = "id"
	// Some APIs take a parent of any type, as two segments.
	ParentTypeKey = "parentType"
	ParentIDKey   = "parentId"

	ProjectsKind   = "projects"
	GlobalLocation = "global"
)

const locationsKind = "locations"

// AllLocations, as a list's location, asks for every one.
const AllLocations = "-"

// IsLocationKind reports whether a collection is one of locations, zones or regions.
func IsLocationKind(kind string) bool {
	return kind == "locations" || kind == "zones" || kind == "regions"
}

// A Slot is one part of a collection's identity.
type Slot struct {
	Variable
	Key      string
	Optional bool
	// Sources are the properties that can give its value, the first one winning.
	Sources []string
}

// IsPart reports whether the slot is kept in Identity.Parts.
func (s *Slot) IsPart() bool {
	return !slices.Contains([]string{ProjectKey, LocationKey, IDKey, ParentTypeKey, ParentIDKey}, s.Key)
}

// follows reports whether the slot's value comes after that segment in a name.
func (s *Slot) follows(segment string) bool {
	return s.Kind != "" && strings.EqualFold(s.Kind, segment) ||
		s.Key == ProjectKey && segment == ProjectsKind || s.Key == LocationKey && IsLocationKind(segment)
}

// An Address is the shape of a collection's resource names.
type Address struct {
	// API is named in a way that all its versions share.
	API        string
	Slots      []*Slot
	Collection string
	// Prefix is the path before the resource name; Template is the name, with slots' keys as placeholders.
	Prefix, Template string
	// Wild says that the id may hold slashes.
	Wild bool
}

// New finds the slots in the flat path of one resource.
func New(flat, projectSegment string) *Address {
	if colon := strings.LastIndex(flat, ":"); colon > strings.LastIndexAny(flat, "/}") {
		flat = flat[:colon]
	}
	variables := VariablesOf(flat)
	a := &Address{Collection: LastPart(flat, "/"), Template: flat}
	if len(variables) == 0 {
		return a
	}
	idAt := len(variables) - 1
	for i, v := range variables {
		if v.Kind != "" {
			idAt = i
		}
	}
	keys := map[string]string{}
	for i, v := range variables {
		s := &Slot{Variable: v, Key: IDKey}
		if i != idAt {
			s.Key = a.keyFor(v, i, projectSegment)
		}
		keys[v.Name] = s.Key
		a.Slots = append(a.Slots, s)
	}
	start := strings.Index(flat, "{")
	if kind := variables[0].Kind; kind != "" {
		start = strings.LastIndex(flat[:start], kind+"/")
	}
	a.Prefix = flat[:start]
	a.Template = Fill(flat[start:], func(name string) string { return "{" + keys[name] + "}" })
	// A singleton's name goes on past its last placeholder.
	a.Collection = variables[idAt].Kind + flat[strings.LastIndex(flat, "}")+1:]
	return a
}

func (a *Address) keyFor(v Variable, position int, projectSegment string) string {
	switch {
	case position == 0 && (v.Kind == ProjectsKind || v.Kind != "" && v.Kind == projectSegment):
		return ProjectKey
	case position == 0 && v.Kind == "" && (v.Name == "project" || v.Name == "projectId"):
		return ProjectKey
	case position == 0 && v.Kind == "" && anyParent().MatchString(v.Name):
		return ParentTypeKey
	case position == 1 && v.Kind == "" && a.Slots[0].Key == ParentTypeKey:
		return ParentIDKey
	case IsLocationKind(v.Kind) && a.Slot(LocationKey) == nil && position <= 2:
		return LocationKey
	}
	s := Slot{Key: cmp.Or(v.Kind, v.Name)}
	for a.Slot(s.Key) != nil || !s.IsPart() {
		s.Key += "_"
	}
	return s.Key
}

// Slot returns the slot with that key, or nil.
func (a *Address) Slot(key string) *Slot {
	for _, s := range a.Slots {
		if s.Key == key {
			return s
		}
	}
	return nil
}

// ParentSlots are the slots that a parent's name fills.
func (a *Address) ParentSlots() []*Slot {
	at := slices.IndexFunc(a.Slots, func(s *Slot) bool { return s.Key == IDKey })
	return a.Slots[:max(0, at)]
}

// Locates reports whether a property gives a part of the identity.
func (a *Address) Locates(name string) bool {
	return name == "name" || name == "parent" ||
		slices.ContainsFunc(a.Slots, func(s *Slot) bool { return slices.Contains(s.Sources, name) })
}

func (a *Address) fullName(v Values) string {
	return Fill(a.Template, func(key string) string { return cmp.Or(v[key], "{"+key+"}") })
}

// Bind gives the slot's key for each variable of another flat path that has one.
func (a *Address) Bind(flat string) map[string]string {
	keys := map[string]string{}
	free := slices.Clone(a.Slots)
	for _, v := range VariablesOf(flat) {
		at := slices.IndexFunc(free, func(s *Slot) bool { return v.Kind != "" && s.follows(v.Kind) })
		if at < 0 {
			at = slices.IndexFunc(free, func(s *Slot) bool { return s.Name == v.Name })
		}
		if at >= 0 {
			keys[v.Name] = free[at].Key
			free = slices.Delete(free, at, at+1)
		}
	}
	return keys
}

// Read takes apart a resource's name or link, or its parent's, whole or from any collection on.
// It returns nil if some segment has no place in the address.
func (a *Address) Read(name string) Values {
	segments := strings.Split(name, "/")
	slots := a.Slots
	if strings.HasPrefix(name, "https://") || strings.HasPrefix(name, "//") {
		at := slices.IndexFunc(segments, func(segment string) bool { return len(slots) > 0 && slots[0].follows(segment) })
		if at < 0 {
			return nil
		}
		segments = segments[at:]
	}
	v := Values{}
	for len(segments) > 0 {
		at := slices.IndexFunc(slots, func(s *Slot) bool { return s.follows(segments[0]) })
		switch {
		case at >= 0 && len(segments) > 1 && slots[at].Key == IDKey && a.Wild:
			v[IDKey], segments = strings.Join(segments[1:], "/"), nil
		case at >= 0 && len(segments) > 1:
			v[slots[at].Key], segments, slots = segments[1], segments[2:], slots[at+1:]
		case len(slots) > 0 && slots[0].Kind == "" && slots[0].Name != "":
			v[slots[0].Key], segments, slots = segments[0], segments[1:], slots[1:]
		case len(v) > 0 && slices.Contains(strings.Split(a.Template, "/"), segments[0]):
			segments = segments[1:]
		default:
			return nil
		}
	}
	return v
}

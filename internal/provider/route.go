package provider

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
)

// The keys of the slots that have a role. Other slots are keyed by their collection.
const (
	projectKey  = "project"
	locationKey = "location"
	idKey       = "id"
	// Some APIs take a parent of any type, as two segments.
	parentTypeKey = "parentType"
	parentIDKey   = "parentId"

	projectsKind   = "projects"
	globalLocation = "global"
)

var (
	placeholder    = document.LazyPattern(`\{(\+?)([^{}]+)\}`)
	versionSegment = document.LazyPattern(`^(v\d[\w.]*|alpha|beta|preview|\d{4}-\d\d-\d\d)$`)
	anyParent      = document.LazyPattern(`^v\d\w*Id$`)
)

// A variable is a placeholder of a flat path. Its kind is the literal segment before it, if there is one.
type variable struct{ name, kind string }

// flatPath is a method's path with one placeholder for each segment.
func flatPath(m *discovery.Method) string {
	return strings.TrimPrefix(strings.ReplaceAll(cmp.Or(m.FlatPath, m.Path), "{+", "{"), "/")
}

func variablesOf(flat string) []variable {
	var variables []variable
	kind := ""
	for segment := range strings.SplitSeq(flat, "/") {
		if !strings.Contains(segment, "{") {
			if kind = segment; versionSegment().MatchString(segment) {
				kind = ""
			}
			continue
		}
		for _, match := range placeholder().FindAllStringSubmatch(segment, -1) {
			variables = append(variables, variable{name: match[2], kind: kind})
			kind = ""
		}
	}
	return variables
}

// matchTemplate returns the text that each placeholder of template stands for in text, or nil.
func matchTemplate(template, text string) map[string]string {
	var names []string
	pattern, end := "^", 0
	for _, at := range placeholder().FindAllStringSubmatchIndex(template, -1) {
		group := "([^/]+)"
		if at[3] > at[2] {
			group = "(.+)"
		}
		pattern += regexp.QuoteMeta(template[end:at[0]]) + group
		names, end = append(names, template[at[4]:at[5]]), at[1]
	}
	compiled, err := regexp.Compile(pattern + regexp.QuoteMeta(template[end:]) + "$")
	if err != nil {
		return nil
	}
	groups := compiled.FindStringSubmatch(text)
	if groups == nil {
		return nil
	}
	matched := make(map[string]string, len(names))
	for i, name := range names {
		matched[name] = groups[i+1]
	}
	return matched
}

// fill replaces each placeholder of a flat template.
func fill(template string, value func(name string) string) string {
	text := make([]byte, 0, 128)
	for {
		before, rest, opened := strings.Cut(template, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return string(append(text, template...))
		}
		text = append(append(text, before...), value(name)...)
		template = after
	}
}

func isLocationKind(kind string) bool {
	return kind == "locations" || kind == "zones" || kind == "regions"
}

// A slot is one part of a collection's identity.
type slot struct {
	variable
	key      string
	optional bool
	// sources are the properties that can give its value, the first one winning.
	sources []string
}

// isPart reports whether the slot is kept in Identity.Parts.
func (s *slot) isPart() bool {
	return !slices.Contains([]string{projectKey, locationKey, idKey, parentTypeKey, parentIDKey}, s.key)
}

// follows reports whether the slot's value comes after that segment in a name.
func (s *slot) follows(segment string) bool {
	return s.kind != "" && strings.EqualFold(s.kind, segment) ||
		s.key == projectKey && segment == projectsKind || s.key == locationKey && isLocationKind(segment)
}

// An address is the shape of a collection's resource names.
type address struct {
	slots      []*slot
	collection string
	// prefix is the path before the resource name; template is the name, with slots' keys as placeholders.
	prefix, template string
	// wild says that the id may hold slashes.
	wild bool
}

// newAddress finds the slots in the flat path of one resource.
func newAddress(flat, projectSegment string) *address {
	if colon := strings.LastIndex(flat, ":"); colon > strings.LastIndexAny(flat, "/}") {
		flat = flat[:colon]
	}
	variables := variablesOf(flat)
	a := &address{collection: lastPart(flat, "/"), template: flat}
	if len(variables) == 0 {
		return a
	}
	idAt := len(variables) - 1
	for i, v := range variables {
		if v.kind != "" {
			idAt = i
		}
	}
	keys := map[string]string{}
	for i, v := range variables {
		s := &slot{variable: v, key: idKey}
		if i != idAt {
			s.key = a.keyFor(v, i, projectSegment)
		}
		keys[v.name] = s.key
		a.slots = append(a.slots, s)
	}
	start := strings.Index(flat, "{")
	if kind := variables[0].kind; kind != "" {
		start = strings.LastIndex(flat[:start], kind+"/")
	}
	a.prefix = flat[:start]
	a.template = fill(flat[start:], func(name string) string { return "{" + keys[name] + "}" })
	// A singleton's name goes on past its last placeholder.
	a.collection = variables[idAt].kind + flat[strings.LastIndex(flat, "}")+1:]
	return a
}

func (a *address) keyFor(v variable, position int, projectSegment string) string {
	switch {
	case position == 0 && (v.kind == projectsKind || v.kind != "" && v.kind == projectSegment):
		return projectKey
	case position == 0 && v.kind == "" && (v.name == "project" || v.name == "projectId"):
		return projectKey
	case position == 0 && v.kind == "" && anyParent().MatchString(v.name):
		return parentTypeKey
	case position == 1 && v.kind == "" && a.slots[0].key == parentTypeKey:
		return parentIDKey
	case isLocationKind(v.kind) && a.slot(locationKey) == nil && position <= 2:
		return locationKey
	}
	s := slot{key: cmp.Or(v.kind, v.name)}
	for a.slot(s.key) != nil || !s.isPart() {
		s.key += "_"
	}
	return s.key
}

func (a *address) slot(key string) *slot {
	for _, s := range a.slots {
		if s.key == key {
			return s
		}
	}
	return nil
}

func (a *address) fullName(v values) string {
	return fill(a.template, func(key string) string { return cmp.Or(v[key], "{"+key+"}") })
}

// bind gives the slot's key for each variable of another flat path that has one.
func (a *address) bind(flat string) map[string]string {
	keys := map[string]string{}
	free := slices.Clone(a.slots)
	for _, v := range variablesOf(flat) {
		at := slices.IndexFunc(free, func(s *slot) bool { return v.kind != "" && s.follows(v.kind) })
		if at < 0 {
			at = slices.IndexFunc(free, func(s *slot) bool { return s.name == v.name })
		}
		if at >= 0 {
			keys[v.name] = free[at].key
			free = slices.Delete(free, at, at+1)
		}
	}
	return keys
}

// read takes apart a resource's name or link, or its parent's, whole or from any collection on.
// It returns nil if some segment has no place in the address.
func (a *address) read(name string) values {
	segments := strings.Split(name, "/")
	slots := a.slots
	if strings.HasPrefix(name, "https://") || strings.HasPrefix(name, "//") {
		at := slices.IndexFunc(segments, func(segment string) bool { return len(slots) > 0 && slots[0].follows(segment) })
		if at < 0 {
			return nil
		}
		segments = segments[at:]
	}
	v := values{}
	for len(segments) > 0 {
		at := slices.IndexFunc(slots, func(s *slot) bool { return s.follows(segments[0]) })
		switch {
		case at >= 0 && len(segments) > 1 && slots[at].key == idKey && a.wild:
			v[idKey], segments = strings.Join(segments[1:], "/"), nil
		case at >= 0 && len(segments) > 1:
			v[slots[at].key], segments, slots = segments[1], segments[2:], slots[at+1:]
		case len(slots) > 0 && slots[0].kind == "" && slots[0].name != "":
			v[slots[0].key], segments, slots = segments[0], segments[1:], slots[1:]
		case len(v) > 0 && slices.Contains(strings.Split(a.template, "/"), segments[0]):
			segments = segments[1:]
		default:
			return nil
		}
	}
	return v
}

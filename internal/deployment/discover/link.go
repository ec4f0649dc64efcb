package discover

import (
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/value"
)

// maxLink is longer than any link, and keeps scripts and the like from being searched.
const maxLink = 1024

// A target is a field of a resource that others may refer to.
type target struct {
	*entry
	field string
}

func (t target) reference() string { return "$(ref." + t.name + "." + t.field + ")" }

// A linker puts references in the place of what stands for other resources of the config. A reference always has the
// value that it replaces, so that none causes a write.
type linker struct {
	project, number string
	// byValue has the values that mean one resource wherever they appear. It holds the zero value where two have one.
	byValue map[string]target
	// byName is by full name, and byID by the last part of that.
	byName map[string]*entry
	byID   map[string][]*entry
	byFind map[*find]*entry
}

func link(entries []*entry, project, number string) {
	l := &linker{
		project: project, number: number,
		byValue: map[string]target{}, byName: map[string]*entry{}, byID: map[string][]*entry{}, byFind: map[*find]*entry{},
	}
	for _, e := range entries {
		if e.collection.Kind() == binding.Resource {
			l.index(e)
		}
	}
	// Where links form a circle the first ones are kept, so those that decide the order of deletion go first.
	for _, e := range entries {
		l.linkParent(e)
	}
	for _, e := range entries {
		e.properties = e.collection.Bodies().WithoutEphemeral(l.replaceIn(e, e.properties, "").(map[string]any), document.Refers)
	}
	for _, e := range entries {
		if e.collection.Survey().ListedBy().Type != "" {
			l.linkAttachment(e, entries)
		}
	}
	for _, e := range entries {
		for i, b := range e.grants {
			e.grants[i].Member = l.replace(e, b.Member, "member")
			e.grants[i].Role = l.replace(e, b.Role, "role")
		}
	}
}

func (l *linker) index(e *entry) {
	l.byFind[e.find] = e
	l.byName[e.Identity.Name] = e
	l.byID[e.Identity.ID] = append(l.byID[e.Identity.ID], e)
	for _, field := range e.collection.Traits().Referable() {
		text, _ := e.Body[field].(string)
		// A plain word may mean anything, and a value that the config gives is not the resource's own.
		isOwn := field == "name" && strings.Contains(text, "/") || field != "name" && (e.properties[field] == nil || !strings.ContainsAny(text, "/@"))
		if other, isShared := l.byValue[text]; isShared && other.entry != e {
			l.byValue[text] = target{}
		} else if text != "" && isOwn && !isShared {
			l.byValue[text] = target{e, field}
		}
	}
}

func (l *linker) linkParent(e *entry) {
	parent := l.byFind[e.parent]
	if parent == nil || !e.follow(parent) {
		return
	}
	name, _ := parent.Body["name"].(string)
	for key, part := range e.naming {
		if text, _ := part.(string); text != "" && text == l.withProjectID(name) && key != "name" {
			e.naming[key] = target{parent, "name"}.reference()
			return
		}
	}
	e.dependsOn = append(e.dependsOn, parent)
}

// linkAttachment orders something that is attached to a resource of another API, as a peering is to a network.
// Third APIs reach that resource through it, and it may name others of that resource's own by their ids.
func (l *linker) linkAttachment(attachment *entry, entries []*entry) {
	host := l.byFind[attachment.parent]
	for _, other := range entries {
		switch {
		case !slices.Contains(other.follows, host) || other.Identity.API == attachment.Identity.API:
		case other.Identity.API != host.Identity.API:
			other.dependOn(attachment)
		default:
			attachment.properties = value.Map(attachment.properties, func(leaf any) any {
				if leaf == other.Identity.ID {
					return attachment.byEnding(other, other.Identity.ID)
				}
				return leaf
			})
		}
	}
}

func (l *linker) withProjectID(name string) string {
	return strings.Replace(name, "projects/"+l.number+"/", "projects/"+l.project+"/", 1)
}

func (l *linker) replaceIn(e *entry, v any, field string) any {
	switch v := v.(type) {
	case map[string]any:
		replaced := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			replaced[key] = l.replaceIn(e, v[key], key)
		}
		return replaced
	case []any:
		replaced := make([]any, len(v))
		for i, item := range v {
			replaced[i] = l.replaceIn(e, item, field)
		}
		return replaced
	case string:
		return l.replace(e, v, field)
	}
	return v
}

// replace looks for a resource's value, then for its full name, and then for its id in a field that is named after it.
func (l *linker) replace(e *entry, text, field string) string {
	if len(text) > maxLink || strings.ContainsAny(text, " \n") {
		return text
	}
	for _, start := range starts(text) {
		for end := len(text); end > start; end = strings.LastIndex(text[:end], "/") {
			if found := l.byValue[text[start:end]]; found.entry != nil && e.refer(found.entry) {
				return text[:start] + found.reference() + text[end:]
			}
		}
	}
	name := l.withProjectID(fromProject(text))
	for end := len(name); end > 0; end = strings.LastIndex(name[:end], "/") {
		if other := l.byName[name[:end]]; other != nil {
			return e.byEnding(other, text)
		}
	}
	named := slices.DeleteFunc(slices.Clone(l.byID[text]), func(other *entry) bool { return !isNamedAfter(field, other) })
	if len(named) == 1 {
		return e.byEnding(named[0], text)
	}
	return text
}

// starts lists where a value may begin in a text such as serviceAccount:EMAIL or pubsub.googleapis.com/projects/….
func starts(text string) []int {
	starts := []int{0}
	for _, at := range []int{strings.Index(text, ":"), strings.Index(text, "/projects/")} {
		if at >= 0 {
			starts = append(starts, at+1)
		}
	}
	return starts
}

var namingSuffix = document.LazyPattern(`(Name|Id|s)$`)

// isNamedAfter reports whether a field such as bucketName or masterInstanceName is for a resource of the other's type.
func isNamedAfter(field string, other *entry) bool {
	return strings.HasSuffix(dashed("-"+namingSuffix().ReplaceAllString(field, "")), "-"+dashed(other.collection.Survey().Noun()))
}

// byEnding refers to the other's name if the text ends in it, and otherwise only depends on the other.
func (e *entry) byEnding(other *entry, text string) string {
	name, _ := other.Body["name"].(string)
	before, endsInName := strings.CutSuffix(text, name)
	if endsInName && name != "" && (before == "" || strings.HasSuffix(before, "/")) && e.refer(other) {
		return before + target{other, "name"}.reference()
	}
	e.dependOn(other)
	return text
}

func (e *entry) dependOn(other *entry) {
	if !slices.Contains(e.follows, other) && e.follow(other) {
		e.dependsOn = append(e.dependsOn, other)
	}
}

// refer is follow for a reference, which makes a dependsOn needless.
func (e *entry) refer(other *entry) bool {
	e.dependsOn = slices.DeleteFunc(e.dependsOn, func(dependency *entry) bool { return dependency == other })
	return e.follow(other)
}

// follow puts the entry after another, unless that would close a circle.
func (e *entry) follow(other *entry) bool {
	if slices.Contains(e.follows, other) {
		return true
	}
	if other.reaches(e, map[*entry]bool{}) {
		return false
	}
	e.follows = append(e.follows, other)
	return true
}

func (e *entry) reaches(goal *entry, visited map[*entry]bool) bool {
	if e == goal || visited[e] {
		return e == goal
	}
	visited[e] = true
	return slices.ContainsFunc(e.follows, func(next *entry) bool { return next.reaches(goal, visited) })
}

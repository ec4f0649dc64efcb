package recording

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Resource is one entry of a config.
type Resource struct {
	Name       string         `json:"name"`
	Type       string         `json:"type"`
	Properties map[string]any `json:"properties"`
}

var (
	resourceName = regexp.MustCompile(`^\w[-\w]*$`)
	hostLocation = regexp.MustCompile(`^([a-z]+-[a-z]+\d+|us|eu|eur\d+)-`)
	// perCall are the fields and parameters that a client sets for one call, and no config holds.
	perCall = regexp.MustCompile(`(?i)^(etag|.*fingerprint|requestId|clientOperationId|updateMask|fieldMask|validateOnly|allowMissing)$`)
)

// Created is the config that asks for the recorded create. An id that the call had in its query becomes the
// resource's name, as does one that it could have had there, so the gateway has to find the parameter for it.
func (l *Life) Created() Resource {
	create := l.create
	r := Resource{Name: "recorded", Type: l.Type(), Properties: create.placeProperties()}
	if l.create.target() != l.path && r.Properties["name"] != nil { // some creates call their parent so
		r.Properties["parent"] = r.Properties["name"]
		delete(r.Properties, "name")
	}
	id := lastSegment(l.path)
	for name, parameter := range create.method.Parameters {
		value := create.Query.Get(name)
		leftOut := len(create.Query) == 0 && strings.HasSuffix(name, "Id") && !strings.Contains(create.spoken(), id)
		switch {
		case parameter.Location != "query" || perCall.MatchString(name):
		case (value == id || leftOut) && resourceName.MatchString(id):
			r.Name = id
		case value != "":
			r.Properties[name] = value
		}
	}
	maps.Copy(r.Properties, create.Request)
	for name := range create.Request {
		if inner, ok := create.Request[name].(map[string]any); ok && !l.schema().Has(name) && same(inner, l.resourceIn(create.Exchange)) {
			delete(r.Properties, name)
			maps.Copy(r.Properties, inner)
		}
	}
	for name, value := range create.parameters {
		if name != "name" && name != "parent" { // the URL has the last word
			r.Properties[name] = value
		}
	}
	maps.DeleteFunc(r.Properties, func(name string, _ any) bool { return perCall.MatchString(name) })
	return r
}

// placeProperties say what the call's host and path do.
func (e *Exchange) placeProperties() map[string]any {
	properties := map[string]any{}
	for name, value := range e.parameters {
		properties[name] = value
	}
	if found := hostLocation.FindStringSubmatch(e.Host); found != nil && !strings.Contains(e.Path, found[1]) {
		properties["location"] = found[1]
	}
	return properties
}

// Updated is the config that asks, in one step, for what the recorded updates asked for and got. It reports
// false if there is nothing of the kind.
func (l *Life) Updated() (Resource, bool) {
	r := l.Created()
	declared, before, after := r.Properties, l.firstState(), l.finalState()
	if after == nil {
		return r, false
	}
	for _, w := range l.updates {
		asked := l.resourceIn(w.Exchange)
		for _, path := range l.pathsOf(w) {
			head, _, _ := strings.Cut(path, ".")
			value := valueAt(asked, path)
			if !l.schema().Has(head) || l.schema().Child(head).OutputOnly() || perCall.MatchString(head) || same(valueAt(before, path), valueAt(after, path)) {
				continue
			}
			if !l.isGeneral(w.Exchange) && value == nil { // a method of its own may spell the field in any way
				value = pruned(valueAt(after, path))
			}
			r.Properties = with(r.Properties, path, withoutEchoes(value, valueAt(declared, path), valueAt(before, path)))
		}
	}
	return r, !same(declared, r.Properties)
}

func (l *Life) finalState() map[string]any { return l.writes()[len(l.updates)].state() }

// isGeneral tells a call that can update any field from a method for one.
func (l *Life) isGeneral(e *Exchange) bool {
	carried := e.api.RequestSchema(e.method)
	return e.Method != http.MethodDelete && e.target() == l.path && (carried.SchemaName() == l.schema().SchemaName() ||
		slices.ContainsFunc(carried.Names(), func(name string) bool { return carried.Child(name).SchemaName() == l.schema().SchemaName() }))
}

// pathsOf lists what an update may have changed.
func (l *Life) pathsOf(w *write) []string {
	if mask := maskOf(w.Exchange); len(mask) > 0 && mask[0] != "*" {
		return mask
	}
	names := slices.Collect(maps.Keys(l.resourceIn(w.Exchange)))
	if !l.isGeneral(w.Exchange) || w.Method == http.MethodPut {
		names = slices.AppendSeq(names, maps.Keys(l.Created().Properties))
	}
	if !l.isGeneral(w.Exchange) {
		for _, name := range l.schema().Names() {
			if strings.Contains(strings.ToLower(w.method.Name+text(w.Request)), strings.ToLower(name)) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withoutEchoes removes what a client only sent back as it had read it.
func withoutEchoes(value, declared, live any) any {
	object, isObject := value.(map[string]any)
	if !isObject {
		return value
	}
	kept := map[string]any{}
	was, _ := declared.(map[string]any)
	read, _ := live.(map[string]any)
	for key, child := range object {
		if !perCall.MatchString(key) && (was[key] != nil || !same(child, read[key])) {
			kept[key] = withoutEchoes(child, was[key], read[key])
		}
	}
	return kept
}

// pruned removes the fingerprints and kinds from a value that was read.
func pruned(value any) any {
	if object, ok := value.(map[string]any); ok {
		return with(with(object, "fingerprint", nil), "kind", nil)
	}
	return value
}

// Deleted reports whether the log deletes the resource.
func (l *Life) Deleted() bool { return l.deletion != nil }

package merge

import (
	"cmp"
	"slices"
	"strings"
)

// field is what the schema, and the names that APIs share, say of a place.
type field struct {
	schema       Schema
	name, parent string
	inMap        bool
	inList       bool
	inHidden     bool
	inImmutable  bool
}

func (f field) child(key string) field {
	c := field{name: key, parent: f.name, inMap: f.isMap(), inList: f.inList, inHidden: f.hidden(), inImmutable: f.immutable()}
	if f.schema != nil {
		c.schema = f.schema.Child(key)
	}
	return c
}

func (f field) items() field {
	f.inList, f.inHidden, f.inImmutable = true, f.hidden(), f.immutable()
	if f.schema != nil {
		f.schema = f.schema.Items()
	}
	return f
}

func (f field) outputOnly() bool { return f.schema != nil && f.schema.OutputOnly() }
func (f field) hidden() bool     { return f.inHidden || f.schema != nil && f.schema.InputOnly() }
func (f field) immutable() bool  { return f.inImmutable || f.schema != nil && f.schema.Immutable() }
func (f field) unordered() bool  { return f.schema != nil && f.schema.Unordered() }

func (f field) restated() bool { return f.schema != nil && f.schema.Restated() }

func (f field) format() string {
	if f.schema == nil {
		return ""
	}
	return f.schema.Format()
}

func (f field) listKey() string {
	if f.schema == nil {
		return "name"
	}
	return cmp.Or(f.schema.ListKey(), "name")
}

// isSet reports whether a list's elements are known by their whole content, as grants are.
func (f field) isSet() bool { return f.listKey() == "*" }

func (f field) secondKey() string {
	if f.schema == nil {
		return ""
	}
	return f.schema.SecondKey(f.name)
}

// isMap tells a map, whose keys stand alone, from a block, whose fields belong together.
func (f field) isMap() bool {
	if f.schema != nil {
		return f.schema.Open()
	}
	return f.name == "labels" || f.name == "annotations"
}

func (f field) isBlock() bool { return f.schema != nil && !f.schema.Open() }

func (f field) isTime() bool { return f.format() == "date-time" || f.format() == "google-datetime" }

func (f field) isQuantity() bool {
	name := strings.ToLower(f.name)
	return f.parent == "limits" || f.parent == "requests" ||
		!f.inMap && (strings.HasSuffix(name, "cpu") || strings.HasSuffix(name, "memory") || name == "sizelimit")
}

// isFreeText marks values that the server only passes on, where "1.10" is not "1.1" and order counts.
func (f field) isFreeText() bool {
	return f.inMap || slices.Contains([]string{"value", "args", "command", "description", "displayName", "title"}, f.name)
}

// anchors reports whether a block with this key holds the resource's identity or precondition.
func anchors(key string) bool {
	return slices.Contains([]string{"name", "uid", "resourceVersion", "etag", "fingerprint"}, key)
}

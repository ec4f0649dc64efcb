// Package obj reads and changes the decoded JSON of API bodies. A missing or mistyped value reads as a zero.
package obj

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
)

// Map is an API body. Its numbers are json.Number. One that is in the store is never changed.
type Map = map[string]any

// Decode reads exactly one JSON value, and keeps its numbers as they are spelt.
func Decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON value")
	}
	return nil
}

// At returns the value under a path of keys, or nil.
func At(v any, keys ...string) any {
	for _, key := range keys {
		o, _ := v.(Map)
		v = o[key]
	}
	return v
}

// Text returns the string, number or boolean under a path of keys as text, or "".
func Text(v any, keys ...string) string {
	switch v := At(v, keys...).(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

// Int returns the whole number under a path of keys, quoted or not, or zero.
func Int(v any, keys ...string) int {
	n, _ := strconv.Atoi(Text(v, keys...))
	return n
}

// Child returns the object under a path of keys, or nil.
func Child(v any, keys ...string) Map {
	o, _ := At(v, keys...).(Map)
	return o
}

// List returns the list under a path of keys, or nil.
func List(v any, keys ...string) []any {
	items, _ := At(v, keys...).([]any)
	return items
}

// Children returns the objects in a list.
func Children(v any, keys ...string) []Map {
	var objects []Map
	for _, item := range List(v, keys...) {
		if o, ok := item.(Map); ok {
			objects = append(objects, o)
		}
	}
	return objects
}

// IndexBy returns the place in o's list of the element whose key field has a value, or -1.
func IndexBy(o Map, field, key, value string) int {
	return slices.IndexFunc(List(o, field), func(item any) bool { return Text(item, key) == value })
}

// RemoveBy takes that element out, and reports whether there was one.
func RemoveBy(o Map, field, key, value string) bool {
	i := IndexBy(o, field, key, value)
	if i >= 0 {
		Assign(o, NilIfNone(slices.Delete(List(o, field), i, i+1)), field)
	}
	return i >= 0
}

// Number returns n as a body holds it.
func Number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

// Ensure returns the object under a path of keys, making it if need be.
func Ensure(o Map, keys ...string) Map {
	for _, key := range keys {
		next := Child(o, key)
		if next == nil {
			next = Map{}
			o[key] = next
		}
		o = next
	}
	return o
}

// Assign sets the value under a path of keys; nil removes it.
func Assign(o Map, value any, keys ...string) {
	parents, last := keys[:len(keys)-1], keys[len(keys)-1]
	if value == nil {
		delete(Child(o, parents...), last)
		return
	}
	Ensure(o, parents...)[last] = value
}

// Fill adds the defaults that o lacks, at every depth.
func Fill(o, defaults Map) {
	for key, value := range defaults {
		nested, isObject := value.(Map)
		switch {
		case isObject:
			Fill(Ensure(o, key), nested)
		case o[key] == nil && value != nil:
			o[key] = value
		}
	}
}

// Pick returns those of the named fields that o has.
func Pick(o Map, names ...string) Map {
	picked := Map{}
	for _, name := range names {
		Assign(picked, o[name], name)
	}
	return picked
}

// With returns a shallow copy of o with changes; a nil change removes its field.
func With(o, changes Map) Map {
	merged := make(Map, len(o)+len(changes))
	maps.Copy(merged, o)
	for key, value := range changes {
		Assign(merged, value, key)
	}
	return merged
}

// Clone returns a deep copy of an object.
func Clone(o Map) Map { return CloneValue(o).(Map) }

// CloneValue returns a deep copy of any value.
func CloneValue(v any) any {
	switch v := v.(type) {
	case Map:
		copied := make(Map, len(v))
		for key, value := range v {
			copied[key] = CloneValue(value)
		}
		return copied
	case []any:
		copied := make([]any, len(v))
		for i, value := range v {
			copied[i] = CloneValue(value)
		}
		return copied
	}
	return v
}

// NilIfEmpty returns nil for "", so that Assign and With leave the field out.
func NilIfEmpty(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// NilIfNone does the same for an empty list.
func NilIfNone(items []any) any {
	if len(items) == 0 {
		return nil
	}
	return items
}

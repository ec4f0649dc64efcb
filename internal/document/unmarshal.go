package document

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Unmarshal reads YAML 1.1 or JSON into a Go value by its json tags. Unknown fields and wrong types are Problems.
func Unmarshal(file string, data []byte, into any) error {
	n, problems := Parse(file, data)
	if problems != nil {
		return problems
	}
	return n.Decode(into)
}

// UnmarshalStrict is Unmarshal for the gateway's own files, where a repeated key is a mistake too.
func UnmarshalStrict(file string, data []byte, into any) error {
	n, problems := ParseStrict(file, data)
	if problems != nil {
		return problems
	}
	return n.Decode(into)
}

// Decode fills in a Go value as Unmarshal does.
func (n *Node) Decode(into any) error {
	if problems := checkFit(n, reflect.TypeOf(into), nil); problems != nil {
		return problems
	}
	return DecodeJSON(n.appendJSON(nil), into)
}

// checkFit finds every place where n does not fit a Go type; encoding/json would stop at the first, with no line.
func checkFit(n *Node, t reflect.Type, path Path) (problems Problems) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case n.IsNull() || t.Kind() == reflect.Interface:
	case decodesItself(t):
		problems = checkLeaf(n, t, path)
	case n.Shape == List && t.Kind() == reflect.Slice:
		for i, item := range n.Items {
			problems = append(problems, checkFit(item, t.Elem(), path.Item(i))...)
		}
	case n.Shape == Map && t.Kind() == reflect.Map:
		for _, entry := range n.Entries {
			problems = append(problems, checkFit(entry.Value, t.Elem(), path.Field(entry.Key))...)
		}
	case n.Shape == Map && t.Kind() == reflect.Struct:
		problems = checkFields(n, jsonFields(t), path)
	default:
		problems = checkLeaf(n, t, path)
	}
	return problems
}

func decodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func checkFields(n *Node, fields map[string]reflect.Type, path Path) (problems Problems) {
	for _, entry := range n.Entries {
		if fieldType, known := fields[entry.Key]; known {
			problems = append(problems, checkFit(entry.Value, fieldType, path.Field(entry.Key))...)
			continue
		}
		problems = append(problems, Problem{
			Position: entry.Value.Position,
			Path:     path.Field(entry.Key).String(),
			Message:  "unknown field" + Suggest(entry.Key, slices.Collect(maps.Keys(fields))),
		})
	}
	return problems
}

func checkLeaf(n *Node, t reflect.Type, path Path) Problems {
	if _, isText := n.Scalar.(string); isText && t == reflect.TypeFor[string]() {
		return nil
	}
	err := DecodeJSON(n.appendJSON(nil), reflect.New(t).Interface())
	if err == nil {
		return nil
	}
	message := err.Error()
	if mismatch := new(json.UnmarshalTypeError); errors.As(err, &mismatch) {
		message = fmt.Sprintf("expected %s but found %s", describeType(mismatch.Type), n.Describe())
	}
	return Problems{{Position: n.Position, Path: path.String(), Message: message}}
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a map"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

// knownFields holds what jsonFields has found for each struct.
var knownFields sync.Map

func jsonFields(t reflect.Type) map[string]reflect.Type {
	if known, ok := knownFields.Load(t); ok {
		return known.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() || field.Anonymous && name == "" {
			continue
		}
		if name == "" {
			name = field.Name
		}
		fields[name] = field.Type
		if strings.Contains(options, "string") {
			fields[name] = reflect.TypeFor[string]()
		}
	}
	knownFields.Store(t, fields)
	return fields
}

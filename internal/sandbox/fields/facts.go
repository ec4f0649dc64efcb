// Package fields applies the rules on a body's fields: their types, which of them a caller may set or change,
// and update masks. It knows nothing of calls or of the store.
package fields

import (
	"bytes"
	_ "embed"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Facts says how a collection treats its fields, each named by a dotted path that skips list indices. The
// gateway reads such facts out of descriptions, so a test would miss its mistakes if the sandbox did the same.
// A nil *Facts, for a collection that fields.yaml does not list, falls back on the description.
type Facts struct {
	// OutputOnly fields are set by the server, or by a method of their own. A create or update ignores them.
	OutputOnly []string `yaml:"outputOnly"`
	// InputOnly fields are never returned.
	InputOnly []string `yaml:"inputOnly"`
	// Immutable fields make an update fail if it changes them.
	Immutable []string `yaml:"immutable"`
	// CreateOnly fields keep their value, and the update succeeds.
	CreateOnly []string `yaml:"createOnly"`
	// Maskable, if given, are the only top-level fields that an update mask may name.
	Maskable []string `yaml:"maskable"`
	// OwnCall fields cannot change in one update with any other field.
	OwnCall []string `yaml:"ownCall"`
}

//go:embed fields.yaml
var fieldsFile []byte

// listedFacts holds fields.yaml by API and by the end of a collection's name.
var listedFacts = sync.OnceValue(func() map[string]map[string]*Facts {
	listed, err := parseFacts(fieldsFile)
	if err != nil {
		panic("sandbox: fields.yaml: " + err.Error())
	}
	return listed
})

// Of returns the facts of an API's collection, or nil if none are listed.
func Of(api, collection string) *Facts {
	facts, _ := ident.BySuffix(listedFacts()[api], collection)
	return facts
}

// parseFacts reads a file of facts. It returns them by API and by the end of a collection's name.
func parseFacts(data []byte) (map[string]map[string]*Facts, error) {
	var file map[string]map[string]*Facts
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return nil, err
	}
	listed := map[string]map[string]*Facts{}
	for api, collections := range file {
		listed[api] = map[string]*Facts{}
		common := collections["*"]
		delete(collections, "*")
		for names, facts := range collections {
			if common != nil {
				facts.OutputOnly = append(facts.OutputOnly, common.OutputOnly...)
				facts.InputOnly = append(facts.InputOnly, common.InputOnly...)
			}
			ident.Share(listed[api], facts, strings.Fields(names)...)
		}
	}
	return listed, nil
}

// IsOutputOnly reports whether only the server sets a field.
func (f *Facts) IsOutputOnly(path string, field *discovery.Field) bool {
	if f == nil {
		return field.OutputOnly()
	}
	return slices.Contains(f.OutputOnly, path)
}

// IsInputOnly reports whether a field is never returned.
func (f *Facts) IsInputOnly(path string, field *discovery.Field) bool {
	if f == nil {
		return field.InputOnly()
	}
	return slices.Contains(f.InputOnly, path)
}

// CheckMask refuses an update mask that names a field which is not maskable.
func (f *Facts) CheckMask(mask string) error {
	if f == nil || f.Maskable == nil || mask == "" {
		return nil
	}
	for path := range strings.SplitSeq(mask, ",") {
		if first, _, _ := strings.Cut(strings.TrimSpace(path), "."); !slices.Contains(f.Maskable, ident.CamelCase(first)) {
			return apierr.Invalid("The update mask names %q, but only these fields can be updated: %s.", path, strings.Join(f.Maskable, ", "))
		}
	}
	return nil
}

// KeepCreateOnly returns the next body with the old values of the fields that an update passes over.
func (f *Facts) KeepCreateOnly(next, old obj.Map) obj.Map {
	if f == nil {
		return next
	}
	next = obj.Clone(next)
	for _, path := range f.CreateOnly {
		keys := strings.Split(path, ".")
		obj.Assign(next, obj.CloneValue(obj.At(old, keys...)), keys...)
	}
	return next
}

// CheckUpdate refuses the changes that an update cannot make, and restores an immutable field that was left out.
func (f *Facts) CheckUpdate(body, old obj.Map, schema *discovery.Field) error {
	if f == nil {
		return KeepImmutable(body, old, describedImmutable(old, schema, ""))
	}
	if err := KeepImmutable(body, old, f.Immutable); err != nil {
		return err
	}
	changed := f.Changes(body, old)
	for _, own := range f.OwnCall {
		others := slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return IsWithin(path, own) })
		if len(others) > 0 && len(others) < len(changed) {
			return apierr.Invalid("Invalid request: '%s' cannot be changed together with other fields, such as '%s'.", own, others[0])
		}
	}
	return nil
}

// KeepImmutable refuses a change at any of the dotted paths, and restores a value that was left out.
func KeepImmutable(body, old obj.Map, paths []string) error {
	for _, path := range paths {
		keys := strings.Split(path, ".")
		switch before, after := obj.At(old, keys...), obj.At(body, keys...); {
		case after == nil:
			obj.Assign(body, before, keys...)
		case len(Differences(before, after, path)) > 0:
			return apierr.Invalid("The field '%s' is immutable and cannot be updated.", path)
		}
	}
	return nil
}

// describedImmutable returns the paths in a body that its description calls immutable.
func describedImmutable(body obj.Map, schema *discovery.Field, where string) (paths []string) {
	for key, value := range body {
		if field := schema.Child(key); field.Immutable() {
			paths = append(paths, pathTo(where, key))
		} else {
			paths = append(paths, describedImmutable(obj.Child(value), field, pathTo(where, key))...)
		}
	}
	return paths
}

// Changes returns the sorted paths that a caller changed. It leaves out what the server changes with every write.
func (f *Facts) Changes(body, old obj.Map) []string {
	return slices.DeleteFunc(Differences(old, body, ""), func(path string) bool {
		return slices.Contains([]string{"etag", "fingerprint", "settingsVersion", "kind"}, LastKey(path)) ||
			slices.ContainsFunc(f.OutputOnly, func(output string) bool { return IsWithin(path, output) })
	})
}

// Differences returns the sorted paths at which two values differ. A zero is the same as no value, and a list is one value.
func Differences(a, b any, where string) (paths []string) {
	if obj.Child(a) == nil && obj.Child(b) == nil {
		if reflect.DeepEqual(a, b) || isBlank(a) && isBlank(b) {
			return nil
		}
		return []string{where}
	}
	for _, key := range slices.Sorted(maps.Keys(obj.With(obj.Child(a), obj.Child(b)))) {
		paths = append(paths, Differences(obj.At(a, key), obj.At(b, key), pathTo(where, key))...)
	}
	return paths
}

func isBlank(v any) bool {
	return len(obj.List(v)) == 0 && slices.Contains([]string{"", "false", "0"}, obj.Text(v))
}

func pathTo(where, key string) string {
	if where == "" {
		return key
	}
	return where + "." + key
}

// LastKey returns the end of a dotted path.
func LastKey(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// IsWithin reports whether a dotted path is outer or lies below it.
func IsWithin(path, outer string) bool { return path == outer || strings.HasPrefix(path, outer+".") }

// KeepOutputs carries over what the server set, at any depth outside lists.
func (f *Facts) KeepOutputs(body, old obj.Map, schema *discovery.Field, where string) {
	for key, value := range old {
		if field := schema.Child(key); f.IsOutputOnly(pathTo(where, key), field) {
			body[key] = obj.CloneValue(value)
		} else if nested := obj.Child(body, key); nested != nil {
			f.KeepOutputs(nested, obj.Child(value), field, pathTo(where, key))
		}
	}
}

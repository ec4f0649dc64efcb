package sandbox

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
)

// fieldFacts says how a collection treats its fields, each named by a dotted path that skips list indices. The
// gateway reads such facts out of descriptions, so a test would miss its mistakes if the sandbox did the same.
// A nil *fieldFacts, for a collection that fields.yaml does not list, falls back on the description.
type fieldFacts struct {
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
var listedFacts = sync.OnceValue(func() map[string]map[string]*fieldFacts {
	listed, err := parseFacts(fieldsFile)
	if err != nil {
		panic("sandbox: fields.yaml: " + err.Error())
	}
	return listed
})

// parseFacts reads a file of facts. It returns them by API and by the end of a collection's name.
func parseFacts(data []byte) (map[string]map[string]*fieldFacts, error) {
	var file map[string]map[string]*fieldFacts
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return nil, err
	}
	listed := map[string]map[string]*fieldFacts{}
	for api, collections := range file {
		listed[api] = map[string]*fieldFacts{}
		common := collections["*"]
		delete(collections, "*")
		for names, facts := range collections {
			if common != nil {
				facts.OutputOnly = append(facts.OutputOnly, common.OutputOnly...)
				facts.InputOnly = append(facts.InputOnly, common.InputOnly...)
			}
			share(listed[api], facts, strings.Fields(names)...)
		}
	}
	return listed, nil
}

// factsOf returns the facts of a schema in a call. Only the collection's own resource has listed ones.
func (c *call) factsOf(schema *discovery.Field) *fieldFacts {
	if schema.SchemaName() != c.resourceSchema().SchemaName() {
		return nil
	}
	return c.route.facts
}

func (f *fieldFacts) outputOnly(path string, field *discovery.Field) bool {
	if f == nil {
		return field.OutputOnly()
	}
	return slices.Contains(f.OutputOnly, path)
}

func (f *fieldFacts) inputOnly(path string, field *discovery.Field) bool {
	if f == nil {
		return field.InputOnly()
	}
	return slices.Contains(f.InputOnly, path)
}

// serverSets reports whether a top-level field of the call's resource is output only.
func (c *call) serverSets(name string) bool {
	field := c.resourceSchema().Child(name)
	return field != nil && c.route.facts.outputOnly(name, field)
}

func (f *fieldFacts) checkMask(mask string) error {
	if f == nil || f.Maskable == nil || mask == "" {
		return nil
	}
	for path := range strings.SplitSeq(mask, ",") {
		if first, _, _ := strings.Cut(strings.TrimSpace(path), "."); !slices.Contains(f.Maskable, camelCase(first)) {
			return invalid("The update mask names %q, but only these fields can be updated: %s.", path, strings.Join(f.Maskable, ", "))
		}
	}
	return nil
}

// keepCreateOnly returns the next body with the old values of the fields that an update passes over.
func (f *fieldFacts) keepCreateOnly(next, old object) object {
	if f == nil {
		return next
	}
	next = clone(next)
	for _, path := range f.CreateOnly {
		keys := strings.Split(path, ".")
		assign(next, cloneValue(at(old, keys...)), keys...)
	}
	return next
}

// checkUpdate refuses the changes that an update cannot make, and restores an immutable field that was left out.
func (f *fieldFacts) checkUpdate(body, old object, schema *discovery.Field) error {
	if f == nil {
		return keepImmutable(body, old, describedImmutable(old, schema, ""))
	}
	if err := keepImmutable(body, old, f.Immutable); err != nil {
		return err
	}
	changed := f.changes(body, old)
	for _, own := range f.OwnCall {
		others := slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return isWithin(path, own) })
		if len(others) > 0 && len(others) < len(changed) {
			return invalid("Invalid request: '%s' cannot be changed together with other fields, such as '%s'.", own, others[0])
		}
	}
	return nil
}

func keepImmutable(body, old object, paths []string) error {
	for _, path := range paths {
		keys := strings.Split(path, ".")
		switch before, after := at(old, keys...), at(body, keys...); {
		case after == nil:
			assign(body, before, keys...)
		case len(differences(before, after, path)) > 0:
			return invalid("The field '%s' is immutable and cannot be updated.", path)
		}
	}
	return nil
}

// describedImmutable returns the paths in a body that its description calls immutable.
func describedImmutable(body object, schema *discovery.Field, where string) (paths []string) {
	for key, value := range body {
		if field := schema.Child(key); field.Immutable() {
			paths = append(paths, pathTo(where, key))
		} else {
			paths = append(paths, describedImmutable(child(value), field, pathTo(where, key))...)
		}
	}
	return paths
}

// changes returns the sorted paths that a caller changed. It leaves out what the server changes with every write.
func (f *fieldFacts) changes(body, old object) []string {
	return slices.DeleteFunc(differences(old, body, ""), func(path string) bool {
		return slices.Contains([]string{"etag", "fingerprint", "settingsVersion", "kind"}, lastKey(path)) ||
			slices.ContainsFunc(f.OutputOnly, func(output string) bool { return isWithin(path, output) })
	})
}

// differences returns the sorted paths at which two values differ. A zero is the same as no value, and a list is one value.
func differences(a, b any, where string) (paths []string) {
	if child(a) == nil && child(b) == nil {
		if reflect.DeepEqual(a, b) || isBlank(a) && isBlank(b) {
			return nil
		}
		return []string{where}
	}
	for _, key := range slices.Sorted(maps.Keys(with(child(a), child(b)))) {
		paths = append(paths, differences(at(a, key), at(b, key), pathTo(where, key))...)
	}
	return paths
}

func isBlank(v any) bool {
	return len(list(v)) == 0 && slices.Contains([]string{"", "false", "0"}, text(v))
}

func pathTo(where, key string) string {
	if where == "" {
		return key
	}
	return where + "." + key
}

func lastKey(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

func isWithin(path, outer string) bool { return path == outer || strings.HasPrefix(path, outer+".") }

package search

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/authoring/snippet"
	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/definition"
)

// api is one provider, as the search sees it.
type api struct {
	provider, name, version string
	names                   []phrase
	worth                   float64
	// open is nil for a built-in provider, which is opened only if one of its types is in an answer.
	open *provider.Provider
}

// entry is one type, as the search sees it.
type entry struct {
	api        *api
	collection string
	// names are the collection's last part, and then its keywords.
	names, parents    []phrase
	grant, hasExample bool
	depth             int
	worth             float64
}

const grantName = "iamMemberBinding"

// newEntry takes a dotted collection, or an OpenAPI path.
func newEntry(a *api, collection string, creatable bool, keywords []string) *entry {
	parts := slices.DeleteFunc(strings.FieldsFunc(collection, func(r rune) bool { return r == '.' || r == '/' }),
		func(part string) bool { return part == "virtual" || part[0] == '{' })
	if len(parts) == 0 {
		parts = []string{collection}
	}
	last := len(parts) - 1
	e := &entry{api: a, collection: collection, grant: parts[last] == grantName, depth: last, worth: a.worth + perParent*float64(last)}
	for _, name := range append([]string{parts[last]}, keywords...) {
		e.names = append(e.names, phraseOf(name))
	}
	for _, parent := range parts[:last] {
		if !isFiller(parent) || e.grant && parent == parts[last-1] {
			e.parents = append(e.parents, phraseOf(parent))
		}
	}
	if creatable {
		e.worth += ifCreatable
	}
	if last > 0 && parts[0] != "projects" && !e.grant {
		e.worth += ifOutsideAny
	}
	return e
}

// grantOn is the type of one member of a collection's IAM policy.
func grantOn(a *api, collection string) *entry {
	return newEntry(a, "virtual."+collection+"."+grantName, true, []string{"grant", "role binding", "iam policy"})
}

// builtinEntries reads an embedded description's outline and the provider's files.
func builtinEntries(a *api, overrides []definition.Override) (entries []*entry, err error) {
	outlines, err := discovery.Outlines(a.name, a.version)
	add := func(collection string, methods []string) {
		has := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(methods, name) })
		}
		creatable := has("create", "insert")
		var keywords []string
		for _, o := range overrides {
			if (o.Keywords != nil || o.MethodMap != nil) && o.Matches(collection) {
				keywords = append(keywords, o.Keywords...)
				creatable = creatable || o.MethodMap[string(binding.Create)] != ""
			}
		}
		if creatable || has("get", "list", "patch", "update", "delete") {
			entries = append(entries, newEntry(a, collection, creatable, keywords))
		}
		if has(string(binding.SetPolicy)) {
			entries = append(entries, grantOn(a, collection))
		}
	}
	for _, outline := range outlines {
		add(outline.Collection, outline.Methods)
	}
	for _, o := range overrides {
		if o.Base != "" {
			add(o.Collection, nil)
		}
	}
	return entries, err
}

// openEntries lists the types of a provider that an operator or a project added. Someone wanted it, so it counts as tended.
func openEntries(p *provider.Provider) (entries []*entry) {
	a := &api{provider: p.Name(), names: []phrase{phraseOf(p.Name()), phraseOf(p.Title())}, worth: ifTended, open: p}
	for _, t := range p.Types() {
		entries = append(entries, newEntry(a, t.Collection(), t.Can(binding.Create), t.Traits().Keywords()))
	}
	return entries
}

// markCommon raises the types that have an example, in every version of their API.
func markCommon(entries []*entry) {
	worth := map[string]float64{}
	shown := map[string]bool{}
	for rank, example := range slices.Backward(snippet.Examples()) {
		worth[snippet.Unversioned(example.Type)] = ifCommon + perRankBelow*float64(rank)
		shown[example.Type] = true
	}
	for _, e := range entries {
		name := provider.Name{Provider: e.api.provider, Collection: e.collection}.String()
		if common, ok := worth[snippet.Unversioned(name)]; ok {
			e.hasExample = shown[name]
			e.worth += common - perParent*float64(e.depth) // its place among the common types counts, however deep it lies
		}
	}
}

// markSuperseded lowers each type that a more current version of its API has too.
func markSuperseded(entries []*entry) {
	type key struct{ api, name, parent string }
	keyOf := func(e *entry) key {
		k := key{api: e.api.name, name: strings.Join(e.names[0], "")}
		if len(e.parents) > 0 && e.grant {
			k.parent = strings.Join(e.parents[len(e.parents)-1], "")
		}
		return k
	}
	current := map[key]*entry{}
	for _, e := range entries {
		if best := current[keyOf(e)]; best == nil || e.supersedes(best) {
			current[keyOf(e)] = e
		}
	}
	for _, e := range entries {
		if current[keyOf(e)].api != e.api {
			e.worth += ifSuperseded
		}
	}
}

// supersedes prefers a version that has an example, and then the newer.
func (e *entry) supersedes(other *entry) bool {
	if e.hasExample != other.hasExample {
		return e.hasExample
	}
	return compareVersions(e.api.version, other.api.version) > 0
}

// compareVersions puts any stable version after every preview, and v10 after v9.
func compareVersions(a, b string) int {
	number := func(version string) int {
		digits := strings.TrimPrefix(version, "v")
		n, _ := strconv.Atoi(strings.TrimSuffix(digits, strings.TrimLeft(digits, "0123456789")))
		return n
	}
	switch {
	case isPreview(a) && !isPreview(b):
		return -1
	case isPreview(b) && !isPreview(a):
		return 1
	}
	return cmp.Or(cmp.Compare(number(a), number(b)), strings.Compare(a, b))
}

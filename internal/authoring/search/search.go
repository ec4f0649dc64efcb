// Package search ranks types by how well they answer a few words. It goes by the names of types and APIs, the
// keywords in provider files, and which types are common and current.
package search

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
)

// MaxQuery is the length of the longest query, in bytes.
const MaxQuery = 200

// Results are the best types, the best first.
type Results struct {
	Types []Result `json:"types"`
	// Total counts all that match.
	Total int `json:"totalSize"`
	// Unreachable names the providers whose descriptions could not be read.
	Unreachable []string `json:"unreachable,omitempty"`
}

// Result is one type.
type Result struct {
	Type     string `json:"type"`
	Provider string `json:"provider"`
	// Name is the collection, and Title is the API's.
	Name  string         `json:"name"`
	Title string         `json:"title"`
	Kind  string         `json:"kind"`
	Verbs []binding.Verb `json:"verbs"`
}

// Index searches a catalog. It reads nothing until the first search, and is safe for concurrent use.
type Index struct {
	catalog *provider.Catalog
	// current leaves out the previews of APIs that have a stable version.
	current, all func() ([]*entry, error)
}

// NewIndex returns the index of a catalog.
func NewIndex(catalog *provider.Catalog) *Index {
	x := &Index{catalog: catalog}
	x.current = sync.OnceValues(func() ([]*entry, error) { return x.read(currentAPIs()) })
	x.all = sync.OnceValues(func() ([]*entry, error) { return x.read(discovery.List()) })
	return x
}

func currentAPIs() []discovery.Entry {
	stable := map[string]bool{}
	for _, listed := range discovery.List() {
		stable[listed.Name] = stable[listed.Name] || !isPreview(listed.Version)
	}
	return slices.DeleteFunc(slices.Clone(discovery.List()), func(listed discovery.Entry) bool {
		return stable[listed.Name] && isPreview(listed.Version)
	})
}

func (x *Index) read(apis []discovery.Entry) ([]*entry, error) {
	perAPI := make([][]*entry, len(apis))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, listed := range apis {
		group.Go(func() (err error) {
			a := &api{
				provider: listed.Name + "-" + listed.Version, name: listed.Name, version: listed.Version,
				names: []phrase{phraseOf(listed.Name), phraseOf(listed.Title)},
			}
			overrides := x.catalog.Overrides(a.provider)
			if len(overrides) > 0 {
				a.worth += ifTended
			}
			if isPreview(a.version) {
				a.worth += ifPreview
			}
			perAPI[i], err = builtinEntries(a, overrides)
			return err
		})
	}
	err := group.Wait()
	entries := slices.Concat(perAPI...)
	markCommon(entries)
	markSuperseded(entries)
	return entries, err
}

// Opener opens a provider that is not in the catalog.
type Opener func(ctx context.Context, name string) (*provider.Provider, error)

// Search returns at most limit types, of the catalog's providers and of those named in more.
func (x *Index) Search(ctx context.Context, text string, limit int, more []string, open Opener) (Results, error) {
	q := parseQuery(text)
	if len(text) > MaxQuery || len(q.needed) == 0 {
		return Results{}, fault.Invalid("a query needs a word, and has at most %d bytes", MaxQuery)
	}
	read := x.current
	if q.asksForPreviews() {
		read = x.all
	}
	builtin, err := read()
	if err != nil {
		return Results{}, err
	}
	added, unreachable := openAll(ctx, append(x.catalog.Added(), more...), open)
	found := q.rank(slices.Concat(builtin, added))
	results := Results{Types: []Result{}, Total: len(found), Unreachable: unreachable}
	for _, e := range found {
		if len(results.Types) == limit {
			break
		}
		if result, ok := x.resultOf(ctx, e); ok {
			results.Types = append(results.Types, result)
		} else {
			results.Total--
		}
	}
	return results, ctx.Err()
}

const concurrentOpens = 8

func openAll(ctx context.Context, names []string, open Opener) (entries []*entry, unreachable []string) {
	opened := make([]*provider.Provider, len(names))
	var group errgroup.Group
	group.SetLimit(concurrentOpens)
	for i, name := range names {
		group.Go(func() (err error) {
			opened[i], err = open(ctx, name)
			return err
		})
	}
	_ = group.Wait() // those that failed are named below
	for i, p := range opened {
		if p == nil {
			unreachable = append(unreachable, names[i])
		} else {
			entries = append(entries, openEntries(p)...)
		}
	}
	return entries, unreachable
}

func (q query) rank(entries []*entry) (found []*entry) {
	scores := map[*entry]float64{}
	for _, e := range entries {
		if score, ok := q.score(e); ok {
			scores[e] = score
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), strings.Compare(a.api.provider, b.api.provider), strings.Compare(a.collection, b.collection))
	})
	return found
}

// resultOf returns false if what the outline promised makes no type.
func (x *Index) resultOf(ctx context.Context, e *entry) (Result, bool) {
	p := e.api.open
	if p == nil {
		p, _ = x.catalog.Builtin(ctx, e.api.provider)
	}
	if p == nil {
		return Result{}, false
	}
	t, err := p.Type(ctx, e.collection)
	if err != nil {
		return Result{}, false
	}
	result := Result{Type: t.Name(), Provider: p.Name(), Name: t.Collection(), Title: p.Title(), Kind: t.Kind().String(), Verbs: []binding.Verb{}}
	if t.Kind() != binding.Grant {
		result.Verbs = append(result.Verbs, t.Verbs()...)
	}
	return result, true
}

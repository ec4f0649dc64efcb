// Package prose adds Google's own words to a type's fields. The embedded descriptions have none, so it fetches the
// published ones, and does without them where it cannot.
package prose

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/schema"
)

const (
	// FetchLimit is the longest that a fetch goes on, whether or not anyone still waits for it.
	FetchLimit = 30 * time.Second
	// A fetch, or its failure, is kept this long.
	lifetime = 10 * time.Minute
	maxKept  = 32
)

// publishedSchema is the part of a discovery document's schema that has prose.
type publishedSchema struct {
	Description          string                      `json:"description"`
	Properties           map[string]*publishedSchema `json:"properties"`
	Items                *publishedSchema            `json:"items"`
	AdditionalProperties *publishedSchema            `json:"additionalProperties"`
}

type fetch struct {
	began   time.Time
	done    chan struct{}
	schemas map[string]*publishedSchema
}

// Library is safe for concurrent use.
type Library struct {
	get func(ctx context.Context, url string) ([]byte, error)

	mu      sync.Mutex
	fetches map[string]*fetch
}

// NewLibrary returns a library that reads descriptions with get.
func NewLibrary(get func(ctx context.Context, url string) ([]byte, error)) *Library {
	return &Library{get: get, fetches: map[string]*fetch{}}
}

// Add fills in a schema's descriptions from the document at url. Patience counts from the start of the fetch, so a
// network that never answers delays only the first callers.
func (l *Library) Add(ctx context.Context, url string, described *schema.Description, patience time.Duration) {
	f := l.start(ctx, url)
	waiting, cancel := context.WithDeadline(ctx, f.began.Add(patience))
	defer cancel()
	select {
	case <-f.done:
	case <-waiting.Done():
	}
	select {
	case <-f.done:
		f.describe(described, nil)
	default:
	}
}

func (l *Library) start(ctx context.Context, url string) *fetch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.fetches[url]; known != nil && time.Since(known.began) < lifetime {
		return known
	}
	if len(l.fetches) >= maxKept {
		delete(l.fetches, slices.MinFunc(slices.Collect(maps.Keys(l.fetches)), func(a, b string) int {
			return l.fetches[a].began.Compare(l.fetches[b].began)
		}))
	}
	f := &fetch{began: time.Now(), done: make(chan struct{})}
	l.fetches[url] = f
	go func() {
		defer close(f.done)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), FetchLimit)
		defer cancel()
		var fetched struct{ Schemas map[string]*publishedSchema }
		if text, err := l.get(ctx, url); err == nil && json.Unmarshal(text, &fetched) == nil {
			f.schemas = fetched.Schemas
		}
	}()
	return f
}

// onlyFacts matches a text that says no more than a field's marks do.
var onlyFacts = document.LazyPattern(`^((Optional|Required|Immutable|Input only|Output only)\. ?)*$`)

// describe is given the published schema at the same place, if there is one.
func (f *fetch) describe(described *schema.Description, published *publishedSchema) {
	if described == nil {
		return
	}
	published = cmp.Or(published, &publishedSchema{})
	shape := cmp.Or(f.schemas[cmp.Or(described.ID, described.Ref)], published)
	if text := cmp.Or(published.Description, shape.Description); !onlyFacts().MatchString(text) {
		described.Description = text
	}
	for name, field := range described.Properties {
		f.describe(field, shape.Properties[name])
	}
	f.describe(described.Items, shape.Items)
	f.describe(described.AdditionalProperties, shape.AdditionalProperties)
}

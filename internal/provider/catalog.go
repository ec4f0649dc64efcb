// Package provider turns a type's name into everything needed to call its API. All of it is inferred from the
// API's description; provider files hold the exceptions. A Catalog finds a Provider, which makes each Type out
// of the packages below this one.
package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/builtin"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/directory"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// maxCompiled bounds the callers' providers that are kept compiled.
const maxCompiled = 256

// Options configure a Catalog.
type Options struct {
	// Dir holds the operator's provider files. It may be empty.
	Dir string
	// Fetch gets a public description. If nil, Upstream does.
	Fetch func(ctx context.Context, url string) ([]byte, error)
	// Upstream gets descriptions, also those that need their provider's credentials.
	Upstream *upstream.Client
	// Account, if set, gives the service account that fetches the descriptions of a project's own providers.
	Account func(project string) string
}

// Catalog finds providers by name. It is safe for concurrent use.
type Catalog struct {
	upstream     *upstream.Client
	account      func(project string) string
	descriptions *discovery.Cache
	operators    map[string]*definition.Definition
	names        func() []string // sorted
	named        sync.Map        // provider name to *Provider

	mu       sync.Mutex
	compiled map[compiledKey]*Provider
}

type compiledKey struct {
	project     string
	fingerprint [sha256.Size]byte
}

// NewCatalog reads and checks the operator's files. Everything else is loaded on first use.
func NewCatalog(opts Options) (*Catalog, error) {
	c := &Catalog{upstream: opts.Upstream, account: opts.Account, operators: map[string]*definition.Definition{}, compiled: map[compiledKey]*Provider{}}
	c.names = sync.OnceValue(c.listNames)
	if opts.Fetch == nil {
		opts.Fetch = c.FetchPublic
	}
	c.descriptions = discovery.NewCache(opts.Fetch)
	if opts.Dir == "" {
		return c, nil
	}
	entries, err := os.ReadDir(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("provider files: %w", err)
	}
	var errs []error
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if slices.Contains([]string{".yaml", ".yml", ".json"}, extension) && entry.Name()[0] != '.' {
			errs = append(errs, c.loadOperatorFile(filepath.Join(opts.Dir, entry.Name())))
		}
	}
	return c, errors.Join(errs...)
}

// FetchPublic gets a description that takes no credentials.
func (c *Catalog) FetchPublic(ctx context.Context, url string) ([]byte, error) {
	if c.upstream == nil {
		return nil, fmt.Errorf("%s cannot be fetched: there is no upstream", url)
	}
	return c.upstream.FetchDescriptor(ctx, upstream.Request{URL: url})
}

// upstreamFor returns the client that makes a project's calls.
func (c *Catalog) upstreamFor(project string) *upstream.Client {
	if c.account == nil {
		return c.upstream
	}
	return c.upstream.As(c.account(project))
}

func (c *Catalog) loadOperatorFile(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	def := &definition.Definition{}
	if err := document.UnmarshalStrict(file, text, def); err != nil {
		return err
	}
	def.Name = cmp.Or(def.Name, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	if c.operators[def.Name] != nil {
		return fmt.Errorf("%s: another file already defines the provider %q", file, def.Name)
	}
	if _, ok := directory.Parse(def.Name); !ok && def.DescriptorURL == "" {
		return fmt.Errorf("%s: descriptorUrl is required, unless the provider is named API-VERSION", file)
	}
	if err := (rules.Layer{Definition: def, Trust: mapping.Operator}).Check(); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	c.operators[def.Name] = def
	return nil
}

// Names lists the built-in providers and the operator's.
func (c *Catalog) Names() []string { return slices.Clone(c.names()) }

func (c *Catalog) listNames() []string {
	names := slices.Collect(maps.Keys(c.operators))
	for _, entry := range discovery.List() {
		names = append(names, entry.Name+"-"+entry.Version)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Has reports whether a name is one of Names. Unlike Builtin, it fetches nothing.
func (c *Catalog) Has(name string) bool {
	_, found := slices.BinarySearch(c.names(), name)
	return found
}

// Added lists the operator's providers that have no embedded description.
func (c *Catalog) Added() []string {
	return tree.Filter(slices.Sorted(maps.Keys(c.operators)), func(name string) bool {
		api, _ := directory.Parse(name)
		_, embedded := api.Entry()
		return !embedded
	})
}

// Overrides returns what the files say of a built-in provider, without opening its description.
func (c *Catalog) Overrides(name string) []definition.Override {
	api, _ := directory.Parse(name)
	operators := cmp.Or(c.operators[name], &definition.Definition{})
	return slices.Concat(builtin.File(api.Name).CollectionOverrides, builtin.File(name).CollectionOverrides, operators.CollectionOverrides)
}

// Tended lists the operator's providers, and the built-in ones whose API has a provider file.
func (c *Catalog) Tended() []string {
	return tree.Filter(c.Names(), func(name string) bool {
		api, _ := directory.Parse(name)
		stable := !strings.Contains(api.Version, "alpha") && !strings.Contains(api.Version, "beta")
		return c.operators[name] != nil || builtin.Has(name) || builtin.Has(api.Name) && stable
	})
}

// Builtin returns a provider by the name that follows "gcp-types/", or one from the operator's files.
func (c *Catalog) Builtin(ctx context.Context, name string) (*Provider, error) {
	if known, ok := c.named.Load(name); ok {
		return known.(*Provider), nil
	}
	def := cmp.Or(c.operators[name], &definition.Definition{Name: name})
	api, wellFormed := directory.Parse(name)
	if c.operators[name] == nil && !wellFormed {
		return nil, c.unknownProvider(name)
	}
	p, err := c.open(ctx, "gcp-types", cmp.Or(def.DescriptorURL, api.DescriptorURL()), rules.Layer{Definition: def, Trust: mapping.Operator})
	if err != nil && c.operators[name] == nil && ctx.Err() == nil {
		return nil, c.unknownProvider(name)
	}
	if err != nil {
		return nil, err
	}
	known, _ := c.named.LoadOrStore(name, p)
	return known.(*Provider), nil
}

func (c *Catalog) unknownProvider(name string) error {
	return &fault.NotFoundError{What: "provider", Name: name, Nearest: document.Nearest(name, c.Names())}
}

// Compile returns the provider that a caller defined in a project. Its expressions get the bounded subset of
// jq, and their mistakes are reported now, as document.Problems.
func (c *Catalog) Compile(ctx context.Context, project string, def *definition.Definition) (*Provider, error) {
	fingerprint, err := def.Fingerprint()
	if err != nil {
		return nil, err
	}
	key := compiledKey{project: project, fingerprint: fingerprint}
	c.mu.Lock()
	p := c.compiled[key]
	c.mu.Unlock()
	if p != nil {
		return p, nil
	}
	own := rules.CallersLayer(def)
	if err := own.Check(); err != nil {
		return nil, err
	}
	if p, err = c.open(ctx, project, def.DescriptorURL, own); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.compiled) >= maxCompiled {
		clear(c.compiled)
	}
	c.compiled[key] = p
	return p, nil
}

// builtinLayers are the file for every version of an API, then the one for this version.
func builtinLayers(api directory.API) []rules.Layer {
	return []rules.Layer{
		{Definition: builtin.File(api.Name), Trust: mapping.Operator, BuiltIn: true},
		{Definition: builtin.File(api.String()), Trust: mapping.Operator, BuiltIn: true},
	}
}

// Package provider turns a type's name into everything needed to call its API: the collection, its verbs,
// the mappings that fill their parameters, the host and the polling rules. All of it is inferred from the
// API's description; provider files hold the exceptions.
package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/upstream"
)

//go:embed builtin
var builtinFiles embed.FS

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
	operators    map[string]*Definition
	names        func() []string // sorted
	files        sync.Map        // built-in file name to *Definition
	named        sync.Map        // provider name to *Provider

	mu       sync.Mutex
	compiled map[[sha256.Size]byte]*Provider

	projectPatterns sync.Map // of *regexp.Regexp, by text
}

// NewCatalog reads and checks the operator's files. Everything else is loaded on first use.
func NewCatalog(opts Options) (*Catalog, error) {
	c := &Catalog{upstream: opts.Upstream, account: opts.Account, operators: map[string]*Definition{}, compiled: map[[sha256.Size]byte]*Provider{}}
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

func (c *Catalog) loadOperatorFile(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	def := &Definition{}
	if err := document.UnmarshalStrict(file, text, def); err != nil {
		return err
	}
	def.Name = cmp.Or(def.Name, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	if c.operators[def.Name] != nil {
		return fmt.Errorf("%s: another file already defines the provider %q", file, def.Name)
	}
	if _, ok := splitAPIName(def.Name); !ok && def.DescriptorURL == "" {
		return fmt.Errorf("%s: descriptorUrl is required, unless the provider is named API-VERSION", file)
	}
	if err := (layer{def: def, trust: mapping.Operator}).check(); err != nil {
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
	return filter(slices.Sorted(maps.Keys(c.operators)), func(name string) bool {
		api, _ := splitAPIName(name)
		_, embedded := api.entry()
		return !embedded
	})
}

// Overrides returns what the files say of a built-in provider, without opening its description.
func (c *Catalog) Overrides(name string) []Override {
	api, _ := splitAPIName(name)
	operators := cmp.Or(c.operators[name], &Definition{})
	return slices.Concat(c.file(api.name).CollectionOverrides, c.file(name).CollectionOverrides, operators.CollectionOverrides)
}

// Tended lists the operator's providers, and the built-in ones whose API has a provider file.
func (c *Catalog) Tended() []string {
	hasFile := func(name string) bool {
		_, err := fs.Stat(builtinFiles, "builtin/"+name+".yaml")
		return err == nil
	}
	return filter(c.Names(), func(name string) bool {
		api, _ := splitAPIName(name)
		stable := !strings.Contains(api.version, "alpha") && !strings.Contains(api.version, "beta")
		return c.operators[name] != nil || hasFile(name) || hasFile(api.name) && stable
	})
}

// Builtin returns a provider by the name that follows "gcp-types/", or one from the operator's files.
func (c *Catalog) Builtin(ctx context.Context, name string) (*Provider, error) {
	if known, ok := c.named.Load(name); ok {
		return known.(*Provider), nil
	}
	def := cmp.Or(c.operators[name], &Definition{Name: name})
	api, wellFormed := splitAPIName(name)
	if c.operators[name] == nil && !wellFormed {
		return nil, c.unknownProvider(name)
	}
	p, err := c.open(ctx, "gcp-types", cmp.Or(def.DescriptorURL, api.descriptorURL()), layer{def: def, trust: mapping.Operator})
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
	return &NotFoundError{What: "provider", Name: name, Nearest: document.Nearest(name, c.Names())}
}

// Compile returns the provider that a caller defined in a project. Its expressions get the bounded subset of
// jq, and their mistakes are reported now, as document.Problems.
func (c *Catalog) Compile(ctx context.Context, project string, def *Definition) (*Provider, error) {
	text, err := json.Marshal([]any{project, def, def.secretFields})
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(text)
	c.mu.Lock()
	p := c.compiled[key]
	c.mu.Unlock()
	if p != nil {
		return p, nil
	}
	own := callersLayer(def)
	if err := own.check(); err != nil {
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

// apiName is one version of a Google API.
type apiName struct{ name, version string }

var (
	apiNamePattern = document.LazyPattern(`^([a-zA-Z][a-zA-Z0-9]{0,62})-([a-zA-Z0-9_.]{1,40})$`)
	directoryPath  = document.LazyPattern(`^/discovery/v1/apis/([^/]+)/([^/]+)/rest$`)
)

func splitAPIName(name string) (apiName, bool) {
	parts := apiNamePattern().FindStringSubmatch(name)
	if parts == nil {
		return apiName{}, false
	}
	return apiName{parts[1], parts[2]}, true
}

func (a apiName) String() string { return a.name + "-" + a.version }

func (a apiName) entry() (discovery.Entry, bool) {
	for _, entry := range discovery.List() {
		if entry.Name == a.name && entry.Version == a.version {
			return entry, true
		}
	}
	return discovery.Entry{}, false
}

// descriptorURL is where Google publishes the API's description. Those that predate a host of their own
// are in the directory only.
func (a apiName) descriptorURL() string {
	if entry, ok := a.entry(); ok && entry.ServicePath != "" {
		return "https://www.googleapis.com/discovery/v1/apis/" + a.name + "/" + a.version + "/rest"
	}
	return "https://" + strings.ToLower(a.name) + ".googleapis.com/$discovery/rest?version=" + a.version
}

// googleAPIAt recognises the URL of one of Google's public descriptions.
func googleAPIAt(descriptorURL string) (apiName, bool) {
	u, err := url.Parse(descriptorURL)
	if err != nil || u.Scheme != "https" || !isGoogleHost(u.Host) {
		return apiName{}, false
	}
	if parts := directoryPath().FindStringSubmatch(u.Path); parts != nil {
		return splitAPIName(parts[1] + "-" + parts[2])
	}
	if u.Path != "/$discovery/rest" || len(u.Query()) != 1 {
		return apiName{}, false
	}
	version := u.Query().Get("version")
	name := strings.TrimSuffix(u.Host, googleDomain)
	for _, entry := range discovery.ForHost(u.Host) {
		if entry.Version == version && strings.EqualFold(entry.Name, name) {
			name = entry.Name
		}
	}
	return splitAPIName(name + "-" + version)
}

const googleDomain = ".googleapis.com"

func isGoogleHost(host string) bool { return strings.HasSuffix(host, googleDomain) }

// file returns the built-in file of that name, or an empty definition.
func (c *Catalog) file(name string) *Definition {
	if known, ok := c.files.Load(name); ok {
		return known.(*Definition)
	}
	def := &Definition{}
	if readBuiltin(name+".yaml", def) {
		c.files.Store(name, def)
	}
	return def
}

// readBuiltin decodes an embedded file, and reports whether there is one. A test decodes them all.
func readBuiltin(name string, into any) bool {
	text, err := builtinFiles.ReadFile("builtin/" + name)
	if err != nil {
		return false
	}
	if err := document.UnmarshalStrict(name, text, into); err != nil {
		panic(err)
	}
	return true
}

// builtinLayers are the file for every version of an API, then the one for this version.
func (c *Catalog) builtinLayers(api apiName) []layer {
	return []layer{
		{def: c.file(api.name), trust: mapping.Operator, builtin: true},
		{def: c.file(api.String()), trust: mapping.Operator, builtin: true},
	}
}

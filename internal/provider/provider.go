package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Provider is an API's description together with the definitions that apply to it.
type Provider struct {
	// owner is the first part of its types' names: a project, or "gcp-types".
	owner          string
	def            *Definition
	layers         []layer
	projectSegment string
	warnings       []string

	descriptorURL string
	descriptions  *discovery.Cache
	edition       atomic.Pointer[edition]
}

// An edition is one copy of the description, and the types made from it so far.
type edition struct {
	*discovery.Document
	root  *url.URL
	types sync.Map // name as asked for, to *Type
}

func (c *Catalog) open(ctx context.Context, owner, descriptorURL string, own layer) (*Provider, error) {
	p := &Provider{owner: owner, def: own.def, descriptorURL: descriptorURL, descriptions: c.descriptions}
	p.layers = []layer{own}
	var doc *discovery.Document
	err := discovery.ErrUnknown
	if api, ok := googleAPIAt(descriptorURL); ok {
		if retired := c.file(api.String()); retired.Successor != "" {
			successor := apiName{api.name, retired.Successor}
			p.warnings = []string{fmt.Sprintf("Google no longer serves %s; the gateway calls %s in its place", api, successor)}
			p.layers = append(p.layers, layer{def: retired, trust: mapping.Operator, builtin: true})
			api, p.descriptorURL = successor, successor.descriptorURL()
		}
		doc, err = discovery.Embedded(api.name, api.version)
	} else if c.upstream != nil {
		// What is fetched with one provider's credentials is not for others to read.
		p.descriptions = discovery.NewCache(func(ctx context.Context, url string) ([]byte, error) {
			return p.fetchDescription(ctx, c.upstreamFor(p.owner), url)
		})
	}
	if errors.Is(err, discovery.ErrUnknown) {
		doc, err = p.descriptions.Get(ctx, p.descriptorURL)
	}
	if err != nil {
		return nil, fmt.Errorf("descriptorUrl of the provider %q: %w", own.def.Name, err)
	}
	if err := p.adopt(doc); err != nil {
		return nil, err
	}
	if isGoogleHost(p.edition.Load().root.Host) {
		p.layers = append(c.builtinLayers(apiName{doc.Name, doc.Version}), p.layers...)
		p.projectSegment = c.file(doc.Name).ProjectSegment
	}
	return p, nil
}

// fetchDescription sends the provider's credentials and headers with the request, as Kubernetes needs.
// Google's token goes along only if the host asks for one.
func (p *Provider) fetchDescription(ctx context.Context, client *upstream.Client, url string) ([]byte, error) {
	rules, err := compileRules(p.layers)
	if err != nil {
		return nil, err
	}
	headers := filter(rules.mappings, func(m *mapping.Mapping) bool {
		return isAt(m.Spec(), mapping.Header) && m.Matches("get", http.MethodGet)
	})
	mapped := newMappedRequest(nil)
	if err := mapping.Apply(ctx, headers, mapping.Input{"project": p.owner}, mapped); err != nil {
		return nil, err
	}
	request := p.withCredentials(upstream.Request{URL: url, Header: mapped.Header, Secrets: p.def.secretsIn(mapped)})
	text, err := client.FetchDescriptor(ctx, request)
	if kind := upstream.KindOf(err); mapped.Sign && (kind == upstream.Unauthenticated || kind == upstream.Denied) {
		if parsed, _ := parseURL(url); parsed != nil && !isGoogleHost(parsed.Host) {
			request.Sign = true
			return client.FetchDescriptor(ctx, request)
		}
	}
	return text, err
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, Invalid("%q is not a URL", text)
	}
	return u, nil
}

func (p *Provider) withCredentials(request upstream.Request) upstream.Request {
	request.RootCAs = p.def.CustomCertificateAuthorityRoots
	if auth := p.basicAuth(); auth != nil {
		request.BasicAuth = &upstream.BasicAuth{User: auth.User, Password: auth.Password}
	}
	return request
}

func (p *Provider) basicAuth() *BasicAuth {
	if p.def.Credential == nil {
		return nil
	}
	return p.def.Credential.BasicAuth
}

// adopt makes doc the description in force. One that names no host is served where it was found.
func (p *Provider) adopt(doc *discovery.Document) error {
	source, err := parseURL(p.descriptorURL)
	if err != nil {
		return err
	}
	base := cmp.Or(doc.BaseUrl, "/")
	if doc.RootUrl != "" || doc.ServicePath != "" {
		base = strings.TrimSuffix(doc.RootUrl, "/") + "/" + strings.TrimPrefix(doc.ServicePath, "/")
	}
	root, err := source.Parse(strings.TrimSuffix(base, "/") + "/")
	if err != nil {
		return Invalid("the description at %s gives the address %q, which is not a URL", p.descriptorURL, base)
	}
	p.edition.Store(&edition{Document: doc, root: &url.URL{Scheme: root.Scheme, Host: root.Host, Path: root.Path}})
	return nil
}

// refresh fetches the description again. If that fails, the copy in force stays.
func (p *Provider) refresh(ctx context.Context) {
	doc, err := p.descriptions.Refresh(ctx, p.descriptorURL)
	if current := p.edition.Load(); err == nil && doc != current.Document && doc.Revision >= current.Revision {
		_ = p.adopt(doc) // an unusable address also leaves the copy in force
	}
}

// Name returns the provider's own name, such as "run-v2".
func (p *Provider) Name() string { return p.def.Name }

// Builtin reports whether the provider is the gateway's or its operator's, and not a project's.
func (p *Provider) Builtin() bool { return p.owner == "gcp-types" }

// Title returns what the description calls the API.
func (p *Provider) Title() string { return p.edition.Load().Title }

// DescriptorURL returns where the description is published.
func (p *Provider) DescriptorURL() string { return p.descriptorURL }

// Published reports whether the description is one of Google's public ones.
func (p *Provider) Published() bool {
	_, published := googleAPIAt(p.descriptorURL)
	return published
}

// Type returns a collection by its dotted name, short name or OpenAPI path, a virtual type, or the action
// that a method id names. It fetches the description again before it gives up.
func (p *Provider) Type(ctx context.Context, name string) (*Type, error) {
	t, err := p.typeIn(p.edition.Load(), name)
	if _, unknown := errors.AsType[*NotFoundError](err); unknown {
		p.refresh(ctx)
		return p.typeIn(p.edition.Load(), name)
	}
	return t, err
}

// Types returns the collections that have a verb, and the virtual types of the provider's files.
func (p *Provider) Types() []*Type {
	e := p.edition.Load()
	var types []*Type
	for _, name := range p.collectionNames(e) {
		if t, err := p.typeIn(e, name); err == nil && len(t.verbs) > 0 {
			types = append(types, t)
		}
	}
	return types
}

func (p *Provider) collectionNames(e *edition) []string {
	var names []string
	for _, collection := range e.Collections() {
		if collection.Name != "" {
			names = append(names, collection.Name)
		}
	}
	for _, o := range p.overrides() {
		if o.Base != "" && e.Collection(o.Base) != nil {
			names = append(names, o.Collection)
		}
	}
	return names
}

// overrides lists every layer's overrides, the winning ones first.
func (p *Provider) overrides() []Override {
	var all []Override
	for _, l := range slices.Backward(p.layers) {
		all = append(all, l.def.CollectionOverrides...)
	}
	return all
}

func (p *Provider) typeIn(e *edition, name string) (*Type, error) {
	if known, ok := e.types.Load(name); ok {
		return known.(*Type), nil
	}
	t, err := p.makeType(e, name)
	if err != nil {
		return nil, err
	}
	known, _ := e.types.LoadOrStore(name, t)
	return known.(*Type), nil
}

func (p *Provider) makeType(e *edition, name string) (*Type, error) {
	for _, o := range p.overrides() {
		if base := e.Collection(o.Base); o.Base != "" && o.Collection == name && base != nil {
			return newType(p, e, name, base, Resource, nil)
		}
	}
	if collection := e.Collection(name); collection != nil && name != "" {
		return newType(p, e, name, collection, Resource, nil)
	}
	if method := e.Method(name); method != nil {
		return newType(p, e, name, method.Collection, Action, method)
	}
	if target, ok := grantTarget(name); ok {
		if collection := e.Collection(p.fullName(e, target)); collection != nil {
			return newType(p, e, name, collection, Grant, nil)
		}
	}
	if full := p.fullName(e, name); full != "" && full != name {
		return p.typeIn(e, full)
	}
	return nil, p.unknownCollection(e, name)
}

func grantTarget(name string) (string, bool) {
	rest, virtual := strings.CutPrefix(name, "virtual.")
	target, grant := strings.CutSuffix(rest, ".iamMemberBinding")
	return target, virtual && grant
}

// fullName resolves a collection's last parts: by a file's alias, else to the one directly under a project,
// else to the only collection that ends so, of all or of those in a project.
func (p *Provider) fullName(e *edition, short string) string {
	if e.Collection(short) != nil {
		return short
	}
	for _, o := range p.overrides() {
		if slices.Contains(o.Aliases, short) && e.Collection(o.Collection) != nil {
			return o.Collection
		}
	}
	if e.Collection("projects."+short) != nil {
		return "projects." + short
	}
	matches := endingIn(p.collectionNames(e), short)
	if len(matches) > 1 {
		matches = filter(matches, func(name string) bool { return strings.HasPrefix(name, "projects.") })
	}
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

func endingIn(names []string, short string) []string {
	return filter(names, func(name string) bool { return strings.HasSuffix(name, "."+short) })
}

func (p *Provider) unknownCollection(e *edition, name string) error {
	names := p.collectionNames(e)
	if matches := endingIn(names, name); len(matches) > 1 {
		return Invalid("%q is ambiguous in %s; write one of %s", name, p.Name(), strings.Join(matches, ", "))
	}
	candidates := slices.Clone(names)
	for _, full := range names {
		candidates = append(candidates, lastPart(full, "."))
	}
	if strings.HasPrefix(name, e.Name+".") {
		for _, collection := range e.Collections() {
			for _, method := range collection.Methods {
				candidates = append(candidates, method.Id)
			}
		}
	}
	slices.Sort(candidates)
	return &NotFoundError{What: p.Name() + " collection", Name: name, Nearest: document.Nearest(name, candidates)}
}

func lastPart(text, separator string) string { return text[strings.LastIndex(text, separator)+1:] }

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

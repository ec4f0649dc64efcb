package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/builtin"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/directory"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Provider is an API's description together with the definitions that apply to it.
type Provider struct {
	// owner is the first part of its types' names: a project, or "gcp-types".
	owner          string
	def            *definition.Definition
	layers         []rules.Layer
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

func (c *Catalog) open(ctx context.Context, owner, descriptorURL string, own rules.Layer) (*Provider, error) {
	p := &Provider{owner: owner, def: own.Definition, descriptorURL: descriptorURL, descriptions: c.descriptions}
	p.layers = []rules.Layer{own}
	var doc *discovery.Document
	err := discovery.ErrUnknown
	if api, ok := directory.At(descriptorURL); ok {
		if retired := builtin.File(api.String()); retired.Successor != "" {
			successor := directory.API{Name: api.Name, Version: retired.Successor}
			p.warnings = []string{fmt.Sprintf("Google no longer serves %s; the gateway calls %s in its place", api, successor)}
			p.layers = append(p.layers, rules.Layer{Definition: retired, Trust: mapping.Operator, BuiltIn: true})
			api, p.descriptorURL = successor, successor.DescriptorURL()
		}
		doc, err = discovery.Embedded(api.Name, api.Version)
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
		return nil, fmt.Errorf("descriptorUrl of the provider %q: %w", own.Definition.Name, err)
	}
	if err := p.adopt(doc); err != nil {
		return nil, err
	}
	if directory.IsGoogleHost(p.edition.Load().root.Host) {
		p.layers = append(builtinLayers(directory.API{Name: doc.Name, Version: doc.Version}), p.layers...)
		p.projectSegment = builtin.File(doc.Name).ProjectSegment
	}
	return p, nil
}

// fetchDescription sends the provider's credentials and headers with the request, as Kubernetes needs.
// Google's token goes along only if the host asks for one.
func (p *Provider) fetchDescription(ctx context.Context, client *upstream.Client, location string) ([]byte, error) {
	compiled, err := rules.Compile(p.layers)
	if err != nil {
		return nil, err
	}
	headers := tree.Filter(compiled.Mappings, func(m *mapping.Mapping) bool {
		return definition.IsAt(m.Spec(), mapping.Header) && m.Matches("get", http.MethodGet)
	})
	mapped := wire.NewMappedRequest(nil)
	if err := mapping.Apply(ctx, headers, mapping.Input{"project": p.owner}, mapped); err != nil {
		return nil, err
	}
	request := wire.WithCredentials(p.def, mapped, upstream.Request{URL: location})
	text, err := client.FetchDescriptor(ctx, request)
	if kind := upstream.KindOf(err); mapped.Sign && (kind == upstream.Unauthenticated || kind == upstream.Denied) {
		if parsed, _ := url.Parse(location); parsed != nil && !directory.IsGoogleHost(parsed.Host) {
			request.Sign = true
			return client.FetchDescriptor(ctx, request)
		}
	}
	return text, err
}

// adopt makes doc the description in force. One that names no host is served where it was found.
func (p *Provider) adopt(doc *discovery.Document) error {
	source, err := url.Parse(p.descriptorURL)
	if err != nil {
		return fault.Invalid("%q is not a URL", p.descriptorURL)
	}
	base := cmp.Or(doc.BaseUrl, "/")
	if doc.RootUrl != "" || doc.ServicePath != "" {
		base = strings.TrimSuffix(doc.RootUrl, "/") + "/" + strings.TrimPrefix(doc.ServicePath, "/")
	}
	root, err := source.Parse(strings.TrimSuffix(base, "/") + "/")
	if err != nil {
		return fault.Invalid("the description at %s gives the address %q, which is not a URL", p.descriptorURL, base)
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
	_, published := directory.At(p.descriptorURL)
	return published
}

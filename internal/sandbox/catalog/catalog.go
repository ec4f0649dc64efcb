// Package catalog finds the description that a request's host and path belong to, and serves descriptions.
package catalog

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// description is one version of an API, which is indexed on first use.
type description struct {
	name, version, host string
	json                func() ([]byte, error)
	api                 func() (*api.API, error)
}

// Catalog finds the API that a URL belongs to.
type Catalog struct {
	index func(doc *discovery.Document, host string) *api.API

	mu       sync.Mutex
	served   []*description // from Add, newest first
	embedded map[discovery.Entry]*description
	byHost   map[string][]*description
}

// New returns a catalog of the embedded descriptions, which calls index for each one that it comes to use.
func New(index func(doc *discovery.Document, host string) *api.API) *Catalog {
	return &Catalog{index: index}
}

// Add serves a discovery document, ahead of any other of the same name and version.
func (d *Catalog) Add(document []byte) error {
	doc, err := discovery.Parse(document)
	if err != nil {
		return err
	}
	root, err := url.Parse(doc.RootUrl)
	if err != nil || root.Host == "" {
		return errors.New("the description has no rootUrl")
	}
	indexed := d.index(doc, root.Host)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.served = slices.Insert(d.served, 0, &description{
		name: doc.Name, version: doc.Version, host: root.Host,
		json: func() ([]byte, error) { return document, nil },
		api:  func() (*api.API, error) { return indexed, nil },
	})
	clear(d.byHost)
	return nil
}

func (d *Catalog) forHost(host string) []*description {
	d.mu.Lock()
	defer d.mu.Unlock()
	if found, ok := d.byHost[host]; ok {
		return found
	}
	if d.byHost == nil {
		d.byHost, d.embedded = map[string][]*description{}, map[discovery.Entry]*description{}
	}
	entries := discovery.ForHost(host)
	if host == api.SharedHost {
		entries = discovery.List()
	}
	var found []*description
	add := func(next *description) {
		if !slices.ContainsFunc(found, func(f *description) bool { return f.name == next.name && f.version == next.version }) {
			found = append(found, next)
		}
	}
	for _, served := range d.served {
		if host == api.SharedHost || host == served.host || api.RegionOf(host, served.host) != "" {
			add(served)
		}
	}
	// Where an API was renamed, its host serves both descriptions. The one that the host is named for is newer.
	entries = slices.Clone(entries)
	outdated := func(e discovery.Entry) string { return strings.TrimPrefix(e.Host, e.Name) }
	slices.SortStableFunc(entries, func(a, b discovery.Entry) int { return len(outdated(a)) - len(outdated(b)) })
	for _, entry := range entries {
		if d.embedded[entry] == nil {
			d.embedded[entry] = d.embeddedDescription(entry)
		}
		add(d.embedded[entry])
	}
	if found != nil {
		d.byHost[host] = found
	}
	return found
}

func (d *Catalog) embeddedDescription(entry discovery.Entry) *description {
	return &description{
		name: entry.Name, version: entry.Version, host: entry.Host,
		json: func() ([]byte, error) { return discovery.EmbeddedJSON(entry.Name, entry.Version) },
		api: sync.OnceValues(func() (*api.API, error) {
			doc, err := discovery.Embedded(entry.Name, entry.Version)
			if err != nil {
				return nil, err
			}
			return d.index(doc, entry.Host), nil
		}),
	}
}

// Route finds the method that a call is for, if there is one.
func (d *Catalog) Route(c *api.Call) {
	segments := strings.Split(strings.TrimSuffix(c.URLPath, "/"), "/")
	if segments[0] == "$discovery" || segments[0] == "%24discovery" || segments[0] == "discovery" {
		return
	}
	candidates := d.forHost(c.Host)
	// The versions that the path names come first, so that the others are seldom parsed.
	for _, named := range [...]bool{true, false} {
		for _, candidate := range candidates {
			if slices.Contains(segments, candidate.version) != named ||
				c.Host == api.SharedHost && candidate.host != api.SharedHost && candidate.name != segments[0] {
				continue
			}
			if a, err := candidate.api(); err == nil && a.Bind(c, segments) {
				return
			}
		}
	}
}

// Serve answers a call that matched no method: with a description, if that is what it asks for.
func (d *Catalog) Serve(c *api.Call) (api.Answer, error) {
	path := strings.Replace(c.URLPath, "%24", "$", 1)
	host, name, version := c.Host, "", c.Query.Get("version")
	if rest, ok := strings.CutPrefix(path, "discovery/v1/apis/"); ok && respath.Last(rest) == "rest" {
		host, path = api.SharedHost, "$discovery/rest"
		name, version, _ = strings.Cut(respath.Parent(rest), "/")
	}
	if path == "$discovery/rest" && c.Request.Method == http.MethodGet {
		for _, candidate := range d.forHost(host) {
			if (name == "" || name == candidate.name) && (version == "" || version == candidate.version) {
				data, err := candidate.json()
				return api.Answer{Status: http.StatusOK, Body: data}, err
			}
		}
	}
	return api.Answer{}, apierr.New(apierr.NotFound, "The requested URL was not found on this server: no API describes %s https://%s/%s.",
		c.Request.Method, c.Host, c.URLPath)
}

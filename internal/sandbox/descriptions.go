package sandbox

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/discovery"
)

const (
	googleDomain = ".googleapis.com"
	sharedHost   = "www" + googleDomain
)

// description is one version of an API, which is indexed on first use.
type description struct {
	name, version, host string
	json                func() ([]byte, error)
	api                 func() (*api, error)
}

// descriptions finds the API that a URL belongs to.
type descriptions struct {
	index func(doc *discovery.Document, host string) *api

	mu       sync.Mutex
	served   []*description // from Add, newest first
	embedded map[discovery.Entry]*description
	byHost   map[string][]*description
}

// Describe serves a discovery document, new or in place of the embedded one of the same name and version,
// and implements its methods from now on.
func (s *Sandbox) Describe(document []byte) error { return s.descriptions.add(document) }

// newDescriptions returns a catalog of the embedded descriptions, which calls index for each one that it comes to use.
func newDescriptions(index func(doc *discovery.Document, host string) *api) *descriptions {
	return &descriptions{index: index}
}

// add serves a discovery document, ahead of any other of the same name and version.
func (d *descriptions) add(document []byte) error {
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
		api:  func() (*api, error) { return indexed, nil },
	})
	clear(d.byHost)
	return nil
}

func (d *descriptions) forHost(host string) []*description {
	d.mu.Lock()
	defer d.mu.Unlock()
	if found, ok := d.byHost[host]; ok {
		return found
	}
	if d.byHost == nil {
		d.byHost, d.embedded = map[string][]*description{}, map[discovery.Entry]*description{}
	}
	entries := discovery.ForHost(host)
	if host == sharedHost {
		entries = discovery.List()
	}
	var found []*description
	add := func(next *description) {
		if !slices.ContainsFunc(found, func(f *description) bool { return f.name == next.name && f.version == next.version }) {
			found = append(found, next)
		}
	}
	for _, served := range d.served {
		if host == sharedHost || host == served.host || regionOf(host, served.host) != "" {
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

func (d *descriptions) embeddedDescription(entry discovery.Entry) *description {
	return &description{
		name: entry.Name, version: entry.Version, host: entry.Host,
		json: func() ([]byte, error) { return discovery.EmbeddedJSON(entry.Name, entry.Version) },
		api: sync.OnceValues(func() (*api, error) {
			doc, err := discovery.Embedded(entry.Name, entry.Version)
			if err != nil {
				return nil, err
			}
			return d.index(doc, entry.Host), nil
		}),
	}
}

// regionOf returns the location in a regional form of an API's host, or "".
func regionOf(host, global string) string {
	if region, ok := strings.CutSuffix(host, "-"+global); ok {
		return region
	}
	if rest, ok := strings.CutSuffix(host, ".rep"+googleDomain); ok {
		if service, region, _ := strings.Cut(rest, "."); service+googleDomain == global {
			return region
		}
	}
	return ""
}

// route finds the method that a call is for, if there is one.
func (d *descriptions) route(c *call) {
	segments := strings.Split(strings.TrimSuffix(c.urlPath, "/"), "/")
	if segments[0] == "$discovery" || segments[0] == "%24discovery" || segments[0] == "discovery" {
		return
	}
	candidates := d.forHost(c.host)
	// The versions that the path names come first, so that the others are seldom parsed.
	for _, named := range [...]bool{true, false} {
		for _, candidate := range candidates {
			if slices.Contains(segments, candidate.version) != named ||
				c.host == sharedHost && candidate.host != sharedHost && candidate.name != segments[0] {
				continue
			}
			if a, err := candidate.api(); err == nil && a.bind(c, segments) {
				return
			}
		}
	}
}

// serve answers a call that matched no method: with a description, if that is what it asks for.
func (d *descriptions) serve(c *call) (answer, error) {
	path := strings.Replace(c.urlPath, "%24", "$", 1)
	host, name, version := c.host, "", c.query.Get("version")
	if rest, ok := strings.CutPrefix(path, "discovery/v1/apis/"); ok && lastSegment(rest) == "rest" {
		host, path = sharedHost, "$discovery/rest"
		name, version, _ = strings.Cut(parentPath(rest), "/")
	}
	if path == "$discovery/rest" && c.request.Method == http.MethodGet {
		for _, candidate := range d.forHost(host) {
			if (name == "" || name == candidate.name) && (version == "" || version == candidate.version) {
				data, err := candidate.json()
				return answer{status: http.StatusOK, body: data}, err
			}
		}
	}
	return answer{}, failure(codeNotFound, "The requested URL was not found on this server: no API describes %s https://%s/%s.",
		c.request.Method, c.host, c.urlPath)
}

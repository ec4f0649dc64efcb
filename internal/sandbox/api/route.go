package api

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

const (
	// Domain ends the host of every API.
	Domain = ".googleapis.com"
	// SharedHost also serves the older APIs, each under its name.
	SharedHost = "www" + Domain
)

// API is a description, indexed for routing, with the behaviour of its service.
type API struct {
	*Behaviour
	Doc     *discovery.Document
	Service string // its global host, under which every version keeps its resources
	root    node
	verbs   map[string]bool // what may follow a colon at the end of a path
}

// node is one segment of the methods' flat paths.
type node struct {
	literals map[string]*node
	variable *node
	routes   []*Route
}

// Route is one method of an API, with what the sandbox knows of it.
type Route struct {
	*discovery.Method
	Verb     string
	template []string // the flat path's segments, without the verb
	prefix   int      // how many of them come before the resource's path
	greedy   bool     // the last one may hold slashes
	Writes   bool
	required []string // query parameters
	Kind     *Kind
	Facts    *fields.Facts
	handle   Handler
}

// New indexes a description. It asks handlerOf about each method for which the behaviour lists no handler.
func New(doc *discovery.Document, host string, b *Behaviour, handlerOf func(*API, *Route) Handler) *API {
	a := &API{Behaviour: b, Doc: doc, Service: host, verbs: map[string]bool{}}
	if host == SharedHost {
		a.Service = doc.Name + Domain
	}
	for _, collection := range doc.Collections() {
		for _, name := range slices.Sorted(maps.Keys(collection.Methods)) {
			r := a.newRoute(collection.Methods[name])
			if r.handle == nil {
				r.handle = handlerOf(a, r)
			}
			a.add(r)
		}
	}
	return a
}

func (a *API) newRoute(m *discovery.Method) *Route {
	r := &Route{Method: m}
	path := strings.Trim(a.Doc.ServicePath+flatPath(m), "/")
	if colon := strings.LastIndexByte(path, ':'); colon > strings.LastIndexAny(path, "/}") {
		path, r.Verb = path[:colon], path[colon+1:]
	}
	r.template = strings.Split(path, "/")
	r.prefix = 1 + slices.IndexFunc(r.template, func(s string) bool { return s == a.Doc.Version || isVersion(s) })
	for name, p := range m.Parameters {
		if p.Location == "query" && p.Required {
			r.required = append(r.required, name)
		}
		if p.Location == "path" && strings.HasSuffix(strings.TrimSuffix(m.Path, ":"+r.Verb), "{+"+name+"}") {
			r.greedy = p.Pattern == "" || strings.HasSuffix(p.Pattern, ".*$") || strings.HasSuffix(p.Pattern, ".+$")
		}
	}
	r.Writes = m.HttpMethod != http.MethodGet && !ident.HasAnyPrefix(m.Name, "get", "list", "test", "wait", "watch", "search", "generateAccessToken")
	r.Kind = a.kindOf(m.Collection.Name)
	r.Facts = fields.Of(a.Doc.Name, m.Collection.Name)
	r.handle, _ = ident.BySuffix(a.Methods, r.Id)
	return r
}

// flatPath spells out a method's path from its parameters' patterns, if the description does not.
func flatPath(m *discovery.Method) string {
	if m.FlatPath != "" {
		return m.FlatPath
	}
	path := m.Path
	for name, p := range m.Parameters {
		if segments := strings.Trim(p.Pattern, "^$"); strings.Contains(segments, "/[^/]+") {
			path = strings.Replace(path, "{+"+name+"}", strings.NewReplacer("[^/]+", "{id}", ".*", "{id}").Replace(segments), 1)
		}
	}
	return path
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9'
}

func isVariable(segment string) bool { return strings.HasPrefix(segment, "{") }

// OnItem reports whether the route's path ends in an id.
func (r *Route) OnItem() bool { return isVariable(r.template[len(r.template)-1]) }

// SpellsOut reports whether the route has a segment for each of a resource's, and names its collection.
func (r *Route) SpellsOut(path string) bool {
	return len(r.template)-r.prefix == strings.Count(path, "/")+1 && r.template[len(r.template)-2] == respath.Collection(path)
}

// Sibling returns the first of the named methods that the route's collection has, or nil.
func (r *Route) Sibling(names ...string) *discovery.Method {
	for _, name := range names {
		if m := r.Collection.Methods[name]; m != nil {
			return m
		}
	}
	return nil
}

// Takes reports whether the method has a parameter.
func (r *Route) Takes(parameter string) bool {
	_, ok := r.Parameters[parameter]
	return ok
}

func (a *API) add(r *Route) {
	n := &a.root
	for _, segment := range r.template {
		if isVariable(segment) {
			n.variable = cmp.Or(n.variable, &node{})
			n = n.variable
			continue
		}
		if n.literals == nil {
			n.literals = map[string]*node{}
		}
		n.literals[segment] = cmp.Or(n.literals[segment], &node{})
		n = n.literals[segment]
	}
	n.routes = append(n.routes, r)
	a.verbs[r.Verb] = r.Verb != ""
}

// match prefers literal segments to variables, and those to ids with slashes.
func (n *node) match(segments []string, method, verb string) *Route {
	if n == nil {
		return nil
	}
	if len(segments) == 0 {
		return n.route(method, verb)
	}
	if r := n.literals[segments[0]].match(segments[1:], method, verb); r != nil {
		return r
	}
	if segments[0] == "" || n.variable == nil {
		return nil
	}
	if r := n.variable.match(segments[1:], method, verb); r != nil {
		return r
	}
	if r := n.variable.route(method, verb); r != nil && r.greedy {
		return r
	}
	return nil
}

func (n *node) route(method, verb string) *Route {
	for _, r := range n.routes {
		if r.HttpMethod == method && r.Verb == verb {
			return r
		}
	}
	return nil
}

// Bind gives the call its route and resource path, if the API has a method for it.
func (a *API) Bind(c *Call, escaped []string) bool {
	segments, verb := slices.Clone(escaped), ""
	last := segments[len(segments)-1]
	if colon := strings.LastIndexByte(last, ':'); colon >= 0 && a.verbs[last[colon+1:]] {
		segments[len(segments)-1], verb = last[:colon], last[colon+1:]
	}
	r := a.root.match(segments, cmp.Or(c.Request.Header.Get("X-Http-Method-Override"), c.Request.Method), verb)
	if r == nil {
		return false
	}
	end := len(r.template) - 1
	segments[end] = strings.Join(segments[end:], "/")
	segments = segments[r.prefix : end+1]
	for i, segment := range segments {
		plain, _ := url.PathUnescape(segment) // net/url has checked the escapes
		segments[i] = respath.Escape(plain)
	}
	c.API, c.Route, c.Path, c.Region = a, r, strings.Join(segments, "/"), RegionOf(c.Host, a.Service)
	return true
}

// Reader returns the route that reads the resource at path, or nil.
func (c *Call) Reader(path string) *Route {
	return c.API.root.match(slices.Concat(c.Route.template[:c.Route.prefix], strings.Split(path, "/")), http.MethodGet, "")
}

// RegionOf returns the location in a regional form of an API's host, or "".
func RegionOf(host, global string) string {
	if region, ok := strings.CutSuffix(host, "-"+global); ok {
		return region
	}
	if rest, ok := strings.CutSuffix(host, ".rep"+Domain); ok {
		if service, region, _ := strings.Cut(rest, "."); service+Domain == global {
			return region
		}
	}
	return ""
}

package sandbox

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

// api is a description, indexed for routing, with the behaviour of its service.
type api struct {
	*behaviour
	doc     *discovery.Document
	service string // its global host, under which every version keeps its resources
	root    node
	verbs   map[string]bool // what may follow a colon at the end of a path
}

// node is one segment of the methods' flat paths.
type node struct {
	literals map[string]*node
	variable *node
	routes   []*route
}

// route is one method of an API, with what the sandbox knows of it.
type route struct {
	*discovery.Method
	verb     string
	template []string // the flat path's segments, without the verb
	prefix   int      // how many of them come before the resource's path
	greedy   bool     // the last one may hold slashes
	writes   bool
	required []string // query parameters
	kind     *kind
	facts    *fieldFacts
	handle   handler
}

// newAPI indexes a description. It asks handlerOf about each method for which the behaviour lists no handler.
func newAPI(doc *discovery.Document, host string, b *behaviour, handlerOf func(*api, *route) handler) *api {
	a := &api{behaviour: b, doc: doc, service: host, verbs: map[string]bool{}}
	if host == sharedHost {
		a.service = doc.Name + googleDomain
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

func (a *api) newRoute(m *discovery.Method) *route {
	r := &route{Method: m}
	path := strings.Trim(a.doc.ServicePath+flatPath(m), "/")
	if colon := strings.LastIndexByte(path, ':'); colon > strings.LastIndexAny(path, "/}") {
		path, r.verb = path[:colon], path[colon+1:]
	}
	r.template = strings.Split(path, "/")
	r.prefix = 1 + slices.IndexFunc(r.template, func(s string) bool { return s == a.doc.Version || isVersion(s) })
	for name, p := range m.Parameters {
		if p.Location == "query" && p.Required {
			r.required = append(r.required, name)
		}
		if p.Location == "path" && strings.HasSuffix(strings.TrimSuffix(m.Path, ":"+r.verb), "{+"+name+"}") {
			r.greedy = p.Pattern == "" || strings.HasSuffix(p.Pattern, ".*$") || strings.HasSuffix(p.Pattern, ".+$")
		}
	}
	r.writes = m.HttpMethod != http.MethodGet && !hasAnyPrefix(m.Name, "get", "list", "test", "wait", "watch", "search", "generateAccessToken")
	r.kind = a.kindOf(m.Collection.Name)
	r.facts, _ = bySuffix(a.facts, m.Collection.Name)
	r.handle, _ = bySuffix(a.methods, r.Id)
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

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// onItem reports whether the route's path ends in an id.
func (r *route) onItem() bool { return isVariable(r.template[len(r.template)-1]) }

// sibling returns the first of the named methods that the route's collection has, or nil.
func (r *route) sibling(names ...string) *discovery.Method {
	for _, name := range names {
		if m := r.Collection.Methods[name]; m != nil {
			return m
		}
	}
	return nil
}

func (r *route) takes(parameter string) bool {
	_, ok := r.Parameters[parameter]
	return ok
}

func (a *api) add(r *route) {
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
	a.verbs[r.verb] = r.verb != ""
}

// match prefers literal segments to variables, and those to ids with slashes.
func (n *node) match(segments []string, method, verb string) *route {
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

func (n *node) route(method, verb string) *route {
	for _, r := range n.routes {
		if r.HttpMethod == method && r.verb == verb {
			return r
		}
	}
	return nil
}

// bind gives the call its route and resource path, if the API has a method for it.
func (a *api) bind(c *call, escaped []string) bool {
	segments, verb := slices.Clone(escaped), ""
	last := segments[len(segments)-1]
	if colon := strings.LastIndexByte(last, ':'); colon >= 0 && a.verbs[last[colon+1:]] {
		segments[len(segments)-1], verb = last[:colon], last[colon+1:]
	}
	r := a.root.match(segments, cmp.Or(c.request.Header.Get("X-Http-Method-Override"), c.request.Method), verb)
	if r == nil {
		return false
	}
	end := len(r.template) - 1
	segments[end] = strings.Join(segments[end:], "/")
	segments = segments[r.prefix : end+1]
	for i, segment := range segments {
		plain, _ := url.PathUnescape(segment) // net/url has checked the escapes
		segments[i] = oneSegment(plain)
	}
	c.api, c.route, c.path, c.region = a, r, strings.Join(segments, "/"), regionOf(c.host, a.service)
	return true
}

// reader returns the route that reads the resource at path, or nil.
func (c *call) reader(path string) *route {
	return c.api.root.match(slices.Concat(c.route.template[:c.route.prefix], strings.Split(path, "/")), http.MethodGet, "")
}

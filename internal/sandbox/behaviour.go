package sandbox

import (
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/discovery"
)

// behaviour is what an API does that its description does not tell.
type behaviour struct {
	// legacy marks the APIs from before proto3. They ignore unknown fields, keep zero values, and take a
	// PATCH as a JSON merge patch.
	legacy     bool
	envelope   envelope
	linkHost   string   // the host in self links, if not the API's own
	kindPrefix string   // what kind fields begin with, if not the API's name
	optional   []string // proto3 fields that keep a zero value

	// admit sees every call first. It may refuse it or respell its path.
	admit func(*call) error
	// missing, exists and stale word the three common refusals.
	missing, exists, stale func(c *call, path string) error
	// implied returns a resource that exists without having been made, or nil.
	implied func(c *call, path string) object
	// complete runs for every collection, after the kind's own.
	complete func(c *call, body, old object) error
	// inUse runs for every collection, before the kind's own.
	inUse func(c *call, body object) error
	// view turns a stored body into an answer.
	view func(c *call, body object) object

	// viewOperation does the same for an operation that is read.
	viewOperation func(c *call, op *operation) object

	// facts and kinds are keyed by the end of a collection's name, and methods by the end of a method's id.
	facts   map[string]*fieldFacts
	kinds   map[string]*kind
	methods map[string]handler
	// handler replaces the generic handler of other methods, unless it returns nil.
	handler func(*api, *route) handler
}

// kind is what one collection does that its description does not tell. In each hook, c.path is the resource's.
type kind struct {
	// id returns a new resource's id from the request. Here c.path is the collection's.
	id func(c *call, sent object) (string, error)
	// complete checks a resource and adds its defaults. On a create, old is nil.
	complete func(c *call, body, old object) error
	// created makes what comes with a new resource.
	created func(c *call, body object)
	// inUse refuses a delete.
	inUse func(c *call, body object) error
	// removed tidies up when a delete is accepted.
	removed func(c *call, body object)
	// returnsDeleted puts the resource in the response of its delete.
	returnsDeleted bool
	// grantedUnseen lets a resource that the sandbox never saw have a policy: templates grant on others' resources.
	grantedUnseen bool
	// maskRequired refuses a PATCH without a mask.
	maskRequired bool
}

// knownAPIs lists, by name, the APIs that do more than their descriptions tell. Each version gets a behaviour of
// its own on first use, so what the versions share is made here.
func knownAPIs(options Options) map[string]func() *behaviour {
	runQuota := newQuota(options.WritesPerMinute)
	monitoringWrites := newWriteGate(options.MonitoringWrite)
	return map[string]func() *behaviour{
		"accesscontextmanager": accessContextBehaviour,
		"artifactregistry":     registryBehaviour,
		"bigquery":             bigQueryBehaviour,
		"cloudbilling":         billingBehaviour,
		"cloudbuild":           buildBehaviour,
		"cloudfunctions":       functionsBehaviour,
		"cloudkms":             kmsBehaviour,
		"cloudresourcemanager": resourceManagerBehaviour,
		"cloudscheduler":       schedulerBehaviour,
		"compute":              computeBehaviour,
		"container":            containerBehaviour,
		"dataproc":             dataprocBehaviour,
		"dns":                  dnsBehaviour,
		"eventarc":             eventarcBehaviour,
		"iam":                  iamBehaviour,
		"iamcredentials":       credentialsBehaviour,
		"logging":              loggingBehaviour,
		"monitoring":           func() *behaviour { return monitoringBehaviour(monitoringWrites) },
		"pubsub":               pubSubBehaviour,
		"redis":                redisBehaviour,
		"run":                  func() *behaviour { return runBehaviour(runQuota) },
		"runtimeconfig":        runtimeConfigBehaviour,
		"secretmanager":        secretBehaviour,
		"servicenetworking":    peeringBehaviour,
		"serviceusage":         usageBehaviour,
		"spanner":              spannerBehaviour,
		"sqladmin":             func() *behaviour { return sqlBehaviour(options.DenyDeleted) },
		"storage":              storageBehaviour,
		"tpu":                  tpuBehaviour,
		"vpcaccess":            connectorBehaviour,
	}
}

// indexer returns the function that joins a description to its API's behaviour.
func indexer(options Options) func(*discovery.Document, string) *api {
	known := knownAPIs(options)
	return func(doc *discovery.Document, host string) *api {
		b := &behaviour{}
		if build := known[doc.Name]; build != nil {
			b = build()
		}
		b.facts = listedFacts()[doc.Name]
		return newAPI(doc, host, b, handlerOf)
	}
}

// share files one value under several keys.
func share[T any](table map[string]T, value T, keys ...string) {
	for _, key := range keys {
		table[key] = value
	}
}

// bySuffix looks a dotted name up by ever shorter endings.
func bySuffix[T any](table map[string]T, dotted string) (value T, found bool) {
	for more := true; more && !found; _, dotted, more = strings.Cut(dotted, ".") {
		value, found = table[dotted]
	}
	return value, found
}

func (a *api) kindOf(collection string) *kind {
	if k, ok := bySuffix(a.kinds, collection); ok {
		return k
	}
	return &kind{}
}

// handlerOf serves policies and operations alike in every API. Other methods are the API's own, or else follow convention.
func handlerOf(a *api, r *route) handler {
	if h := policyHandler(r); h != nil {
		return h
	}
	if h := operationHandler(r); h != nil {
		return h
	}
	if a.handler != nil {
		if h := a.handler(a, r); h != nil {
			return h
		}
	}
	return resourceHandler(r)
}

// resourceHandler returns the handler that a method's name and path call for.
func resourceHandler(r *route) handler {
	plain := r.verb == ""
	switch {
	case r.Name == "list" && r.Collection.Name == "projects.locations":
		return listLocations
	case r.Name == "aggregatedList":
		return listAggregated
	case plain && r.Name == "list":
		return listResources
	case plain && (r.Name == "create" || r.Name == "insert"):
		return createResource
	case plain && r.onItem() && r.HttpMethod == http.MethodGet:
		return getResource
	case plain && r.onItem() && r.HttpMethod == http.MethodDelete:
		return deleteResource
	case r.Name == "delete" && r.HttpMethod == http.MethodPost:
		return func(c *call) (any, error) { return deleteResource(c.at(c.target())) }
	case plain && r.onItem() && (r.HttpMethod != http.MethodPost || r.Name == "update" || r.Name == "patch"):
		return updateResource
	case plain && (r.Name == "update" || r.Name == "patch") && r.sibling("insert") != nil && r.sibling("insert").Path == r.Path:
		return updateInCollection
	}
	return customVerb
}

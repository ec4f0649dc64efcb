// Package api is what the emulated services are written against. An API matches a request to a method of its
// description, a Call is that request as a handler sees it, and a Behaviour is what a service adds.
package api

import (
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is what an API does that its description does not tell.
type Behaviour struct {
	// Legacy marks the APIs from before proto3. They ignore unknown fields, keep zero values, and take a
	// PATCH as a JSON merge patch.
	Legacy     bool
	Envelope   apierr.Envelope
	LinkHost   string   // the host in self links, if not the API's own
	KindPrefix string   // what kind fields begin with, if not the API's name
	Optional   []string // proto3 fields that keep a zero value

	// Admit sees every call first. It may refuse it or respell its path.
	Admit func(*Call) error
	// Missing, Exists and Stale word the three common refusals.
	Missing, Exists, Stale func(c *Call, path string) error
	// Implied returns a resource that exists without having been made, or nil.
	Implied func(c *Call, path string) obj.Map
	// Complete runs for every collection, after the kind's own.
	Complete func(c *Call, body, old obj.Map) error
	// InUse runs for every collection, before the kind's own.
	InUse func(c *Call, body obj.Map) error
	// View turns a stored body into an answer.
	View func(c *Call, body obj.Map) obj.Map

	// ViewOperation does the same for an operation that is read.
	ViewOperation func(c *Call, op *store.Operation) obj.Map

	// Kinds is keyed by the end of a collection's name.
	Kinds map[string]*Kind
	// Methods is keyed by the end of a method's id.
	Methods map[string]Handler
	// Handler replaces the generic handler of other methods, unless it returns nil.
	Handler func(*API, *Route) Handler
}

// Kind is what one collection does that its description does not tell. In each hook, c.Path is the resource's.
type Kind struct {
	// ID returns a new resource's id from the request. Here c.Path is the collection's.
	ID func(c *Call, sent obj.Map) (string, error)
	// Complete checks a resource and adds its defaults. On a create, old is nil.
	Complete func(c *Call, body, old obj.Map) error
	// Created makes what comes with a new resource.
	Created func(c *Call, body obj.Map)
	// InUse refuses a delete.
	InUse func(c *Call, body obj.Map) error
	// Removed tidies up when a delete is accepted.
	Removed func(c *Call, body obj.Map)
	// ReturnsDeleted puts the resource in the response of its delete.
	ReturnsDeleted bool
	// GrantedUnseen lets a resource that the sandbox never saw have a policy: templates grant on others' resources.
	GrantedUnseen bool
	// MaskRequired refuses a PATCH without a mask.
	MaskRequired bool
}

func (a *API) kindOf(collection string) *Kind {
	if k, ok := ident.BySuffix(a.Kinds, collection); ok {
		return k
	}
	return &Kind{}
}

// Handler answers a call with a value to encode as JSON, or with encoded bytes.
type Handler func(*Call) (any, error)

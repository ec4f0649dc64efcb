package provider

import (
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/declare"
	"github.com/dm-gateway/gateway/internal/provider/listing"
	"github.com/dm-gateway/gateway/internal/provider/live"
	"github.com/dm-gateway/gateway/internal/provider/locate"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/traits"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/provider/validate"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Binding has the type's methods, and what was inferred of them.
func (t *Type) Binding() *binding.Binding { return t.bound }

// Address is the form of its resources' names.
func (t *Type) Address() *address.Address { return t.bound.Address }

// Traits are the plain facts that provider files state of it.
func (t *Type) Traits() traits.Traits { return t.bound.Traits }

// Locator works out which resource a caller means.
func (t *Type) Locator() locate.Locator { return locate.New(t.bound) }

// Recognizer works out which resource an answer shows.
func (t *Type) Recognizer() *locate.Recognizer { return t.recognizer }

// Requests builds its reads and deletes, and the calls for its policies.
func (t *Type) Requests() wire.Requests { return wire.For(t.bound) }

// Readiness tells the state of a resource that was read.
func (t *Type) Readiness() *readiness.Reader { return t.readiness }

// Listing says how its resources are listed.
func (t *Type) Listing() listing.Lister { return listing.New(t.bound) }

// Survey says how a search of a whole project finds them.
func (t *Type) Survey() listing.Survey { return listing.NewSurvey(t.bound) }

// The parts below rest on the schema. They are those of the newest description, so that a field works as soon as
// a check has found it there.

// Properties turns what a user writes into a body and a create request.
func (t *Type) Properties() *declare.Properties { return t.current().properties }

// Checker validates properties and edits.
func (t *Type) Checker() *validate.Checker { return t.current().checker }

// Routes says which method changes each field.
func (t *Type) Routes() *routing.Table { return t.current().routes }

// Updates plans the calls that make a change.
func (t *Type) Updates() *updates.Planner { return t.current().updates }

// Bodies picks from a live resource what a person could write.
func (t *Type) Bodies() *live.Bodies { return t.current().bodies }

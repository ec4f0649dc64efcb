package binding

import (
	"cmp"
	"net/http"
)

// ReadOnly reports whether the type is an action that changes nothing.
func (b *Binding) ReadOnly() bool { return b.Action != nil && !b.Action.Writes() }

// Deletes reports whether the type is an action that deletes the resource that it addresses.
func (b *Binding) Deletes() bool { return b.Action != nil && b.Action.HttpMethod == http.MethodDelete }

// Repeatable reports whether the type's create or call may be sent again when its outcome is unknown.
func (b *Binding) Repeatable() bool {
	m := cmp.Or(b.Action, b.Verbs[Create])
	return m != nil && (b.Kind == Switch || !m.Writes() || m.RequestIDParameter != "" ||
		m.Name == string(SetPolicy) || m.HttpMethod == http.MethodPut && m != b.Verbs[Create])
}

// Revives reports whether a create brings back a deleted resource that still holds its name. One with data is left
// deleted, since nobody has asked for that data back.
func (b *Binding) Revives() bool {
	return b.Verbs[Undelete] != nil && b.Verbs[Get] != nil && b.Rules.StateExpr != nil && !b.Traits.HoldsData() && !b.Naming.Server
}

// HasPrecondition reports whether an update can be made conditional on what was read.
func (b *Binding) HasPrecondition() bool { return b.Precondition.Field != "" }

// TrustsResults reports whether an operation's result is taken for the resource. Many APIs leave fields such as
// labels out of it, so it is only where a read may show a later generation, or cannot be made.
func (b *Binding) TrustsResults() bool { return b.Resource.Has("generation") || b.Verbs[Get] == nil }

// DeletesSlowly reports whether a resource outlives the answer to its delete, as Kubernetes objects do.
func (b *Binding) DeletesSlowly() bool { return b.Resource.Child("metadata").Has("deletionTimestamp") }

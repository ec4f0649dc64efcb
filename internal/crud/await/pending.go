// Package await follows a write that an API has accepted: through its operation, until the resource is ready.
package await

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/polling"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Call is the Pending.Verb of an action or a custom verb.
const Call binding.Verb = "call"

// Pending is a write that the API has accepted. Its JSON holds no body, secret or host, and Await checks it
// as untrusted, so it may be handed to a caller and taken back.
type Pending struct {
	Identity address.Identity `json:"identity"`
	Verb     binding.Verb     `json:"verb,omitempty"`
	// Method is the id of the method that was called.
	Method string `json:"method,omitempty"`
	// Operation is the path to poll, on the host that the identity's location gives.
	Operation string `json:"operation,omitempty"`
	// Intended is the change that a rewrite is to make, in the process that sent it.
	Intended *merge.Input `json:"-"`

	// written is the resource as our own write left it, if the answer held it.
	written map[string]any
	// extras are the answer's fields that no read returns, such as a new certificate's key.
	extras map[string]any
	// patched are the fields that a partial answer held, which a read so soon may not show yet.
	patched map[string]any
	outcome *outcome
	// request is the write, and recent what came before it, in the process that sent it.
	request *wire.Request
	recent  *recent.Memory
}

type outcome struct {
	object *crud.Object
	err    error
}

// Done is a write that has already succeeded, and has left the object. That is nil after a delete.
func Done(verb binding.Verb, id address.Identity, object *crud.Object) *Pending {
	return &Pending{Identity: id, Verb: verb, outcome: &outcome{object: object}}
}

// Unchanged is an update that had nothing to write. It ends when the live resource has come to rest.
func Unchanged(live *crud.Object) *Pending {
	p := &Pending{Identity: live.Identity, Verb: binding.Update}
	p.judge(live, nil)
	return p
}

// Finished reports whether Await will make no call.
func (p *Pending) Finished() bool { return p.outcome != nil && p.setback() == noSetback }

// Reopen takes back a create's success, so that Await goes on to complete it.
func (p *Pending) Reopen() {
	if p.Finished() && p.outcome.err == nil {
		p.outcome = nil
	}
}

// accept reads the answer to a write. The write has happened, so what goes wrong here is Await's to report.
func (p *Pending) accept(ctx context.Context, r crud.Resource, m *binding.Method, answer map[string]any) {
	op, err := polling.Read(ctx, m, r.Subject(), answer)
	resource, whole := m.ResourceIn(answer)
	if p.Verb == binding.Create && resource != nil && (op == nil || !whole || p.Identity.ID == "") {
		p.Identity = r.Type.Recognizer().IdentityFrom(p.Identity, resource)
		if !whole {
			p.extras = answer
		}
	}
	switch {
	case err != nil:
		p.outcome = &outcome{err: err}
	case op != nil:
		p.advance(ctx, r, op, answer)
	case p.Verb == Call:
		p.outcome = &outcome{object: &crud.Object{Identity: p.Identity, Body: answer, State: crud.Ready}}
	case p.Verb == binding.Delete && !r.Type.Binding().DeletesSlowly():
		p.outcome = &outcome{}
	case p.Verb != binding.Delete && whole:
		p.written = resource
		object, err := crud.NewObject(ctx, r.Type, p.Identity, resource)
		if err == nil {
			object.FromAnswer = true
		}
		p.judge(object, err)
	case p.Verb == binding.Update:
		p.patched = resource
	}
}

// DistrustIfPartial makes Await read the resource if the answer to an update lacks a block or text that it
// wrote. Some APIs leave labels out of it, and the change would seem to have been ignored.
func (p *Pending) DistrustIfPartial(t *provider.Type, change updates.Change) {
	if p.written == nil || p.outcome == nil || p.outcome.err != nil || !t.Can(binding.Get) {
		return
	}
	for _, path := range change.Paths {
		if len(path) == 0 {
			continue
		}
		name := path[0].Key
		switch change.Body[name].(type) {
		case map[string]any, []any, string:
			if p.written[name] == nil && !t.Field().Child(name).InputOnly() {
				p.written, p.outcome = nil, nil
				return
			}
		}
	}
}

// advance takes in the state of the operation.
func (p *Pending) advance(ctx context.Context, r crud.Resource, op *polling.Operation, answer map[string]any) {
	if p.Verb == binding.Create && p.Identity.ID == "" {
		p.Identity = r.Type.Recognizer().IdentityAt(p.Identity, op.Target)
	}
	if !op.Done {
		if op.Path != "" && op.Path != wire.WithoutQuery(p.Operation) { // only the write knew what goes in the query
			p.Operation = op.Path
		}
		if p.Operation == "" {
			p.outcome = &outcome{err: fmt.Errorf("%s returned an operation that cannot be followed; "+
				"a provider's asyncOptions can say how", p.Method)}
		}
		return
	}
	if op.Err != nil {
		op.Err.MethodID = p.Method
		p.outcome = &outcome{err: fmt.Errorf("the operation on %s %w: %w", p.Identity, crud.ErrFailed, op.Err)}
		return
	}
	p.Operation = ""
	switch {
	case p.Verb == binding.Delete:
		p.outcome = &outcome{}
	case p.Verb == Call:
		if op.Result != nil {
			answer = op.Result
		}
		p.outcome = &outcome{object: &crud.Object{Identity: p.Identity, Body: answer, State: crud.Ready}}
	case r.Type.Kind() == binding.Resource:
		if p.Verb == binding.Create {
			p.Identity = r.Type.Recognizer().IdentityFrom(p.Identity, op.Result)
		}
		if len(op.Result) > 1 && r.Type.Binding().TrustsResults() { // a name alone is no resource
			p.judge(crud.NewObject(ctx, r.Type, p.Identity, op.Result))
		} else if op.Result != nil {
			p.extras = maps.Clone(op.Result)
			maps.DeleteFunc(p.extras, func(name string, _ any) bool { return !r.Type.Field().Child(name).OutputOnly() })
		}
	}
}

// judge ends the wait if the resource has come to rest.
func (p *Pending) judge(object *crud.Object, err error) {
	switch {
	case err != nil:
		p.outcome = &outcome{err: err}
	case object.State == crud.Ready:
		p.outcome = &outcome{object: object}
	case object.State == crud.Failed:
		p.outcome = &outcome{err: fmt.Errorf("the rollout of %s %w: %s", p.Identity, crud.ErrFailed, cmp.Or(object.Reason, "no reason was given"))}
	}
}

// asWritten keeps someone else's later write from passing for the result of ours.
func (p *Pending) asWritten(t *provider.Type, read *crud.Object) *crud.Object {
	object := *read
	if p.written != nil && readiness.Generation(p.written) != readiness.Generation(read.Body) {
		object.Body = maps.Clone(p.written)
		for name, value := range read.Body {
			if t.Field().Child(name).OutputOnly() {
				object.Body[name] = value
			}
		}
	}
	object.Body = tree.Union(tree.Union(p.extras, object.Body), p.patched)
	return &object
}

package crud

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/polling"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// Pending is a write that the API has accepted. Its JSON holds no body, secret or host, and Await checks it
// as untrusted, so it may be handed to a caller and taken back.
type Pending struct {
	Identity address.Identity `json:"identity"`
	Verb     binding.Verb     `json:"verb,omitempty"`
	// Method is the id of the method that was called.
	Method string `json:"method,omitempty"`
	// Operation is the path to poll, on the host that the identity's location gives.
	Operation string `json:"operation,omitempty"`

	// written is the resource as our own write left it, if the answer held it.
	written map[string]any
	// extras are the answer's fields that no read returns, such as a new certificate's key.
	extras map[string]any
	// patched are the fields that a partial answer held, which a read so soon may not show yet.
	patched map[string]any
	outcome *outcome
	// request is the write, and recent what came before it, in the process that sent it.
	request *wire.Request
	recent  *recentWrites
	// intended is the change that a Put or Patch makes.
	intended *merge.Input
}

type outcome struct {
	object *Object
	err    error
}

func finished(object *Object) *Pending {
	return &Pending{Identity: object.Identity, Verb: binding.Update, outcome: &outcome{object: object}}
}

// Finished reports whether Await will make no call.
func (p *Pending) Finished() bool { return p.outcome != nil && p.setback() == noSetback }

// accept reads the answer to a write. The write has happened, so what goes wrong here is Await's to report.
func (p *Pending) accept(ctx context.Context, r Resource, m *binding.Method, answer map[string]any) {
	op, err := polling.Read(ctx, m, r.subject(), answer)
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
	case p.Verb == call:
		p.outcome = &outcome{object: &Object{Identity: p.Identity, Body: answer, State: Ready}}
	case p.Verb == binding.Delete && !r.Type.Binding().DeletesSlowly():
		p.outcome = &outcome{}
	case p.Verb != binding.Delete && whole:
		p.written = resource
		object, err := newObject(ctx, r.Type, p.Identity, resource)
		if err == nil {
			object.FromAnswer = true
		}
		p.judge(object, err)
	case p.Verb == binding.Update:
		p.patched = resource
	}
}

// distrustIfPartial makes Await read the resource if the answer to an update lacks a block or text that it
// wrote. Some APIs leave labels out of it, and the change would seem to have been ignored.
func (p *Pending) distrustIfPartial(t *provider.Type, change updates.Change) {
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
func (p *Pending) advance(ctx context.Context, r Resource, op *polling.Operation, answer map[string]any) {
	if p.Verb == binding.Create && p.Identity.ID == "" {
		p.Identity = r.Type.Recognizer().IdentityAt(p.Identity, op.Target)
	}
	if !op.Done {
		if op.Path != "" && op.Path != withoutQuery(p.Operation) { // only the write knew what goes in the query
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
		p.outcome = &outcome{err: fmt.Errorf("the operation on %s %w: %w", p.Identity, ErrFailed, op.Err)}
		return
	}
	p.Operation = ""
	switch {
	case p.Verb == binding.Delete:
		p.outcome = &outcome{}
	case p.Verb == call:
		if op.Result != nil {
			answer = op.Result
		}
		p.outcome = &outcome{object: &Object{Identity: p.Identity, Body: answer, State: Ready}}
	case r.Type.Kind() == binding.Resource:
		if p.Verb == binding.Create {
			p.Identity = r.Type.Recognizer().IdentityFrom(p.Identity, op.Result)
		}
		if len(op.Result) > 1 && r.Type.Binding().TrustsResults() { // a name alone is no resource
			p.judge(newObject(ctx, r.Type, p.Identity, op.Result))
		} else if op.Result != nil {
			p.extras = maps.Clone(op.Result)
			maps.DeleteFunc(p.extras, func(name string, _ any) bool { return !r.Type.Field().Child(name).OutputOnly() })
		}
	}
}

// judge ends the wait if the resource has come to rest.
func (p *Pending) judge(object *Object, err error) {
	switch {
	case err != nil:
		p.outcome = &outcome{err: err}
	case object.State == Ready:
		p.outcome = &outcome{object: object}
	case object.State == Failed:
		p.outcome = &outcome{err: fmt.Errorf("the rollout of %s %w: %s", p.Identity, ErrFailed, cmp.Or(object.Reason, "no reason was given"))}
	}
}

// Await waits for a write's operation and then for readiness, under the type's deadline. It works on a Pending
// from another process. It returns the resource as of our write, an action's response, or nil after a delete.
// A failed operation or rollout is an ErrFailed. The Pending's Identity gains an id that the server made.
func (c *Client) Await(ctx context.Context, r Resource, p *Pending) (*Object, error) {
	if p.Finished() {
		return p.outcome.object, p.outcome.err
	}
	timeout := fmt.Errorf("the wait for %s %w after %s", p.Identity, ErrTimeout, r.Type.Traits().Timeout())
	ctx, cancel := context.WithTimeoutCause(ctx, r.Type.Traits().Timeout(), timeout)
	defer cancel()
	w := &waiter{client: c, resource: r, pending: p, start: time.Now(), mayBlock: true}
	if err := w.run(ctx); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, err
	}
	if p.Verb == binding.Create && p.outcome.err == nil {
		p.outcome.object, p.outcome.err = c.completeCreate(ctx, r, p.outcome.object)
	}
	return p.outcome.object, p.outcome.err
}

// AwaitReady waits for a resource that a read shows as not ready, whoever wrote it.
func (c *Client) AwaitReady(ctx context.Context, r Resource) (*Object, error) {
	r, err := r.located(ctx, address.ForExisting)
	if err != nil {
		return nil, err
	}
	return c.Await(ctx, r, &Pending{Identity: r.Identity, Verb: binding.Update})
}

// Poll takes one look at a write, without waiting. Once it is done, the results are those of Await.
func (c *Client) Poll(ctx context.Context, r Resource, p *Pending) (object *Object, done bool, err error) {
	w := &waiter{client: c, resource: r, pending: p}
	if p.outcome == nil && p.Operation != "" {
		err = w.poll(ctx)
	}
	if p.outcome == nil && p.Operation == "" && err == nil {
		err = w.read(ctx)
	}
	if p.outcome == nil {
		return nil, false, err
	}
	return p.outcome.object, true, p.outcome.err
}

// asWritten keeps someone else's later write from passing for the result of ours.
func (p *Pending) asWritten(t *provider.Type, read *Object) *Object {
	object := *read
	if p.written != nil && readiness.Generation(p.written) != readiness.Generation(read.Body) {
		object.Body = maps.Clone(p.written)
		for name, value := range read.Body {
			if t.Field().Child(name).OutputOnly() {
				object.Body[name] = value
			}
		}
	}
	body := map[string]any{}
	for _, fields := range []map[string]any{p.extras, object.Body, p.patched} {
		maps.Copy(body, fields)
	}
	object.Body = body
	return &object
}

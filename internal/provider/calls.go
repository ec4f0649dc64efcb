package provider

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Change is one update of a live resource.
type Change struct {
	// Live is the resource as it was read, and Body the same with the changes merged in.
	Live, Body map[string]any
	// Paths are the leaves that are written or cleared.
	Paths []document.Path
	// WithoutEchoes leaves out every undeclared field of dropOnChange, whatever has changed.
	WithoutEchoes bool
}

// A Call builds one request of an update. It is given the resource as the call before it left it, or nil if it is the first.
type Call func(ctx context.Context, current map[string]any, opts WriteOptions) (*Request, error)

// UpdateCalls returns the calls that make a change, to be sent in order: those that steps split off the general
// update, the general update itself, and those to other methods.
func (t *Type) UpdateCalls(ctx context.Context, s Subject, change Change) ([]Call, error) {
	t = t.current()
	if !t.Can(Update) {
		return nil, &UnsupportedError{Type: t.Name(), Verb: Update}
	}
	if err := t.CheckChange(ctx, s, change); err != nil {
		return nil, err
	}
	u, err := update{Change: change, typ: t, subject: s}.withValuesToSend(ctx)
	if err != nil {
		return nil, err
	}
	general, groups, err := u.divide(ctx)
	if err != nil {
		return nil, err
	}
	var first, last []Call
	for _, group := range groups {
		calls, err := u.callsFor(ctx, group)
		if err != nil {
			return nil, err
		}
		if group[0].usesGeneralUpdate(t) {
			first = append(first, calls...)
		} else {
			last = append(last, calls...)
		}
	}
	if len(general) > 0 || len(groups) == 0 && t.verbs[Update] != nil {
		first = append(first, u.remainingCall(general, slices.Concat(groups...)))
	}
	return append(first, last...), nil
}

// withValuesToSend puts into the body what the steps send in place of the merged values.
func (u update) withValuesToSend(ctx context.Context) (update, error) {
	sent := u
	err := u.eachApplying(ctx, func(f stepField) bool { return f.send != nil }, func(f stepField, _ document.Path) error {
		value, err := u.evaluate(ctx, f, f.send)
		sent.Body = withOrWithout(sent.Body, keysOnly(f.field), value)
		return err
	})
	return sent, err
}

func (u update) callsFor(ctx context.Context, group []*route) ([]Call, error) {
	switch r := group[0]; {
	case r.calls != nil:
		return u.describedCalls(ctx, r.stepField)
	case r.elements != nil:
		return r.elements.calls(u), nil
	case r.setter != nil:
		return []Call{u.setterCall(group)}, nil
	}
	return []Call{u.splitCall(group)}, nil
}

// splitCall sends a group's fields, and no others, through the general update. Its mask names them as the step does.
func (u update) splitCall(group []*route) Call {
	var paths []document.Path
	var mask []string
	for _, r := range group {
		inside := filter(u.Paths, func(path document.Path) bool { return len(path) >= len(r.field) && matchesSoFar(r.field, path) })
		if len(inside) == 0 && valueAt(u.Body, r.field) == nil {
			continue
		}
		if len(inside) == 0 {
			inside = []document.Path{keysOnly(r.field)}
		}
		paths = append(paths, inside...)
		mask = append(mask, keysOnly(r.field).String())
	}
	return func(ctx context.Context, current map[string]any, opts WriteOptions) (*Request, error) {
		part, err := u.narrowed(paths, current)
		if err != nil {
			return nil, err
		}
		return part.generalRequest(ctx, mask, opts)
	}
}

// remainingCall is the general update, for the paths that no route has taken.
func (u update) remainingCall(paths []document.Path, routed []*route) Call {
	return func(ctx context.Context, current map[string]any, opts WriteOptions) (*Request, error) {
		if current != nil {
			part, err := u.narrowed(paths, current)
			if err != nil {
				return nil, err
			}
			return part.generalRequest(ctx, nil, opts)
		}
		rest := u
		rest.Paths = paths
		for _, r := range routed {
			field := keysOnly(r.field)
			rest.Body = withOrWithout(rest.Body, field, valueAt(u.Live, field))
		}
		return rest.generalRequest(ctx, nil, opts)
	}
}

// narrowed makes only some of the changes, to the resource as an earlier call left it. A list is written whole,
// so one that has changed since the merge is a conflict.
func (u update) narrowed(paths []document.Path, current map[string]any) (update, error) {
	part := u
	if current != nil {
		part.Live = current
	}
	part.Body, part.Paths = part.Live, paths
	for _, path := range paths {
		field := keysOnly(path)
		if merged, isList := valueAt(u.Live, field).([]any); isList && !sameJSON(merged, valueAt(part.Live, field)) {
			return part, &upstream.Error{
				Kind: upstream.Conflict, Status: http.StatusConflict, Code: "ABORTED",
				Message: field.String() + " changed between two calls of the update",
			}
		}
		part.Body = withOrWithout(part.Body, field, valueAt(u.Body, field))
	}
	for _, f := range u.typ.steps() { // a value to send may reach beyond the paths that caused it
		if _, changed := f.firstChanged(paths); changed && f.send != nil {
			part.Body = withOrWithout(part.Body, keysOnly(f.field), valueAt(u.Body, keysOnly(f.field)))
		}
	}
	return part, nil
}

// A methodCall is a call to any method of the type's API. The identity fills the parameters that it leaves out.
type methodCall struct {
	Method     string         `json:"method"`
	Parameters map[string]any `json:"parameters"`
	Body       map[string]any `json:"body"`
}

// describedCalls are those that a step's expression lists.
func (u update) describedCalls(ctx context.Context, f stepField) ([]Call, error) {
	value, err := u.evaluate(ctx, f, f.calls)
	if err != nil {
		return nil, err
	}
	var listed []methodCall
	if Decode(value, &listed) != nil { // the cause is left out, since it may quote a secret
		return nil, Invalid("the calls for %s of %s must be a list of objects with method, parameters and body", f.field, u.typ.Name())
	}
	calls := make([]Call, len(listed))
	for i, call := range listed {
		described := u.typ.findMethod(call.Method)
		if described == nil {
			return nil, Invalid("the calls for %s of %s name %q, which the API's description does not have", f.field, u.typ.Name(), call.Method)
		}
		calls[i] = u.call(u.typ.bind(described), call.Parameters, call.Body)
	}
	return calls, nil
}

// call sends a body as it is. One for the general update also gets the precondition.
func (u update) call(m *Method, parameters, body map[string]any) Call {
	return func(ctx context.Context, current map[string]any, opts WriteOptions) (*Request, error) {
		d := m.draft(u.subject, conform(m.request, union(body, nil)).(map[string]any))
		for name, value := range body {
			if value == nil { // it clears the field
				d.Body[name] = nil
			}
		}
		d.setOptions(opts)
		if m == u.typ.verbs[Update] {
			d.guard(cmp.Or(u.typ.preconditionOf(current), u.typ.preconditionOf(u.Live)))
		}
		if err := d.apply(ctx, u.Live, nil); err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(parameters)) {
			switch value := parameters[name]; {
			case m.Parameters[name].Location == "path":
				d.Path[name] = scalarText(value)
			case !m.hasQuery(name):
				return nil, Invalid("%s has no parameter %q", m.Id, name)
			default:
				d.setQuery(name, value)
			}
		}
		return d.finish()
	}
}

// withOrWithout returns a copy of body that has a value at a path of keys, or lacks the path if the value is nil.
func withOrWithout(body map[string]any, path document.Path, value any) map[string]any {
	if value == nil {
		return without(body, path)
	}
	return with(body, path, value)
}

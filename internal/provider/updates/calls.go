package updates

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func (u update) callsFor(ctx context.Context, group []*routing.Route) ([]Call, error) {
	switch r := group[0]; {
	case r.CallsExpr != nil:
		return u.describedCalls(ctx, r.StepField)
	case r.Elements != nil:
		return elementCalls(r.Elements, u), nil
	case r.Setter != nil:
		return []Call{u.setterCall(group)}, nil
	}
	return []Call{u.splitCall(group)}, nil
}

// splitCall sends a group's fields, and no others, through the general update. Its mask names them as the step does.
func (u update) splitCall(group []*routing.Route) Call {
	var paths []document.Path
	var mask []string
	for _, r := range group {
		inside := tree.Filter(u.Paths, func(path document.Path) bool { return len(path) >= len(r.Field) && tree.MatchesSoFar(r.Field, path) })
		if len(inside) == 0 && tree.ValueAt(u.Body, r.Field) == nil {
			continue
		}
		if len(inside) == 0 {
			inside = []document.Path{tree.KeysOnly(r.Field)}
		}
		paths = append(paths, inside...)
		mask = append(mask, tree.KeysOnly(r.Field).String())
	}
	return func(ctx context.Context, current map[string]any, opts wire.WriteOptions) (*wire.Request, error) {
		part, err := u.narrowed(paths, current)
		if err != nil {
			return nil, err
		}
		return part.generalRequest(ctx, mask, opts)
	}
}

// remainingCall is the general update, for the paths that no route has taken.
func (u update) remainingCall(paths []document.Path, routed []*routing.Route) Call {
	return func(ctx context.Context, current map[string]any, opts wire.WriteOptions) (*wire.Request, error) {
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
			field := tree.KeysOnly(r.Field)
			rest.Body = tree.WithOrWithout(rest.Body, field, tree.ValueAt(u.Live, field))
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
		field := tree.KeysOnly(path)
		if merged, isList := tree.ValueAt(u.Live, field).([]any); isList && !tree.Same(merged, tree.ValueAt(part.Live, field)) {
			return part, &upstream.Error{
				Kind: upstream.Conflict, Status: http.StatusConflict, Code: "ABORTED",
				Message: field.String() + " changed between two calls of the update",
			}
		}
		part.Body = tree.WithOrWithout(part.Body, field, tree.ValueAt(u.Body, field))
	}
	for _, f := range u.routes.Steps() { // a value to send may reach beyond the paths that caused it
		if _, changed := f.FirstChanged(paths); changed && f.SendExpr != nil {
			part.Body = tree.WithOrWithout(part.Body, tree.KeysOnly(f.Field), tree.ValueAt(u.Body, tree.KeysOnly(f.Field)))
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
func (u update) describedCalls(ctx context.Context, f routing.StepField) ([]Call, error) {
	value, err := u.evaluate(ctx, f, f.CallsExpr)
	if err != nil {
		return nil, err
	}
	var listed []methodCall
	if tree.Decode(value, &listed) != nil { // the cause is left out, since it may quote a secret
		return nil, fault.Invalid("the calls for %s of %s must be a list of objects with method, parameters and body", f.Field, u.bound.TypeName)
	}
	calls := make([]Call, len(listed))
	for i, call := range listed {
		described := u.bound.FindMethod(call.Method)
		if described == nil {
			return nil, fault.Invalid("the calls for %s of %s name %q, which the API's description does not have", f.Field, u.bound.TypeName, call.Method)
		}
		calls[i] = u.call(u.bound.Bind(described), call.Parameters, call.Body)
	}
	return calls, nil
}

// call sends a body as it is. One for the general update also gets the precondition.
func (u update) call(m *binding.Method, parameters, body map[string]any) Call {
	return func(ctx context.Context, current map[string]any, opts wire.WriteOptions) (*wire.Request, error) {
		d := wire.NewDraft(m, u.subject, schema.Conform(m.RequestSchema, tree.Union(body, nil)).(map[string]any))
		for name, value := range body {
			if value == nil { // it clears the field
				d.Body[name] = nil
			}
		}
		d.SetOptions(opts)
		if m == u.bound.Verbs[binding.Update] {
			d.Guard(cmp.Or(u.bound.Precondition.In(current), u.bound.Precondition.In(u.Live)))
		}
		if err := d.Apply(ctx, u.Live, nil); err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(parameters)) {
			switch value := parameters[name]; {
			case m.Parameters[name].Location == "path":
				d.Path[name] = tree.ScalarText(value)
			case !m.HasQuery(name):
				return nil, fault.Invalid("%s has no parameter %q", m.Id, name)
			default:
				d.SetQuery(name, value)
			}
		}
		return d.Finish()
	}
}

// setterCall gives a group's fields their new values, in one call to the method that they share.
func (u update) setterCall(group []*routing.Route) Call {
	return func(ctx context.Context, current map[string]any, opts wire.WriteOptions) (*wire.Request, error) {
		// An earlier call has used up the resource's own precondition. Those of single fields still guard them.
		live := u.Live
		if etag := u.bound.Precondition.In(current); etag != "" {
			live = tree.With(live, tree.PathOf(u.bound.Precondition.Field), etag)
		}
		d := wire.NewDraft(group[0].Setter.Method, u.subject, map[string]any{})
		d.SetOptions(opts)
		body := u.field.Prune(u.Body, (*schema.Field).OutputOnly)
		for _, r := range group {
			put(r, d, tree.ValueAt(body, r.Field), live)
		}
		if err := d.Apply(ctx, live, nil); err != nil {
			return nil, err
		}
		return d.Finish()
	}
}

// put writes a field's value where its setter takes it.
func put(r *routing.Route, d *wire.Draft, value any, live map[string]any) {
	m := r.Setter
	switch {
	case m.InQuery:
		d.Query.Set(r.Field[len(r.Field)-1].Key, cmp.Or(tree.ScalarText(value), "false"))
	case len(m.Place) == 0:
		object, _ := value.(map[string]any)
		maps.Copy(d.Body, object)
		if fingerprint := tree.ValueAt(live, r.Field.Field("fingerprint")); fingerprint != nil {
			d.Body["fingerprint"] = fingerprint
		}
	default:
		for _, name := range m.RequestSchema.Names() {
			if strings.HasSuffix(strings.ToLower(name), "fingerprint") && live[name] != nil {
				d.Body[name] = live[name]
			}
		}
		if value == nil && r.Method != "" { // a method for many fields must be told which one to clear
			value = map[string]any{"object": map[string]any{}, "array": []any{}, "boolean": false}[routing.SchemaAt(m.RequestSchema, m.Place).Type()]
		}
		if value != nil {
			d.Body = tree.With(d.Body, m.Place, schema.Conform(routing.SchemaAt(m.RequestSchema, m.Place), value))
		}
	}
}

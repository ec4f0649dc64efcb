// Package updates plans the calls that make one change to a live resource.
package updates

import (
	"context"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/schema"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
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
type Call func(ctx context.Context, current map[string]any, opts wire.WriteOptions) (*wire.Request, error)

// ReplacementError means that a field can get its new value only in a new resource. It is also an InputError.
type ReplacementError struct {
	Path     document.Path
	Reason   string
	resource address.Identity
}

func (e *ReplacementError) Error() string {
	return fmt.Sprintf("%s of %s cannot be changed in place: %s", e.Path, e.resource, e.Reason)
}

func (e *ReplacementError) Unwrap() error { return &fault.InputError{Message: e.Error()} }

// A Planner plans the updates of one type.
type Planner struct {
	bound  *binding.Binding
	field  *schema.Field
	routes *routing.Table
	// desired gives the body that a subject declares.
	desired func(context.Context, address.Subject) (map[string]any, error)
}

// New returns the planner of a type.
func New(bound *binding.Binding, routes *routing.Table, desired func(context.Context, address.Subject) (map[string]any, error)) *Planner {
	return &Planner{bound: bound, field: routes.Field(), routes: routes, desired: desired}
}

// An update is a change on its way to a resource.
type update struct {
	Change
	*Planner
	subject address.Subject
}

// Calls returns the calls that make a change, to be sent in order: those that steps split off the general
// update, the general update itself, and those to other methods.
func (p *Planner) Calls(ctx context.Context, s address.Subject, change Change) ([]Call, error) {
	if !p.routes.CanUpdate() {
		return nil, &binding.UnsupportedError{Type: p.bound.TypeName, Verb: binding.Update}
	}
	if err := p.Check(ctx, s, change); err != nil {
		return nil, err
	}
	u, err := update{Change: change, Planner: p, subject: s}.withValuesToSend(ctx)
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
		if group[0].UsesGeneralUpdate() {
			first = append(first, calls...)
		} else {
			last = append(last, calls...)
		}
	}
	if len(general) > 0 || len(groups) == 0 && p.bound.Verbs[binding.Update] != nil {
		first = append(first, u.remainingCall(general, slices.Concat(groups...)))
	}
	return append(first, last...), nil
}

// Check refuses a change that the resource cannot take as it now is. One that a new resource could
// take is a *ReplacementError.
func (p *Planner) Check(ctx context.Context, s address.Subject, change Change) error {
	u := update{Change: change, Planner: p, subject: s}
	err := u.eachApplying(ctx, func(f routing.StepField) bool { return f.Replace != "" }, func(f routing.StepField, path document.Path) error {
		return &ReplacementError{Path: path, Reason: f.Replace, resource: s.Identity}
	})
	if err != nil {
		return err
	}
	return u.eachApplying(ctx, func(f routing.StepField) bool { return f.Refuse != "" }, func(f routing.StepField, path document.Path) error {
		return fault.Invalid("%s of %s cannot be changed now: %s", path, s.Identity, f.Refuse)
	})
}

// WarningsAfter returns what provider files say of a resource that an update took from one body to another.
func (p *Planner) WarningsAfter(ctx context.Context, before, after map[string]any) (warnings []string) {
	u := update{Change: Change{Live: before, Body: after}, Planner: p}
	warns := func(f routing.StepField) bool { return f.Warn != "" }
	for _, f := range tree.Filter(p.routes.Steps(), warns) {
		if !tree.Same(f.Field.Lookup(before), f.Field.Lookup(after)) {
			u.Paths = append(u.Paths, f.Field)
		}
	}
	err := u.eachApplying(ctx, warns, func(f routing.StepField, _ document.Path) error {
		warnings = append(warnings, f.Warn)
		return nil
	})
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	return slices.Compact(warnings)
}

// Restated returns the fields that the server may take back by itself, and that go with every write for that reason.
func (p *Planner) Restated() []document.Path {
	paths := make([]document.Path, len(p.bound.Rules.Restate))
	for i, field := range p.bound.Rules.Restate {
		paths[i] = tree.PathOf(field)
	}
	return paths
}

// Restates reports whether an update must name a declared field that has not changed and that reads hide. A
// mask or a patch leaves such a field alone, and naming it can renew it or be refused.
func (p *Planner) Restates(path document.Path) bool {
	if slices.ContainsFunc(p.bound.Rules.Restate, func(field string) bool { return tree.Overlaps(path, tree.PathOf(field)) }) {
		return true
	}
	m := p.bound.Verbs[binding.Update]
	if m == nil || p.bound.IsSetting(path) || len(p.routes.For(path)) > 0 {
		return false
	}
	mask, _ := m.Mask()
	return mask == "" && !m.MergesPatch()
}

// HasEchoes reports whether a live resource has a field of dropOnChange, which an update may be sending back.
func (p *Planner) HasEchoes(live map[string]any) bool {
	for field := range p.bound.Rules.DropOnChange {
		if tree.ValueAt(live, tree.PathOf(field)) != nil {
			return true
		}
	}
	return false
}

package updates

import (
	"context"
	"net/http"
	"slices"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/provider/routing"
	"github.com/dm-gateway/gateway/internal/provider/rules"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// divide sorts the changed paths into those for the general update and groups of routes. Each group is one call,
// or one list of calls.
func (u update) divide(ctx context.Context) (general []document.Path, groups [][]*routing.Route, err error) {
	taken := map[*routing.Route]bool{}
	together := map[*rules.CompiledStep]bool{}
	for _, path := range u.Paths {
		r, err := u.routeOf(ctx, path)
		switch {
		case err != nil:
			return nil, nil, err
		case len(path) == 0:
		case r != nil && r.Together:
			together[r.CompiledStep] = true
		case r != nil:
			taken[r] = true
		case u.bound.Verbs[binding.Update] == nil:
			return nil, nil, fault.Invalid("no method of %s can update %s", u.bound.TypeName, path)
		default:
			general = append(general, path)
		}
	}
	for _, r := range u.routes.All() {
		if taken[r] {
			groups = append(groups, []*routing.Route{r})
		} else if together[r.CompiledStep] {
			delete(together, r.CompiledStep)
			groups = append(groups, tree.Filter(u.routes.All(), func(partner *routing.Route) bool { return partner.CompiledStep == r.CompiledStep }))
		}
	}
	slices.SortStableFunc(groups, func(a, b []*routing.Route) int { return a[0].Order - b[0].Order })
	return general, groups, nil
}

// routeOf chooses the route that a path takes, or nil for the general update.
func (u update) routeOf(ctx context.Context, path document.Path) (*routing.Route, error) {
	for _, r := range u.routes.For(path) {
		if r.Optional && !u.prefersSetter(r.Field) {
			continue
		}
		if applies, err := u.applies(ctx, r.StepField); applies || err != nil {
			return r, err
		}
	}
	return nil, nil
}

// prefersSetter chooses a field's own method over replacing the whole resource, unless the properties steer
// the general update. A patch is as narrow as a setter, but leaves alone what has a fingerprint of its own.
func (u update) prefersSetter(field document.Path) bool {
	general := u.bound.Verbs[binding.Update]
	if general == nil || u.bound.Resource.Has(address.Singular(field.String())+"Fingerprint") {
		return true
	}
	for name := range u.subject.Properties {
		if general.Passes(name) {
			return false
		}
	}
	return general.HttpMethod == http.MethodPut
}

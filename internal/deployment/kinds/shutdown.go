package kinds

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/grants"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/value"
)

// shuttingDown is any kind in an API whose end has been announced. Dates slip, so it is treated like
// any other while the API answers. After that, what is unchanged stays recorded and what leaves is abandoned.
type shuttingDown struct {
	engine.Kind
	shutdown *definition.Shutdown
}

func (k shuttingDown) silence() string { return k.shutdown.Service() + " no longer answers" }

func (k shuttingDown) Plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	step, err := k.Kind.Plan(ctx, want, have)
	// An API that is gone may well say "not found" of everything, or "denied", for which a create would be tried.
	missing := err == nil && step.Action == model.Create && have.Made() && k.shutdown.Due()
	switch {
	case !missing && !cloud.IsShutDown(k.shutdown, err):
		return step, err
	case isAsRecorded(want, have):
		return k.keep(want, have, want.Draft(have)), nil
	case missing:
		return step, nil
	}
	fault := want.Node.Fault(model.CodeShutDown, "", "%s, so this cannot be made or changed: %v", k.silence(), err)
	fault.Hint = "leave it as it was last applied, or remove it from the config"
	return step, model.Faults{fault}
}

// isAsRecorded gives a value that is not known yet the benefit of the doubt, since the step is planned again.
func isAsRecorded(want *engine.Want, have *state.Record) bool {
	if !have.Made() || want.Replace {
		return false
	}
	sameGrants := slices.EqualFunc(have.Grants, want.Grants, func(a, b state.Grant) bool { return a.Key == b.Key })
	return want.Unknown || sameGrants && value.Equal(value.Plain(have.Applied), value.Plain(want.Body))
}

func (k shuttingDown) keep(want *engine.Want, have *state.Record, r state.Record) engine.Step {
	step := want.Keep(have)
	step.Warnf(model.CodeShutDown, "%s, so %s is kept as it was recorded; remove it from the config", k.silence(), want.Node.Name)
	step.Result = engine.Result{Record: &r, Body: r.Response}
	if r.Kind == state.KindResource {
		step.Result.Body = want.Type.Binding().Naming.NameField(r.Identity)
	}
	return step
}

func (k shuttingDown) PlanRemoval(ctx context.Context, removal engine.Removal) (engine.Step, error) {
	step, err := k.Kind.PlanRemoval(ctx, removal)
	if cloud.IsShutDown(k.shutdown, err) {
		step = removal.Step(model.Abandon)
		step.Abandon(k.silence())
		return step, nil
	}
	if apply := step.Apply; apply != nil {
		// An action has no read, so only its call can tell.
		step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
			result, err := apply(ctx, w)
			if cloud.IsShutDown(k.shutdown, err) {
				return w.Abandon(k.silence()), nil
			}
			return result, err
		}
	}
	return step, err
}

func (k shuttingDown) Import(ctx context.Context, want *engine.Want, remembered map[string]any) (engine.Step, error) {
	step, err := k.Kind.Import(ctx, want, remembered)
	if !cloud.IsShutDown(k.shutdown, err) {
		return step, err
	}
	r := want.Draft(nil).After(state.Found)
	r.Applied = want.Body
	r.Grants = grants.Confirmed(want.Grants)
	return k.keep(want, nil, r), nil
}

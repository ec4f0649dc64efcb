package kinds

import (
	"context"
	"errors"

	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/registry"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// A typeProvider is a provider that a config registers in its project. It lives in the gateway's own store.
type typeProvider struct{ base }

func (typeProvider) Traits() engine.Traits {
	return engine.Traits{Name: state.KindProvider, Exclusive: true}
}

func (k typeProvider) Key(_ context.Context, r state.Record) (key, family string) {
	name, _ := r.Applied["name"].(string)
	return state.ProviderKey(k.cloud.Target.Project, name), ""
}

func (typeProvider) Match(want *engine.Want, records *state.Index) search {
	return byKey(want, records)
}

func (k typeProvider) Plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	project := k.cloud.Target.Project
	name := want.Node.ProviderName()
	step := want.Keep(have)
	step.FullName = "projects/" + project + "/global/typeProviders/" + name
	if have == nil || have.Unowned {
		if err := k.requireNoOwner(ctx, want, step.FullName); err != nil {
			return step, err
		}
	}
	r := draftProvider(want, have)
	r.Unowned = (have == nil || have.Unowned) && want.Policy.Create != model.AcquireOnly
	switch registered, err := k.cloud.Types.Registration(ctx, name); {
	case errors.Is(err, store.ErrNotFound):
		step.Action = model.Create
		r.Unowned = false
	case err != nil:
		return step, err
	case have == nil:
		step.Action = model.Acquire
	case !value.Equal(value.Plain(have.Applied), value.Plain(want.Body)), r.Unowned != have.Unowned, !r.Unowned && registered.RecordID != have.ID:
		step.Action = model.Update
	}
	if step.Action != "" && k.cloud.Target.Actor.Untrusted {
		return step, want.Node.Invalidf("", "a new or changed type provider takes an editor to plan, since its mappings could send secrets anywhere")
	}
	step.Refusals = want.RefuseWithheld()
	compiled, err := k.compile(ctx, want)
	step.Result = engine.Result{Record: &r, Body: want.Body, Provider: compiled}
	if step.Action == "" {
		return step, err
	}
	step.Fields = compare.Properties(k.cloud, want, have)
	step.Apply = func(_ context.Context, w *engine.Writer) (engine.Result, error) {
		row := store.Provider{Project: project, Name: name, Definition: compiled.Definition}
		if !r.Unowned {
			row.RecordID = r.ID
		}
		w.AtEnd(func(tx *store.Tx) error { return tx.PutProvider(&row) })
		return step.Result, nil
	}
	return step, err
}

func draftProvider(want *engine.Want, have *state.Record) state.Record {
	r := want.Draft(have).After(state.Found)
	r.Applied = want.Body
	r.Response = want.Body
	return r
}

// compile returns no provider in a plan while its definition or its description is still to come.
func (k typeProvider) compile(ctx context.Context, want *engine.Want) (registry.Compiled, error) {
	if want.Unknown {
		return registry.Compiled{}, nil
	}
	// A definition names its secrets in its text, so text that a reference brought must have none.
	for _, path := range value.Paths(value.Bare(want.Body), namesASecret) {
		return registry.Compiled{}, want.Node.Invalidf(config.PathIn("properties", path), "a reference gives it text that reads as $(secret.NAME)")
	}
	compiled, err := k.cloud.Types.Compile(ctx, value.Encode(want.Body))
	call, wasCalled := errors.AsType[*upstream.Error](err)
	switch {
	case err == nil:
		return compiled, nil
	case wasCalled && call.Kind != upstream.Refused && !want.Final && want.Follows.Change:
		return registry.Compiled{}, nil // a dependency may be about to serve its description
	}
	return compiled, want.Node.PropertyFaults(err)
}

func namesASecret(leaf any) bool {
	text, _ := leaf.(string)
	return value.Has[value.SecretName](value.SplitSecrets(text))
}

// PlanRemoval needs no call: the provider's row goes with its record.
func (k typeProvider) PlanRemoval(_ context.Context, removal engine.Removal) (engine.Step, error) {
	step := k.succeeded(removal)
	if removal.Record.Unowned {
		step.FullName = "type provider " + removal.Record.ProviderName()
		step.Abandon(notOurs)
	}
	return step, nil
}

func (k typeProvider) Import(ctx context.Context, want *engine.Want, _ map[string]any) (engine.Step, error) {
	step := want.Keep(nil)
	r := draftProvider(want, nil)
	compiled, err := registry.Compiled{}, error(want.Node.PropertyFaults(registry.ErrWithheld))
	if !value.Has[value.Withheld](want.Body) {
		compiled, err = k.compile(ctx, want)
	}
	if err != nil { // one that was registered here by hand stands in for it
		if row, absent := k.cloud.Types.Registration(ctx, want.Node.ProviderName()); absent == nil {
			compiled, err = k.cloud.Types.Compile(ctx, row.Definition)
		}
	}
	step.Result = engine.Result{Record: &r, Body: want.Body, Provider: compiled}
	return step, err
}

package kinds

import (
	"context"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/baseline"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/value"
)

// An action is one call of a method, made when its runtimePolicy says.
type action struct{ base }

const actionInDoubt = "its call was sent and never answered, and repeating it may do the work twice"

func (action) Traits() engine.Traits { return engine.Traits{Name: state.KindAction, Addressed: true} }

func (action) Key(_ context.Context, r state.Record) (key, family string) {
	return state.ActionKey(r.Name), ""
}

// Match lets a new name run an action again, but that is no reason to run one that waits for its removal.
func (action) Match(want *engine.Want, records *state.Index) search {
	n := want.Node
	if !slices.Contains(n.RuntimePolicy, config.RunOnDelete) {
		return byName(want, records, nil)
	}
	renamed := func() []*state.Record { return records.RenamedCalls(n.TypeName, n.RuntimePolicy, want.Properties) }
	return inTurn(byName(want, records, nil), oneOf(renamed))
}

func (k action) Plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	step, err := k.plan(ctx, want, have)
	wait := want.Node.WaitOn(want.Type)
	if wait == nil || err != nil && !cloud.IsGone(err) { // what it waits for may be still to come
		return step, err
	}
	w := k.watch(want, wait)
	if step.Action == model.Run || err != nil || !w.isMetBy(ctx, step.Result) {
		// An answer is kept only once it meets the condition, so the action stays due until then.
		unanswered := step.Result.Record.After(state.Found).After(state.Lost)
		unanswered.Response = nil
		step.Result = engine.Result{Record: &unanswered, Unknown: true}
		step.Apply = nil
	}
	w.addTo(ctx, &step)
	return step, nil
}

func (k action) watch(want *engine.Want, wait *config.Wait) watch {
	return watch{wait, want, k.cloud.Target.Actor, func(ctx context.Context, last engine.Result) (engine.Result, map[string]any, error) {
		answer, err := k.cloud.Ask(ctx, want.Resource)
		return k.answered(ctx, want, *last.Record, answer), answer, err
	}}
}

func (k action) plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	step := want.Keep(have)
	// The call may be made much later, for someone with more reach: whoever deletes the deployment.
	if !k.cloud.Target.Actor.Everywhere && !want.Unknown {
		if err := k.cloud.Rehearse(ctx, want.Resource); cloud.IsOutOfReach(err) {
			return step, err
		}
	}
	have = withCallKnown(want, have)
	r := want.Draft(have)
	switch {
	case !isDue(want, have):
		if r.Intent().Action != "" {
			r = r.After(state.Refused) // the config no longer asks for the call that is in doubt
		}
		step.Result = engine.Result{Record: &r, Body: r.Response}
		return step, nil
	case want.Type.Binding().ReadOnly() && !want.Unknown && (want.Final || !want.Follows.Change) && k.mayAsk(want, have):
		return k.ask(ctx, want, step, r) // it changes nothing, so it is no step, and a plan can use its answer
	case have.State() == state.Running && !want.Type.Binding().Repeatable() &&
		(have.Intent().Operation == want.Operation || !slices.Contains(want.Node.RuntimePolicy, config.RunAlways)):
		return step, inDoubt(want, actionInDoubt, "check whether it took effect; then remove the action from the config, or rename it to run it again")
	}
	if want.Type.Binding().Deletes() && want.Resource.Identity.Known() {
		var err error
		if step.Protection, err = k.cloud.Protection(ctx, want.Resource.Identity); err != nil {
			return step, err
		}
	}
	r.Applied = want.Body
	r.Echoes = compare.Echoes(ctx, k.cloud, want)
	step.Action = model.Run
	step.Fields = compare.Properties(k.cloud, want, have)
	step.Refusals = want.RefuseWithheld()
	step.Result = engine.Result{Record: &r, Unknown: true}
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		ran := baseline.Watch(ctx, k.cloud, w, want.Records, want.Resource.Identity)
		written, err := w.Do(ctx, engine.Write{Action: model.Run, Record: r, Resource: want.Resource, Send: engine.SendCall(want.Resource)})
		if err != nil {
			return engine.Result{}, err
		}
		ran()
		return engine.Result{Record: written.Record, Body: written.Record.Response}, nil
	}
	return step, nil
}

// withCallKnown takes the config's call for the one that an imported action made, if that is not known.
func withCallKnown(want *engine.Want, have *state.Record) *state.Record {
	if have == nil || !have.CallUnknown {
		return have
	}
	known := *have
	known.CallUnknown = false
	known.Applied = want.Body
	known.Type = want.Node.TypeName
	return &known
}

// isDue applies the action's runtimePolicy.
func isDue(want *engine.Want, have *state.Record) bool {
	policy := want.Node.RuntimePolicy
	if len(policy) == 0 {
		policy = []string{config.RunOnChange}
	}
	switch {
	case !slices.ContainsFunc(policy, func(p string) bool { return p != config.RunOnDelete }):
		return false
	case !have.Made() || have.State() == state.Running || want.Replace:
		return true
	case want.Operation != "" && have.Operation == want.Operation:
		return false
	case slices.Contains(policy, config.RunAlways):
		return true
	}
	return isChanged(want, have) && slices.Contains(policy, config.RunOnChange)
}

// isChanged is false where only a newer gateway or description makes another call of the same properties.
func isChanged(want *engine.Want, have *state.Record) bool {
	unedited := want.Type.Provider().Builtin() && !have.Failed && hasSameProperties(want, have)
	return !unedited && !makesSameCall(want, have)
}

func hasSameProperties(want *engine.Want, have *state.Record) bool {
	return !want.Unknown && have.Type == want.Node.TypeName && value.Equal(value.Plain(have.Properties), value.Plain(want.Properties))
}

func makesSameCall(want *engine.Want, have *state.Record) bool {
	return !want.Unknown && have.Type == want.Node.TypeName && value.Equal(value.Plain(have.Applied), value.Plain(want.Body))
}

// mayAsk lets a planner repeat only the reads that an editor has applied: a method may answer with anything.
func (k action) mayAsk(want *engine.Want, have *state.Record) bool {
	return !k.cloud.Target.Actor.Untrusted || have.Made() && makesSameCall(want, have) && hasSameProperties(want, have)
}

func (k action) ask(ctx context.Context, want *engine.Want, step engine.Step, r state.Record) (engine.Step, error) {
	answer, err := k.cloud.Ask(ctx, want.Resource)
	step.Result = k.answered(ctx, want, r, answer)
	return step, err
}

func (k action) answered(ctx context.Context, want *engine.Want, r state.Record, answer map[string]any) engine.Result {
	r = r.After(state.Found)
	r.Applied = want.Body
	r.Response = k.recognized(ctx, r, want.Type, answer)
	return engine.Result{Record: &r, Body: r.Response}
}

// recognized is an answer as it may be stored.
func (k action) recognized(ctx context.Context, r state.Record, t *provider.Type, answer map[string]any) map[string]any {
	return k.cloud.Secrets.Recognize(ctx, answer, secret.Sent{Properties: r.Properties, Name: r.Identity.String(), Rule: t.Properties().Sensitive()})
}

func (k action) Confirm(ctx context.Context, r state.Record, t *provider.Type, answer map[string]any) state.Record {
	r.Operation = r.Intent().Operation
	r.Updated = time.Now().UTC()
	r.Response = k.recognized(ctx, r, t, answer)
	r.Referenced = nil
	return r.After(state.Succeeded)
}

func (k action) PlanRemoval(ctx context.Context, removal engine.Removal) (engine.Step, error) {
	r := removal.Record
	if !slices.Contains(r.RuntimePolicy, config.RunOnDelete) {
		step := removal.Step(model.Delete)
		step.Note = "an action is only forgotten"
		return step, nil
	}
	step := removal.Step(model.Run)
	resource, err := k.cloud.Recorded(ctx, r)
	switch {
	case err != nil:
		return step, err
	case value.Has[value.Withheld](r.Properties):
		return step, model.Fault{Code: model.CodeConditionNotMet, Message: engine.NeverSent, Hint: "update the deployment with the real value first"}
	case r.State() == state.Deleting && !resource.Type.Binding().Repeatable():
		return step, model.Fault{Code: model.CodeOutcomeUnknown, Message: actionInDoubt, Hint: "check whether it took effect; --delete-policy=ABANDON forgets it"}
	case resource.Type.Binding().Deletes() && r.Identity.Known():
		if step.Protection, err = k.cloud.Protection(ctx, r.Identity); err != nil {
			return step, err
		}
	}
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		ran := baseline.Watch(ctx, k.cloud, w, removal.Records, r.Identity)
		_, err := w.Do(ctx, engine.Write{Action: model.Delete, Record: *r, Resource: resource, Send: engine.SendCall(resource)})
		if cloud.IsGone(err) {
			err = nil // what it would undo is gone
		} else if err == nil {
			ran()
		}
		return engine.Result{}, err
	}
	return step, nil
}

func (k action) Import(ctx context.Context, want *engine.Want, remembered map[string]any) (engine.Step, error) {
	step := want.Keep(nil)
	r := want.Draft(nil).After(state.Found)
	r.Applied = want.Body
	step.Result = engine.Result{Record: &r}
	forgotten := slices.ContainsFunc(want.Node.Referenced, func(path document.Path) bool { return remembered[path.String()] == nil })
	switch {
	case want.Type.Binding().ReadOnly() && forgotten:
		return k.ask(ctx, want, step, r) // it can tell again what no dependant has kept
	case !want.Type.Binding().ReadOnly() && slices.Contains(want.Node.RuntimePolicy, config.RunAlways):
		step.Warnf(model.WarnImported, "its runtimePolicy is %s, so every update runs it", config.RunAlways)
	}
	return step, nil
}

package kinds

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// A service is an API that is enabled in a project. It is on or off for everyone, so a deployment has a claim on
// it and does not own it.
type service struct{ base }

func (service) Traits() engine.Traits {
	return engine.Traits{Name: state.KindService, Addressed: true, Drifts: true, ReadAhead: true}
}

func (k service) Key(ctx context.Context, r state.Record) (key, family string) {
	id := k.cloud.Canonical(ctx, r.Identity)
	if id.Known() {
		key = state.ServiceKey(id)
	}
	return key, id.Family()
}

func (service) Match(want *engine.Want, records *state.Index) search {
	return matchClaim(want, records)
}

func (k service) Plan(ctx context.Context, want *engine.Want, have *state.Record) (step engine.Step, err error) {
	step = want.Keep(have)
	var live *crud.Object
	if want.Resource.Identity.Known() {
		live, err = k.cloud.Read(ctx, want.Resource, nil)
	}
	// A read may make no sense until a dependency is made, as that of a host's projects does until it is a host.
	premature := upstream.KindOf(err) == upstream.Invalid && want.Follows.Change && !want.Final
	if err != nil && (have != nil || !cloud.IsUnreadable(err) && !premature) {
		return step, err
	}
	r := want.Draft(have)
	switch {
	case live != nil && have.Made():
		step.Result = engine.Result{Record: &r, Body: live.Body}
		return step, nil
	case live != nil:
		step.Note = "it is on already"
	case have.Made():
		step.Outside = deletedOutside
	}
	step.Action = model.Create
	step.Fields = compare.Properties(k.cloud, want, nil)
	step.Result = engine.Result{Record: &r, Unknown: true}
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		return k.claim(ctx, w, want.Resource, r)
	}
	return step, nil
}

func (k service) claim(ctx context.Context, w *engine.Writer, resource crud.Resource, r state.Record) (engine.Result, error) {
	r = r.After(state.Lost)
	// The claim comes before the read, so that a release which races with it cannot leave the service off.
	if err := w.Save(&r, func(tx *store.Tx) error { return state.ReserveClaim(tx, r.Key, r.ID) }); err != nil {
		return engine.Result{}, err
	}
	live, err := k.cloud.ReadFresh(ctx, resource, nil)
	if err == nil && live == nil {
		live, err = k.turn(ctx, w, resource, r, true, func(tx *store.Tx) error { return state.MarkClaims(tx, r.Key, false) })
	}
	if err != nil {
		return engine.Result{}, err
	}
	r = r.After(state.Found)
	return engine.Result{Record: &r, Body: live.Body}, nil
}

// turn turns the service on or off. An API may refuse to do what is done already, by a call whose
// answer was lost or by someone else, so a read has the last word on a failure.
func (k service) turn(ctx context.Context, w *engine.Writer, resource crud.Resource, r state.Record, on bool, claim state.Edit) (*crud.Object, error) {
	send := engine.SendDelete(resource)
	if on {
		send = engine.SendCreate(resource)
	}
	written, err := w.Do(ctx, engine.Write{Claim: claim, Record: r, Resource: resource, Send: send})
	if err == nil {
		return written.Answer, nil
	}
	if live, unread := k.cloud.ReadFresh(ctx, resource, nil); unread == nil && on == (live != nil) {
		return live, nil
	}
	return nil, err
}

func (k service) PlanRemoval(ctx context.Context, removal engine.Removal) (engine.Step, error) {
	step, err := k.planRelease(ctx, removal, removal.Record.Key)
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		return engine.Result{}, k.release(ctx, w, removal.Record)
	}
	return step, err
}

func (k service) release(ctx context.Context, w *engine.Writer, have *state.Record) error {
	resource, err := k.cloud.Recorded(ctx, have)
	if err != nil {
		return err
	}
	r := have.After(state.Lost) // so that its claim is made afresh if the release fails and it is wanted again
	var last, wanted bool
	err = w.Save(&r, func(tx *store.Tx) (err error) {
		last, err = state.BeginRelease(tx, r.Key, r.ID)
		return err
	})
	if err == nil && last {
		_, err = k.turn(ctx, w, resource, r, false, nil)
	}
	if err != nil && !cloud.IsGone(err) {
		return err
	}
	err = w.Commit(func(tx *store.Tx) (err error) {
		wanted, err = state.EndRelease(tx, r.Key, r.ID)
		return err
	})
	if err == nil && wanted {
		_, err = k.turn(ctx, w, resource, r, true, nil)
	}
	return err
}

func (k service) Import(ctx context.Context, want *engine.Want, _ map[string]any) (engine.Step, error) {
	step := want.Keep(nil)
	r := want.Draft(nil)
	step.Result.Record = &r
	live, err := k.cloud.Read(ctx, want.Resource, nil)
	if live == nil {
		step.Warnf(model.WarnImported, "it was turned off since, so the next update turns it on")
		return step, err
	}
	r = r.After(state.Found)
	step.Result.Body = live.Body
	return step, nil
}

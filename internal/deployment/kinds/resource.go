package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/baseline"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/grants"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/writes"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/updates"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// A resource is a member of an API's collection, which one deployment owns. This file decides what it needs;
// package writes has the calls.
type resource struct{ base }

const (
	deletedOutside   = "it was deleted outside the gateway"
	recreatedOutside = "it was deleted and made again outside this deployment"
	notOurs          = "it existed before this deployment acquired it"
)

func (resource) Traits() engine.Traits {
	return engine.Traits{Name: state.KindResource, Exclusive: true, Addressed: true, Drifts: true, ReadAhead: true}
}

func (k resource) Key(ctx context.Context, r state.Record) (key, family string) {
	id := k.cloud.Canonical(ctx, r.Identity)
	if id.Known() {
		key = id.Key()
	}
	return key, id.Family()
}

func (resource) Match(want *engine.Want, records *state.Index) search {
	switch {
	case want.Key != "":
		requested := func() []*state.Record { return records.RequestedAs(want.Key) }
		return inTurn(byKey(want, records), among(requested, nil), byOtherSpelling(want, records))
	case want.Unknown && !want.Follows.New:
		return byName(want, records, nil) // what it refers to keeps its identity, so it will most likely keep its own
	case value.IsPlaceholder(want.Identity.ID):
		return inTurn() // it takes its identity from something new, so it is new too
	}
	// The server makes the id, so only the config's name, or an unchanged body, tells which it is.
	return inTurn(byName(want, records, func(r *state.Record) bool { return r.Family == want.Family }), byBody(want, records))
}

func byBody(want *engine.Want, records *state.Index) search {
	return oneOf(func() []*state.Record { return records.Renamed(want.Family, want.Body) })
}

// byOtherSpelling finds the record that has the same resource under its project's id where the config has the
// number, or the reverse. Taken for another resource, it would be deleted.
func byOtherSpelling(want *engine.Want, records *state.Index) search {
	return func(yield func(engine.Candidate) bool) {
		for _, r := range records.InAnyProject(want.Identity) {
			if address.IsNumber(r.Identity.Project) != address.IsNumber(want.Identity.Project) && !yield(engine.Candidate{Record: r, IfSameUID: true}) {
				return
			}
		}
	}
}

func (k resource) Plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	step, err := k.plan(ctx, want, have, func(*state.Record) {})
	if step.Action != "" {
		step.Project = k.cloud.HomeProject(ctx, want.Resource)
	}
	if wait := want.Node.WaitOn(want.Type); wait != nil && err == nil {
		k.watch(want, wait).addTo(ctx, &step)
	}
	return step, err
}

func (k resource) watch(want *engine.Want, wait *config.Wait) watch {
	return watch{wait, want, k.cloud.Target.Actor, func(ctx context.Context, result engine.Result) (engine.Result, map[string]any, error) {
		made := want.Resource
		made.Identity = result.Record.Identity
		live, err := k.cloud.ReadFresh(ctx, made, result.Record)
		if live == nil {
			return result, nil, err
		}
		k.cloud.Forget(made)
		result.Body = live.Body
		return result, live.Body, nil
	}}
}

// plan lets another kind amend the record that the step will leave.
func (k resource) plan(ctx context.Context, want *engine.Want, have *state.Record, amend func(*state.Record)) (engine.Step, error) {
	want = sparingWithheld(want)
	job := &writes.Job{Cloud: k.cloud, Want: want, Have: have, Draft: want.Draft(have)}
	amend(&job.Draft)
	if have.State() == state.Creating && !have.Identity.Known() && !want.Type.Binding().Repeatable() {
		return engine.Step{}, inDoubt(want, "an earlier create was sent and never answered, and the server makes this resource's name",
			"look for it in "+have.Identity.String()+"; adopt it with gateway import if it is there, or rename the resource in the config to create it again")
	}
	if !want.Resource.Identity.Known() {
		return k.planCreate(ctx, job)
	}
	if (have == nil || have.Unowned) && !want.Recalled {
		if err := k.requireNoOwner(ctx, want, want.FullName()); err != nil {
			return engine.Step{}, err
		}
	}
	live, err := k.cloud.ReadPatiently(ctx, want.Resource, have)
	switch {
	case cloud.IsUnreadable(err) && !have.Made() && want.Policy.Create != model.AcquireOnly:
		job.Unread = true // nothing is lost by trying: if it does exist, the create is refused
		return k.planCreate(ctx, job)
	case err != nil:
		return engine.Step{}, engine.WithWayOut(err, have)
	case live == nil:
		return k.planCreate(ctx, job)
	}
	return k.planExisting(ctx, job, live)
}

// sparingWithheld keeps the live value wherever the config does not know the real one.
func sparingWithheld(want *engine.Want) *engine.Want {
	withheld := value.Paths(want.Body, value.Is[value.Withheld])
	if len(withheld) == 0 {
		return want
	}
	sparing := *want
	sparing.Ignore = slices.Concat(want.Ignore, withheld)
	return &sparing
}

func (k resource) planCreate(ctx context.Context, job *writes.Job) (engine.Step, error) {
	want, have := job.Want, job.Have
	step := want.Keep(have)
	if wasDeletedOutside(want, have) {
		step.Outside = deletedOutside
		step.Note = deletedOutside
		step.Loss = lossOf(want.Type, "was deleted outside the gateway, and would be created again without its data")
	}
	switch {
	case want.Recalled:
		return step, nil
	case !want.Type.Can(binding.Create):
		return step, want.Node.Invalidf("type", "%s does not exist, and %s has no create method; a provider's methodMap can name one",
			want.Resource.Identity, want.Node.TypeName)
	case want.Policy.Create == model.AcquireOnly && !have.Made() && !want.Unknown:
		if !want.Resource.Identity.Known() {
			return step, want.Node.Invalidf("", "the create policy is ACQUIRE, but the API chooses this resource's name, so the config cannot say "+
				"which is meant; adopt the one that exists with gateway import --type")
		}
		return step, want.Node.Invalidf("", "the create policy is ACQUIRE, but %s does not exist", want.Resource.Identity)
	}
	job.Draft.Unowned = false
	job.Grants = grants.All(want, have)
	step.Action = model.Create
	step.Fields = compare.Creation(k.cloud, want, have)
	job.Grants.AddTo(&step)
	step.Refusals = want.RefuseWithheld()
	step.Result = engine.Result{Record: &job.Draft, Unknown: true}
	step.Apply = job.Create
	if have == nil {
		step.Validate = func(ctx context.Context) error { return k.cloud.ValidateCreate(ctx, want.Resource) }
	}
	if err := k.cloud.Admit(ctx, want.Resource, nil, want.Body); err != nil || want.Resource.Identity.Known() {
		return step, err
	}
	return step, k.cloud.AdmitCreate(ctx, want.Resource)
}

// wasDeletedOutside is for a resource that is missing. Our own delete may explain that, as may a dependency that was made again.
func wasDeletedOutside(want *engine.Want, have *state.Record) bool {
	return have.Made() && have.State() != state.Deleting && (!want.Final || len(want.Follows.Recreated) == 0)
}

func lossOf(t *provider.Type, how string) string {
	if !t.Traits().HoldsData() {
		return ""
	}
	return how
}

// planExisting decides what a resource that exists needs, given one read of it.
func (k resource) planExisting(ctx context.Context, job *writes.Job, live *crud.Object) (step engine.Step, err error) {
	want := job.Want
	step = want.Keep(job.Have)
	if err := k.planOwnership(ctx, job, &step, live); err != nil {
		return step, err
	}
	c := k.compare(ctx, job, live)
	job.Comparison = &c
	want.Resource.Applied = c.AppliedWithAdditions(want.Resource.Applied)
	step.Diff = c.Changes
	step.Fields = c.Fields(c.Changes)
	step.Drift = c.Fields(c.Drift)
	step.Result = engine.Result{Record: &job.Draft, Body: live.Body}
	if (len(c.Changes) > 0 || live.State != crud.Ready || want.Replace) && !want.Recalled {
		if err := k.planWrite(ctx, job, &step); err != nil {
			return step, err
		}
	}
	if step.Action == model.Replace {
		job.Grants = grants.All(want, job.Have)
		job.Grants.AddTo(&step)
		step.Apply = job.Replace
		return step, nil
	}
	if job.Grants, err = k.planGrants(ctx, job); err != nil {
		return step, engine.WithWayOut(err, job.Have)
	}
	job.Grants.AddTo(&step)
	warnOfFields(&step, model.WarnDrift, "drift: %s changed outside the gateway and stays so; --fix-drift puts the config's value back", step.Drift)
	heldBack := slices.DeleteFunc(slices.Clone(c.HeldBack), func(change merge.Change) bool { return value.Has[value.Withheld](change.To) })
	warnOfFields(&step, model.WarnHeldBack, "metadata.ignoreChanges holds back the config's change to %s", c.Fields(heldBack))
	switch {
	case !job.Idle():
		step.Apply = job.Update
	case want.Operation != "":
		step.Result.Record = new(job.Kept(ctx))
	default:
		step.Result.Record = new(job.Draft) // a copy, so that the job and its read can go
	}
	if want.Recalled && !job.Supplanted {
		return step, c.AddUndeclared(ctx, &step)
	}
	return step, nil
}

// planOwnership decides whether the deployment owns a resource that exists.
func (k resource) planOwnership(ctx context.Context, job *writes.Job, step *engine.Step, live *crud.Object) error {
	want, have := job.Want, job.Have
	takes := want.Policy.Create == model.AcquireOnly
	job.Supplanted = have != nil && have.Supplanted(live.Body, want.Operation, want.Type.Traits().Timeout())
	wasUnowned := have != nil && have.Unowned
	isNew := have == nil || job.Supplanted && !have.Made()
	if (isNew || wasUnowned || job.Supplanted) && !want.Recalled {
		err := k.cloud.RequireProject(ctx, want.Resource, live)
		if upstream.KindOf(err) == upstream.AlreadyExists {
			return want.Node.Invalidf("", "%v", err)
		} else if err != nil {
			return err
		}
	}
	switch {
	case isNew && want.Policy.Create == model.CreateOnly:
		return want.Node.Invalidf("", "the create policy is CREATE, but %s exists already", step.FullName)
	case isNew, takes && (wasUnowned || job.Supplanted):
		step.Action = model.Acquire
	}
	if job.Supplanted && !isNew {
		step.Outside = recreatedOutside
	}
	job.Draft.Unowned = !takes && (have == nil || wasUnowned || job.Supplanted)
	if job.Draft.Unowned && !wasUnowned {
		step.Warnf(model.WarnAcquired, "%s was not made by this deployment, so it is acquired and will never be deleted; "+
			"the ACQUIRE create policy takes ownership", step.FullName)
	}
	return nil
}

// planWrite makes the step an update or, if no method can make that, a replacement.
func (k resource) planWrite(ctx context.Context, job *writes.Job, step *engine.Step) error {
	want, c := job.Want, job.Comparison
	step.Subject = &want.Resource
	var refusal error
	if step.Forcing = forcing(job); len(step.Forcing) == 0 && len(c.Changes) > 0 {
		certain := slices.DeleteFunc(slices.Clone(c.Changes), func(change merge.Change) bool { return value.Has[value.Unknown](change.To) })
		refusal = want.Resource.CheckUpdate(ctx, c.Live, crud.Write{Body: c.Body, Paths: compare.Paths(certain)})
	}
	if beyond, ok := errors.AsType[*updates.ReplacementError](refusal); ok {
		step.Forcing = []engine.Forcing{{Path: beyond.Path.String(),
			Why: fmt.Sprintf("%s cannot be changed in place (%s), so the resource would have to be deleted and created again", beyond.Path, beyond.Reason)}}
	}
	if len(step.Forcing) > 0 || want.Replace {
		markForcing(step)
		return k.planReplacement(ctx, job, step)
	}
	if step.Action != model.Acquire {
		step.Action = model.Update
	}
	step.NoPrecondition = !want.Type.Binding().HasPrecondition()
	if len(c.Changes) == 0 {
		step.Note = strings.TrimSuffix("it is not ready: "+engine.Scrubber(k.cloud, want, job.Have).Scrub(c.Live.Reason), ": ")
		return nil
	}
	step.Result.Body = c.Body
	step.Validate = job.ValidateUpdate
	if value.Has[value.Withheld](c.Body) {
		step.Refusals = want.RefuseWithheld()
	}
	if refusal != nil {
		step.Refusals = append(step.Refusals, want.Node.Invalidf("", "%v", refusal)...)
	}
	return k.cloud.Admit(ctx, want.Resource, c.Live.Body, c.Body)
}

func (k resource) planGrants(ctx context.Context, job *writes.Job) (grants.Changes, error) {
	if len(job.Want.Grants) == 0 && (job.Have == nil || len(job.Have.Grants) == 0) && !grants.HasExact(job.Want) {
		return grants.Changes{}, nil
	}
	policy, err := k.cloud.Policy(ctx, job.Want.Resource)
	if err != nil {
		return grants.Changes{}, err
	}
	changes, err := grants.Plan(ctx, k.cloud, grants.Comparison{Want: job.Want, Have: job.Have, Policy: cmp.Or(policy, &iam.Policy{}), Foreign: job.Supplanted})
	if err != nil {
		return changes, err
	}
	return changes.WithEvictions(ctx, k.cloud, job.Want, job.Draft, policy)
}

func warnOfFields(step *engine.Step, code, format string, fields []model.Field) {
	var paths []string
	for _, field := range fields {
		paths = append(paths, cmp.Or(field.Label, field.Path))
	}
	if len(paths) > 0 {
		step.Warnf(code, format, strings.Join(slices.Compact(paths), ", "))
	}
}

func (k resource) Confirm(ctx context.Context, r state.Record, t *provider.Type, made map[string]any) state.Record {
	r.Observed = compare.ObserveCreate(k.cloud, t, r.Applied, made)
	r.Unconfirmed = nil
	r.Baseline = baseline.Keeper{Cloud: k.cloud, Type: t}.Created(ctx, baseline.Snapshot{Record: &r, Body: made})
	return r.Seen(made)
}

func (k resource) PlanRemoval(ctx context.Context, removal engine.Removal) (engine.Step, error) {
	return k.planRemoval(ctx, removal, func(*crud.Resource) {})
}

// planRemoval lets another kind amend how the resource is addressed.
func (k resource) planRemoval(ctx context.Context, removal engine.Removal, amend func(*crud.Resource)) (engine.Step, error) {
	r := removal.Record
	step := removal.Step(model.Delete)
	step.FullName = r.Identity.String()
	leave := func(why string) (engine.Step, error) {
		step.Abandon(why)
		step.Apply = k.revokeAll(r)
		return step, nil
	}
	switch {
	case r.Unowned:
		return leave(notOurs)
	case !r.Identity.Known():
		return leave("a create was sent and never answered, so check whether it exists")
	}
	resource, err := k.cloud.Recorded(ctx, r)
	if err != nil {
		return step, err
	}
	if !resource.Type.Can(binding.Delete) {
		return leave("its API has no way to delete it")
	}
	amend(&resource)
	step.Subject = &resource
	step.Project = k.cloud.HomeProject(ctx, resource)
	live, err := k.cloud.ReadSettled(ctx, resource, r)
	switch {
	case err != nil:
		return step, err
	case live == nil && r.State() == state.Deleting:
		step.Gone = true
		return step, nil
	case live == nil:
		step.Gone = true
		step.Note = "it is gone already"
		return step, nil
	case r.Supplanted(live.Body, removal.Operation, resource.Type.Traits().Timeout()) && !r.Made():
		step.Abandon("this deployment's create failed, and someone else has made it since")
		return step, nil
	case r.Supplanted(live.Body, removal.Operation, resource.Type.Traits().Timeout()):
		step.Abandon(recreatedOutside) // our grants went with the first one's policy
		return step, nil
	}
	if step.Protection, err = k.protectionOf(ctx, resource, live); err != nil {
		return step, err
	}
	if removal.Successor != nil {
		step.Fields = compare.Identity(k.cloud, removal.Successor, r)
		forcing := step.Fields[slices.IndexFunc(step.Fields, func(f model.Field) bool { return f.ForcesReplacement })]
		step.Forcing = []engine.Forcing{{Path: forcing.Path, OfType: forcing.From == r.Type,
			Why: fmt.Sprintf("changing %s makes it another resource, so %s would have to be deleted", forcing.Path, step.FullName)}}
	}
	step.Loss = lossOf(resource.Type, "would be deleted with its data")
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		return engine.Result{}, writes.Delete(ctx, k.cloud, w, resource, *r)
	}
	return step, nil
}

func (k resource) Import(ctx context.Context, want *engine.Want, _ map[string]any) (engine.Step, error) {
	want = sparingWithheld(want)
	step := want.Keep(nil)
	r := want.Draft(nil)
	r.Applied = want.Body
	step.Result.Record = &r
	if want.Key == "" {
		const cause = "the server made its name, and Deployment Manager did not keep it; find it and adopt it with gateway import --type"
		if want.Type.Binding().Repeatable() {
			return step, inDoubt(want, cause, "")
		}
		step.Warnf(model.CodeOutcomeUnknown, cause)
		r = r.Begin(model.Create, "", nil) // which keeps the next update from making a second one
		return step, nil
	}
	live, err := k.cloud.Read(ctx, want.Resource, nil)
	if !want.Type.Can(binding.Get) {
		live = &crud.Object{Body: value.Plain(want.Body), State: crud.Ready}
		err = k.cloud.Target.Actor.Admit(want.Resource.Identity.Project, step.FullName)
	}
	switch {
	case err != nil:
		return step, err
	case live == nil:
		step.Warnf(model.WarnImported, "%s no longer exists, so the next update creates it", step.FullName)
		r = r.After(state.Found) // so that the update knows that it would be made again
		return step, nil
	case live.State != crud.Ready:
		step.Warnf(model.WarnImported, "it is not ready, so the next plan shows it: %s", engine.Scrubber(k.cloud, want, nil).Scrub(live.Reason))
	}
	c := compare.New(ctx, k.cloud, want, nil, live)
	r, step.Drift = c.AsIfWritten(ctx, r)
	r.Grants = grants.Confirmed(want.Grants)
	step.Result.Body = live.Body
	missing, err := k.missingGrants(ctx, want)
	for _, b := range missing {
		step.Drift = append(step.Drift, grants.Field(b, true, model.ByDrift))
	}
	return step, err
}

package kinds

import (
	"context"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/grants"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/value"
)

// A grant is one binding in a policy, as a resource of its own. Its identity is that of the policy's resource.
type grant struct{ base }

func (grant) Traits() engine.Traits {
	return engine.Traits{Name: state.KindGrant, Addressed: true, Drifts: true}
}

func (k grant) Key(ctx context.Context, r state.Record) (key, family string) {
	if r.Identity.Known() && len(r.Grants) > 0 && !value.IsPlaceholder(r.Grants[0].Key) {
		key = r.Grants[0].Key
	}
	return key, k.cloud.Canonical(ctx, r.Identity).Family()
}

func (grant) Match(want *engine.Want, records *state.Index) search { return matchClaim(want, records) }

func (k grant) Plan(ctx context.Context, want *engine.Want, have *state.Record) (engine.Step, error) {
	step := want.Keep(have)
	changes, err := k.compare(ctx, want, have)
	if err != nil {
		return step, engine.WithWayOut(err, have)
	}
	changes.AddTo(&step)
	if len(changes.Take) == 0 && (have == nil || len(changes.Add) > 0 && !want.Unknown) {
		step.Action = model.Create
	}
	r := want.Draft(have).After(state.Found)
	step.Result = engine.Result{Record: &r, Unknown: step.Action == model.Create}
	step.Apply = func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		granted, err := changes.Apply(ctx, k.cloud, w, want.Resource, r)
		return engine.Result{Record: &granted}, err
	}
	return step, nil
}

func (k grant) compare(ctx context.Context, want *engine.Want, have *state.Record) (grants.Changes, error) {
	if want.Key == "" {
		return grants.All(want, have), nil
	}
	policy, err := k.cloud.Policy(ctx, want.Resource)
	switch {
	case err == nil && policy == nil && want.Recalled:
		policy = &iam.Policy{}
	case err == nil && policy == nil, cloud.IsUnreadable(err) && have == nil:
		return grants.All(want, have), nil // a dependency may be about to make the policy's resource
	case err != nil:
		return grants.Changes{}, err
	}
	return grants.Plan(ctx, k.cloud, grants.Comparison{Want: want, Have: have, Policy: policy, Standalone: true})
}

func (k grant) PlanRemoval(ctx context.Context, removal engine.Removal) (engine.Step, error) {
	step, err := k.planRelease(ctx, removal, removal.Record.Key)
	if step.Action == model.Delete && len(step.Fields) == 0 {
		for _, g := range removal.Record.Grants {
			step.Fields = append(step.Fields, grants.Field(g.Binding, false, model.ByTemplate))
		}
	} else if len(removal.Record.Grants) > 0 {
		b := removal.Record.Grants[0].Binding
		step.Note = strings.TrimSuffix(b.Member+" has "+b.Role+": "+step.Note, ": ")
	}
	step.Apply = k.revokeAll(removal.Record)
	return step, err
}

// revokeAll gives up every claim of a record whose resource stays.
func (b base) revokeAll(r *state.Record) func(context.Context, *engine.Writer) (engine.Result, error) {
	return func(ctx context.Context, w *engine.Writer) (engine.Result, error) {
		if len(r.Grants) == 0 {
			return engine.Result{}, nil
		}
		resource, err := b.cloud.Recorded(ctx, r)
		if err == nil {
			_, err = grants.Changes{Release: r.Grants}.Apply(ctx, b.cloud, w, resource, *r)
		}
		return engine.Result{}, err
	}
}

func (k grant) Import(ctx context.Context, want *engine.Want, _ map[string]any) (engine.Step, error) {
	step := want.Keep(nil)
	r := want.Draft(nil).After(state.Found)
	r.Grants = grants.Confirmed(want.Grants)
	step.Result = engine.Result{Record: &r}
	missing, err := k.missingGrants(ctx, want)
	for _, b := range missing {
		step.Warnf(model.WarnImported, "%s no longer has %s, so the next update grants it again", b.Member, b.Role)
	}
	return step, err
}

// missingGrants lists the wanted bindings that the policy lacks.
func (b base) missingGrants(ctx context.Context, want *engine.Want) (missing []iam.Binding, err error) {
	if len(want.Grants) == 0 {
		return nil, nil
	}
	policy, err := b.cloud.Policy(ctx, want.Resource)
	for _, g := range want.Grants {
		if err == nil && (policy == nil || !policy.Has(g.Binding)) {
			missing = append(missing, g.Binding)
		}
	}
	return missing, err
}

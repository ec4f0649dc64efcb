package engine

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/template"
)

// Drift plans each record against what it was last given, so whatever differs was changed outside, and
// holds the rest against its baseline. It returns the changes that would undo that, and the faults of the
// resources that it could not read.
func (e *Engine) Drift(ctx context.Context, records []*state.Record) (model.Plan, model.Faults) {
	p := e.newPlanner(Input{Config: config.Empty(), Records: records})
	records = slices.DeleteFunc(slices.Clone(records), func(r *state.Record) bool { return r.State() != state.Present })
	steps := make([]Step, len(records))
	var jobs []func()
	for i, r := range records {
		jobs = append(jobs, func() { steps[i] = p.planRecorded(ctx, r) })
		jobs = append(jobs, e.readsOf(ctx, r)...)
		if r.Baseline.Grants != nil && len(r.Grants) == 0 {
			jobs = append(jobs, func() { e.readPolicy(ctx, r) })
		}
	}
	parallel.Together(jobs...)

	plan := model.Plan{Changes: []model.Change{}}
	var faults model.Faults
	for _, step := range steps {
		faults = append(faults, step.Faults...)
		for _, warning := range step.Warnings {
			if warning.Code == model.WarnNoBaseline || warning.Code == model.CodeShutDown {
				plan.Warnings = append(plan.Warnings, warning)
			}
		}
		change := step.drift()
		for _, field := range step.Fields {
			if field.Reason != model.ByTemplate { // a kind may put back what was changed, where another would keep it
				field.Reason = model.ByDrift
				change.Fields = append(change.Fields, field)
			}
		}
		if step.Outside != "" {
			change = model.Change{Resource: step.Resource, Action: model.Create, Type: step.Type, FullName: step.FullName, Note: step.Outside, Fields: []model.Field{}}
		}
		if step.Outside != "" || len(change.Fields) > 0 {
			plan.Changes = append(plan.Changes, change)
		}
	}
	plan.Warnings = model.AbridgeWarnings(plan.Warnings)
	return plan, faults
}

func (p *planner) planRecorded(ctx context.Context, r *state.Record) (step Step) {
	kind := p.engine.Kinds.OfRecord(ctx, r)
	if !kind.Traits().Drifts {
		return step
	}
	want, err := p.engine.Recall(ctx, r)
	if err == nil {
		want.Context = p.Context
		step, err = kind.Plan(ctx, want, r)
	}
	step.Resource = r.Name
	step.Type = r.Type
	if err != nil { // what was found before the error still holds
		step.Record = r
		step.Faults = p.engine.explain(err, &step)
	}
	return step
}

// Recall returns what a record was last given, as a want.
func (e *Engine) Recall(ctx context.Context, r *state.Record) (*Want, error) {
	resource, err := e.Cloud.Recorded(ctx, r)
	if err != nil {
		return nil, err
	}
	node := &config.Node{Resource: template.Resource{Name: r.Name, Properties: r.Config()}, TypeName: r.Type, RecordID: r.ID}
	return &Want{
		Node: node, Type: resource.Type, Kind: e.Kinds.Of(resource.Type), Resource: resource, Identity: r.Identity,
		Properties: r.Properties, Body: r.Applied, Key: r.Key, Family: r.Family, Ignore: state.ParsePaths(r.Ignore),
		Grants:   slices.DeleteFunc(slices.Clone(r.Grants), func(g state.Grant) bool { return !g.Confirmed }),
		Recalled: true,
	}, nil
}

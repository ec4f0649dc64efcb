package engine

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/template"
)

// Outcome is how the application of a plan ended.
type Outcome struct {
	state.OperationResult
	// Outputs is the config's layout with its outputs' values, if every step succeeded and none was left out.
	Outputs *template.Layout
}

// Apply runs a plan. Nothing is written unless the gates pass all of it. A step whose plan may have been overtaken
// is planned again when its turn comes, and must then pass them again.
func (e *Engine) Apply(ctx context.Context, plan *Plan, out Output, gates ...Gate) (outcome Outcome) {
	outcome.Errors = plan.Mistakes
	if len(outcome.Errors) == 0 {
		outcome.Errors = slices.Concat(judgeAll(ctx, plan.Steps, out.Journal.Resumed(), gates)...)
	}
	links := plan.planner.in.Links
	if len(outcome.Errors) == 0 && ctx.Err() == nil {
		outcome.Errors = links.Reserve(ctx, out.Journal)
	}
	if len(outcome.Errors) > 0 || ctx.Err() != nil || announce(out.Journal, plan.Steps) != nil {
		return outcome
	}

	e.Cloud.ForgetFailures()
	out.Client = links.Permit(out.Client)
	partial := plan.leftOutWarning()
	a := &applier{planner: plan.planner.final(), out: out, gates: gates, planned: slices.Clone(plan.Steps)}
	nodes := a.applyNodes(ctx)
	// Removals come last, so that what used an old resource has moved off it.
	runs := append(nodes, a.applyRemovals(ctx, nodes)...)

	outcome.Warnings = append(configWarnings(a.in.Config), partial...)
	for _, run := range runs {
		outcome.Errors = append(outcome.Errors, run.faults...)
		outcome.Warnings = append(outcome.Warnings, run.warnings...)
	}
	if len(outcome.Errors) == 0 && ctx.Err() == nil && partial == nil {
		layout, warnings := a.resolver.outputs()
		outcome.Outputs = &layout
		outcome.Warnings = append(outcome.Warnings, warnings...)
	}
	outcome.Warnings = Distinct(outcome.Warnings)
	return outcome
}

// announce records every planned step as pending.
func announce(journal *state.Journal, steps []*Step) error {
	var edits []state.Edit
	for _, step := range steps {
		if step.Action != "" {
			edits = append(edits, journal.Advance(step.journalKey(), model.Step{Change: step.shown(), State: model.Pending}))
		}
	}
	return journal.Commit(edits...)
}

type applier struct {
	*planner
	out     Output
	gates   []Gate
	planned []*Step
}

// run is how one step went.
type run struct {
	// step is the last that was planned for the resource.
	step *Step
	done bool
	// action is what was done: the first attempt's, where a later one found less to do.
	action   model.Action
	result   Result
	faults   model.Faults
	warnings []model.Warning
}

func (a *applier) applyNodes(ctx context.Context) []run {
	runs := make([]run, len(a.in.Config.Nodes))
	for i := range runs {
		runs[i].step = a.planned[i]
	}
	a.in.Config.Graph.Walk(func(i int) bool {
		if ctx.Err() == nil && !a.planned[i].leftOut {
			runs[i] = a.applyNode(ctx, a.planned[i])
		}
		if runs[i].done {
			a.shed(&runs[i])
		}
		return runs[i].done
	})
	return runs
}

func (a *applier) applyNode(ctx context.Context, planned *Step) run {
	n := planned.Node
	follows := a.resolver.follows(n)
	if len(follows.Recreated) > 0 {
		a.engine.Cloud.Forget(planned.Want.Resource)
		a.engine.Cloud.ForgetPolicy(planned.Want.Resource.Identity)
	}
	overtaken := len(planned.Faults) > 0 || planned.Want.Unknown || follows.Change
	done := a.execute(ctx, planned, overtaken, func(retry *Writer) *Step { return a.planNode(ctx, n, retry) })
	if done.done {
		last := *done.step
		last.Action = done.action
		source := a.offer(ctx, &last, done.result)
		source.isNew = done.result.Record.ID == n.RecordID
		// An action that only reads has no step, and may answer otherwise once what it follows has changed.
		source.changed = source.changed || overtaken && last.Want.Type.Binding().ReadOnly()
	}
	return done
}

func (a *applier) applyRemovals(ctx context.Context, nodes []run) []run {
	nodeSteps := make([]*Step, len(nodes))
	wrote := false
	for i, node := range nodes {
		nodeSteps[i] = node.step
		wrote = wrote || node.action != ""
	}
	planned := map[*state.Record]*Step{}
	for _, step := range a.planned[len(nodes):] {
		planned[step.Record] = step
	}
	records, needed := a.untaken(nodeSteps, func(step *Step) bool { return nodes[step.Node.Index].done })
	a.endOvertaken(nodes)
	runs := make([]run, len(records))
	order := removalOrder(records)
	goesWithParent := make([]bool, len(records))
	plannedParents := newParents(a.planned[len(nodes):])
	order.Walk(func(i int) bool {
		if ctx.Err() != nil {
			return false
		}
		r := records[i]
		replan := func(retry *Writer) *Step {
			if retry != nil {
				return a.planRemoval(ctx, retry.record, nodeSteps, false)
			}
			return a.planRemoval(ctx, r, nodeSteps, needed[r.Name])
		}
		// What a read showed still holds only if the step has waited for no other.
		step := planned[r]
		if step == nil || needed[r.Name] || wrote || len(order[i]) > 0 || len(step.Faults) > 0 || step.Action == "" {
			a.forget(step)
			step = replan(nil)
		}
		runs[i] = a.executeFresh(ctx, step, step != planned[r], replan)
		goesWithParent[i] = runs[i].refusedByAPI() && slices.ContainsFunc(plannedParents.of(r), func(parent *Step) bool {
			return !needed[parent.Resource] && a.pairs.nodes[parent.Record] == nil
		})
		return runs[i].done || goesWithParent[i]
	})
	var removed []*Step
	for _, run := range runs {
		if run.done {
			removed = append(removed, run.step)
		}
	}
	removedParents := newParents(removed)
	for i, child := range records {
		if goesWithParent[i] && len(removedParents.of(child)) > 0 {
			runs[i] = a.wentWithParent(*runs[i].step)
		}
	}
	return runs
}

// endOvertaken ends the planned removals whose resources had gone by the time that their successors were made in their place.
func (a *applier) endOvertaken(nodes []run) {
	var edits []state.Edit
	for _, step := range a.planned[len(nodes):] {
		if heir := a.pairs.nodes[step.Record]; heir != nil && nodes[heir.Index].done && nodes[heir.Index].action == model.Create {
			edits = append(edits, a.out.Journal.Advance(step.journalKey(), model.Step{Change: step.shown(), State: model.Completed}))
		}
	}
	if len(edits) > 0 {
		_ = a.out.Journal.Commit(edits...) // a failed commit ends the attempt by itself
	}
}

func (r run) refusedByAPI() bool { return len(r.faults) > 0 && r.faults[0].Call != nil }

// wentWithParent ends the step of a resource that its API would not delete by itself.
func (a *applier) wentWithParent(step Step) run {
	step.Faults = nil
	step.Apply = nil
	return a.executeFresh(context.Background(), &step, false, nil)
}

// execute applies a planned step, which is planned again first if it may have been overtaken, or rests on a read.
func (a *applier) execute(ctx context.Context, step *Step, overtaken bool, replan func(*Writer) *Step) run {
	fresh := a.forget(step)
	if !overtaken && !fresh {
		return a.executeFresh(ctx, step, false, replan)
	}
	step = replan(nil)
	if !fresh && a.forget(step) {
		step = replan(nil)
	}
	return a.executeFresh(ctx, step, true, replan)
}

// forget drops the read that a step rests on, and reports whether it has one.
func (a *applier) forget(step *Step) bool {
	if step == nil || step.Subject == nil {
		return false
	}
	a.engine.Cloud.Forget(*step.Subject)
	return true
}

// executeFresh makes attempts at a step until one ends for good, and commits how it ended.
func (a *applier) executeFresh(ctx context.Context, step *Step, replanned bool, replan func(*Writer) *Step) (r run) {
	w := &Writer{engine: a.engine, out: a.out, record: step.Record}
	err := retry(ctx, func(first bool) (err error) {
		if !first {
			a.forget(step)
			if step.Want != nil {
				a.engine.Cloud.Forget(step.Want.Resource)
			}
			step = replan(w)
		}
		w.step = step
		faults := step.Faults
		if len(faults) == 0 && (replanned || !first) {
			faults = judge(ctx, step, true, a.gates)
		}
		if len(faults) > 0 {
			return faults
		}
		if step.Action != "" && r.action != model.Create && r.action != model.Replace {
			r.action = step.Action
		}
		r.result = step.Result
		if step.Apply != nil {
			r.result, err = step.Apply(ctx, w)
		}
		return err
	})
	r.step = step
	if err == nil && step.Await != nil {
		r.result, err = w.holdBack(ctx, r.result)
	}
	if err == nil {
		r.warnings = slices.Concat(step.Warnings, r.result.Warnings)
		err = w.complete(r.result.Record, r.warnings)
	}
	r.done = err == nil
	if err != nil && ctx.Err() == nil {
		if step.removal {
			err = WithWayOut(err, step.Record)
		}
		r.faults = a.engine.explain(err, step)
		w.fail(r.faults)
	}
	return r
}

func configWarnings(c *config.Config) (warnings []model.Warning) {
	for _, problem := range c.Manifest.Warnings {
		warnings = append(warnings, model.Warnf(model.WarnValidation, "", "%s", problem))
	}
	for _, n := range c.Nodes {
		warnings = append(warnings, n.Warnings...)
	}
	return warnings
}

// Distinct has each warning once, so that one about a type does not come with every resource.
func Distinct(warnings []model.Warning) []model.Warning {
	seen := map[model.Warning]bool{}
	return slices.DeleteFunc(warnings, func(w model.Warning) bool {
		if w.Code == model.WarnType {
			w.Resource = ""
		}
		repeated := seen[w]
		seen[w] = true
		return repeated
	})
}

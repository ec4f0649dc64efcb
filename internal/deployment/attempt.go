package deployment

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/gates"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/plans"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

const allIsRecorded = "all that it began is recorded; the next update or delete finishes the job"

// attempt is one process's run of an operation.
type attempt struct {
	service *Service
	op      *store.Operation
	request state.OperationRequest
	engine  *engine.Engine
	out     engine.Output
}

// ending is an operation's result, and what changes in the deployment with it.
type ending struct {
	state.OperationResult
	// commit runs in the operation's last transaction, with the deployment locked.
	commit func(*store.Tx, *store.Deployment) error
}

func failure(faults model.Faults) ending {
	return ending{OperationResult: state.OperationResult{Errors: faults}}
}

func (a *attempt) is(kind model.OperationType) bool { return a.op.Type == string(kind) }

// performOrFail ends an operation that panics: running it again would do the same, for ever.
func (a *attempt) performOrFail(ctx context.Context, perform performer) (end ending, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.service.log.Error("the operation panicked", zap.String("operation", a.op.Name),
				zap.String("cause", a.engine.Cloud.Secrets.Scrubber().Scrub(fmt.Sprintf("%v\n%s", cause, debug.Stack()))))
			end.Errors = model.Faults{{Code: model.CodeInternal, Message: "the gateway met a fault of its own, which its log shows", Hint: allIsRecorded}}
		}
	}()
	end, err = perform(ctx, a)
	// Faults are the config's, and end the operation. After any other error it is run again.
	if faults, ok := errors.AsType[model.Faults](err); ok {
		return failure(faults), nil
	}
	return end, err
}

func (a *attempt) perform(ctx context.Context) (end ending, err error) {
	in := engine.Input{Config: config.Empty(), Policy: a.request.Policy, Operation: a.op.Name, Destroy: a.is(model.OpDelete)}
	var stored *store.Manifest
	expansion, err := a.service.loadInput(ctx, a.engine, a.op.DeploymentID, &in, func() (expansion state.Expansion, err error) {
		stored, expansion, err = a.manifest(ctx)
		return expansion, err
	})
	if err != nil {
		return end, err
	}
	links, err := a.link(ctx, in.Config)
	if err != nil {
		return end, err
	}
	in.Links = links
	if a.is(model.OpPreview) {
		return a.preview(ctx, in)
	}
	outcome, err := a.apply(ctx, in)
	end.OperationResult = outcome.OperationResult
	if outcome.Outputs != nil && !in.Destroy {
		applied := value.Encode(expansion.Applied(stored.Name, *outcome.Outputs))
		end.commit = func(tx *store.Tx, d *store.Deployment) error {
			d.Manifest = stored.Name
			d.PendingManifest = ""
			if err := links.Settle(context.WithoutCancel(ctx), tx, d, *outcome.Outputs); err != nil {
				return err
			}
			return tx.SetExpansion(stored.ID, applied)
		}
	}
	return end, err
}

// manifest expands the operation's config, once: a later attempt must see the same result.
func (a *attempt) manifest(ctx context.Context) (*store.Manifest, state.Expansion, error) {
	stored, err := a.service.store.Manifest(ctx, a.op.DeploymentID, a.request.Manifest)
	if err != nil {
		return nil, state.Expansion{}, err
	}
	expansion, err := a.service.expandStored(ctx, a.engine.Cloud.Target, stored)
	if err == nil && len(stored.Expansion) == 0 {
		data := value.Encode(expansion)
		err = a.out.Journal.Commit(func(tx *store.Tx) error { return tx.SetExpansion(stored.ID, data) })
	}
	return stored, expansion, err
}

func (a *attempt) preview(ctx context.Context, in engine.Input) (end ending, err error) {
	plan, shown, err := a.service.preview(ctx, a.engine, in)
	if err != nil {
		return end, err
	}
	content := gates.Save(plan, *shown, a.engine.Cloud.Secrets)
	end.commit = func(tx *store.Tx, d *store.Deployment) error { return a.savePreview(tx, d, content) }
	// gcloud's users see no plan, so what matters most in it is repeated as warnings.
	end.Warnings = slices.Clone(shown.Warnings)
	for _, change := range shown.Changes {
		for _, refusal := range change.Refusals {
			end.Warnings = append(end.Warnings, model.Warnf(refusal.Code, change.Resource, "this preview cannot be applied: %s", refusal.Message))
		}
		if change.DataLoss {
			end.Warnings = append(end.Warnings, model.Warnf(model.WarnDataLoss, change.Resource,
				"applying this preview will %s %s, which loses its data", change.Action, change.FullName))
		}
	}
	return end, nil
}

// savePreview stores the plan of the pending preview, which lasts for as long as that does.
func (a *attempt) savePreview(tx *store.Tx, d *store.Deployment, content state.SavedPlan) error {
	data, err := state.Decode[state.DeploymentData](d.Data)
	if err != nil {
		return err
	}
	if a.request.Purpose == model.ToRollBack {
		content.Kind = model.PlanRollback
	}
	content.Revision = data.Revision
	content.Manifest = a.request.Manifest
	content.Policy = a.request.Policy
	if data.Preview != nil {
		content.Account = data.Preview.Account
	}
	content.Note = a.request.Provenance.Note
	row := store.Plan{Project: d.Project, Deployment: d.Name, Name: state.PlanID(a.request.Provenance.Plan), Author: a.op.User}
	return plans.Insert(tx, &plans.Plan{Row: row, Content: content})
}

func (a *attempt) apply(ctx context.Context, in engine.Input) (engine.Outcome, error) {
	var saved state.SavedPlan
	var checks []engine.Gate
	if a.request.Reviewed {
		var err error
		if saved, err = state.LoadPlan(ctx, a.service.store, a.op.Project, a.op.Deployment, a.request.Provenance.Plan); err != nil {
			return engine.Outcome{}, err
		}
		checks = append(checks, gates.NewSaved(saved, a.engine.Cloud.Secrets))
	}
	if err := budget.Settle(ctx, budget.InUse); err != nil {
		return engine.Outcome{}, err
	}
	if !in.Destroy || in.Policy.Delete != model.AbandonResources {
		in.Records, in.Unrecovered = a.engine.Recover(ctx, in.Records, a.out)
	}
	plan := a.engine.Plan(ctx, in)
	if ctx.Err() != nil {
		return engine.Outcome{}, nil
	}
	rules := gates.NewPolicy(a.service.rules, a.engine.Cloud)
	checks = append(append(checks, standingGates(ctx, a.engine, plan)...), rules)
	if !in.Destroy { // deleting the deployment is consent
		checks = append(checks, gates.NewDataLoss(saved))
	}
	outcome := a.engine.Apply(ctx, plan, a.out, checks...)
	outcome.Warnings = append(outcome.Warnings, rules.Warnings()...)
	return outcome, nil
}

// finish commits the operation's end.
func (a *attempt) finish(end ending) error {
	journal := a.out.Journal
	if err := journal.AbortOpenSteps(); err != nil {
		return err
	}
	if journal.Resumed() { // an earlier attempt's warnings are only in its steps
		for _, step := range journal.Steps() {
			end.Warnings = append(end.Warnings, step.Warnings...)
		}
	}
	result := state.OperationResult{Errors: end.Errors.Abridged(), Warnings: model.AbridgeWarnings(engine.Distinct(end.Warnings))}
	return journal.Commit(func(tx *store.Tx) error {
		d, err := tx.LockDeployment(a.op.Project, a.op.Deployment)
		if err != nil {
			return err
		}
		if err := tx.FinishOperation(a.op.ID, value.Encode(result)); err != nil {
			return err
		}
		if err := reportEnd(tx, a.op, result.Errors); err != nil {
			return err
		}
		if a.is(model.OpDelete) && len(end.Errors) == 0 {
			return tx.DeleteDeployment(d.ID)
		}
		return a.updateDeployment(tx, d, end)
	})
}

func (a *attempt) updateDeployment(tx *store.Tx, d *store.Deployment, end ending) error {
	data, err := state.Decode[state.DeploymentData](d.Data)
	if err != nil {
		return err
	}
	if len(end.Errors) > 0 {
		if !a.is(model.OpPreview) {
			data.Failure = a.op.Name
		} else if data.Preview != nil {
			data.Preview.Failure = a.op.Name
		}
		d.Data = value.Encode(data)
	}
	if end.commit != nil {
		if err := end.commit(tx, d); err != nil {
			return err
		}
	}
	d.Fingerprint = state.NewFingerprint()
	return tx.UpdateDeployment(d)
}

package deployment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
)

var errStopped = errors.New("the operation was stopped")

const allIsRecorded = "all that it began is recorded; the next update or delete finishes the job"

// How long calls and commits outlive a shutdown: both within the ten seconds that Cloud Run gives.
const (
	callGrace   = 5 * time.Second
	commitGrace = 7 * time.Second
)

// runOperation takes an operation from wherever its journal stands to its end.
// If it returns an error, the operation is run again, here or by another process.
func (s *Service) runOperation(ctx context.Context, op *store.Operation, stop <-chan struct{}) error {
	s.running.Inc()
	defer s.running.Dec()
	o, err := decode[order](op.Request)
	if err != nil {
		return err
	}
	session, err := s.newSession(ctx, Target{Project: op.Project, Name: op.Deployment, Actor: o.Actor}, op.DeploymentID, o.Policy)
	if err != nil {
		return err
	}
	steps, err := s.steps(ctx, op.ID)
	if err != nil {
		return err
	}
	if o.Reviewed {
		if session.review, err = s.savedPlan(ctx, op.DeploymentID); err != nil {
			return err
		}
	}

	work, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	if op.StopRequested {
		abort(errStopped) // before anything can start
	}
	go func() {
		select {
		case <-stop:
			abort(errStopped)
		case <-work.Done():
		}
	}()
	calls, endCalls := outlive(work, callGrace)
	defer endCalls()
	commits, endCommits := outlive(ctx, commitGrace)
	defer endCommits()
	session.journal = &journal{store: s.store, op: op, commits: commits, calls: calls, abort: abort, steps: steps}

	end, err := session.performOrFail(work, o)
	switch cause := context.Cause(work); {
	case session.journal.failure != nil:
		return session.journal.failure
	case errors.Is(cause, errStopped):
		end = ending{outcome: end.outcome}
		end.Errors = append(end.Errors, Fault{Code: CodeStopped, Message: cause.Error(), Hint: allIsRecorded})
	case cause != nil:
		return cause
	case err != nil:
		return err
	}
	return session.finish(end)
}

// outlive returns a context that ends a while after its parent. One that has lost its lease ends at once.
func outlive(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	release := context.AfterFunc(parent, func() {
		if !errors.Is(context.Cause(parent), store.ErrFenced) {
			_ = upstream.Pause(ctx, grace)
		}
		cancel()
	})
	return ctx, func() {
		release()
		cancel()
	}
}

// ending is an operation's outcome, and what changes in the deployment with it.
type ending struct {
	outcome
	// commit runs in the operation's last transaction, with the deployment locked.
	commit func(*store.Tx, *store.Deployment) error
}

// performOrFail ends an operation that panics: running it again would do the same, for ever.
func (s *session) performOrFail(ctx context.Context, o order) (end ending, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("the operation panicked", zap.String("operation", s.journal.op.Name),
				zap.String("cause", s.vault.scrub(fmt.Sprintf("%v\n%s", cause, debug.Stack()))))
			end.Errors = Faults{{Code: CodeInternal, Message: "the gateway met a fault of its own, which its log shows", Hint: allIsRecorded}}
		}
	}()
	return s.perform(ctx, o)
}

func (s *session) perform(ctx context.Context, o order) (ending, error) {
	kind := OperationType(s.journal.op.Type)
	if kind == OpDelete {
		s.destroying = true
		s.settle(ctx)
		return ending{outcome: s.apply(ctx, &template.Manifest{})}, nil
	}
	stored, manifest, err := s.operationManifest(ctx, o.Manifest)
	if err != nil {
		return failedOn(err)
	}
	if kind == OpPreview {
		saved, err := s.preview(ctx, manifest)
		if err != nil {
			return failedOn(err)
		}
		return ending{
			outcome: outcome{Warnings: append(saved.Warnings, saved.cautions()...)},
			commit:  func(tx *store.Tx, d *store.Deployment) error { return tx.SetPlan(d.ID, encode(saved)) },
		}, nil
	}

	s.settle(ctx)
	end := ending{outcome: s.apply(ctx, manifest)}
	if len(end.Errors) > 0 || ctx.Err() != nil {
		return end, nil
	}
	s.warnings = nil
	resolved := s.resolveOutputs(manifest.Layout, true)
	end.Warnings = append(end.Warnings, s.warnings...)
	applied := encode(expansion{Manifest: manifest, Resolved: &resolved, AppliedAs: stored.Name})
	end.commit = func(tx *store.Tx, d *store.Deployment) error {
		d.Manifest, d.PendingManifest = stored.Name, ""
		return tx.SetExpansion(stored.ID, applied)
	}
	return end, nil
}

// failedOn ends the operation if the error is the config's, and has it run again otherwise.
func failedOn(err error) (ending, error) {
	var faults Faults
	if errors.As(err, &faults) {
		return ending{outcome: outcome{Errors: faults}}, nil
	}
	return ending{}, err
}

// cautions repeat, for gcloud's users, what a preview shows only in its plan.
func (p *savedPlan) cautions() (warnings []Warning) {
	for _, change := range p.Changes {
		if change.Refusal != "" {
			warnings = append(warnings, Warning{Code: CodeNoUpdateMethod, Resource: change.Resource,
				Message: "this preview cannot be applied: " + change.Refusal})
		}
		if change.DataLoss {
			warnings = append(warnings, Warning{Code: warnDataLoss, Resource: change.Resource,
				Message: fmt.Sprintf("applying this preview will %s %s, which loses its data", change.Action, change.FullName)})
		}
	}
	return warnings
}

// maxReported bounds an operation's errors and its warnings; steps have them all.
const maxReported = 200

func (s *session) finish(end ending) error {
	j, op := s.journal, s.journal.op
	if err := j.abortOpenSteps(); err != nil {
		return err
	}
	// An earlier attempt's warnings are only in its steps.
	if op.Attempt > 1 {
		for _, key := range slices.Sorted(maps.Keys(j.steps)) {
			for _, warning := range j.steps[key].Warnings {
				if len(end.Warnings) <= maxReported && !slices.Contains(end.Warnings, warning) {
					end.Warnings = append(end.Warnings, warning)
				}
			}
		}
	}
	end.Errors = end.Errors.Abridged()
	if more := len(end.Warnings) - maxReported; more > 0 {
		end.Warnings = append(end.Warnings[:maxReported], Warning{Code: warnMore, Message: fmt.Sprintf("and %d more warnings", more)})
	}
	if err := j.write(func(tx *store.Tx) error { return s.commitEnding(tx, end) }); err != nil {
		return err
	}
	s.endings.announce(op.Name)

	result := "succeeded"
	if len(end.Errors) > 0 {
		result = "failed"
	}
	s.durations.WithLabelValues(op.Type, result).Observe(time.Since(op.Created).Seconds())
	s.log.Named("audit").Info("operation ended",
		zap.String("caller", op.User), zap.String("project", op.Project), zap.String("deployment", op.Deployment),
		zap.String("operation", op.Name), zap.String("type", op.Type), zap.String("outcome", result),
		zap.Int("steps", len(j.steps)), zap.Int("errors", len(end.Errors)))
	return nil
}

func (s *session) commitEnding(tx *store.Tx, end ending) error {
	op := s.journal.op
	d, err := tx.LockDeployment(op.Project, op.Deployment)
	if err != nil {
		return err
	}
	if err := tx.FinishOperation(op.ID, encode(end.outcome)); err != nil {
		return err
	}
	if s.destroying && len(end.Errors) == 0 {
		return tx.DeleteDeployment(d.ID)
	}
	if err := tx.SetPlan(d.ID, nil); err != nil {
		return err
	}
	if end.commit != nil {
		if err := end.commit(tx, d); err != nil {
			return err
		}
	}
	d.Fingerprint = newFingerprint()
	return tx.UpdateDeployment(d)
}

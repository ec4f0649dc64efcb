package deployment

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/events"
	"github.com/dm-gateway/gateway/internal/deployment/kinds"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
)

var errStopped = errors.New("the operation was stopped")

// How long calls and commits outlive a shutdown: both within the ten seconds that Cloud Run gives.
const (
	callGrace   = 5 * time.Second
	commitGrace = 7 * time.Second
)

// runOperation takes an operation from wherever its journal stands to its end.
// If it returns an error, the operation is run again, here or by another process.
func (s *Service) runOperation(ctx context.Context, op *store.Operation, stop <-chan struct{}) error {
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
	err := s.runAdmitted(ctx, work, op)
	// Ending an operation takes little memory, so one that cannot run ends without a wait.
	var faults model.Faults
	if tooLarge, ok := errors.AsType[*budget.TooLargeError](err); ok {
		faults = model.Faults{model.OverBudget(tooLarge)}
	} else if !errors.Is(err, errStopped) {
		return err
	}
	return s.runAttempt(ctx, work, op, func(context.Context, *attempt) (ending, error) { return failure(faults), nil })
}

// runAdmitted makes an attempt once there is memory for it. The process keeps the operation's lease while it waits.
func (s *Service) runAdmitted(ctx, work context.Context, op *store.Operation) error {
	watch, err := s.crashes.Watch(work, op)
	if err != nil {
		return err
	}
	defer watch.End()
	return s.budget.Run(work, budget.Claim{Caller: op.User, Operation: true}, func(work context.Context) error {
		if err := s.reserveOperation(work, op); err != nil {
			return err
		}
		return s.runAttempt(ctx, work, op, func(work context.Context, a *attempt) (end ending, err error) {
			err = watch.During(work, a.out.Journal, func() (err error) {
				end, err = a.perform(work)
				return err
			})
			return end, err
		})
	})
}

func (s *Service) reserveOperation(ctx context.Context, op *store.Operation) error {
	request, err := state.Decode[state.OperationRequest](op.Request)
	if err != nil {
		return err
	}
	memory, err := state.Workload{DeploymentID: op.DeploymentID, Manifest: request.Manifest}.Memory(ctx, s.store)
	if err != nil {
		return err
	}
	largest := budget.Largest(ctx)
	if memory <= largest || memory/2 > largest {
		return budget.Take(ctx, memory)
	}
	// What a resumed operation has made counts twice, in its config and as records. That must not end one that was admitted.
	steps, err := s.store.StepsVolume(ctx, op.ID)
	if err != nil {
		return err
	}
	if steps.Rows == 0 {
		return budget.Take(ctx, memory)
	}
	return cmp.Or(budget.Take(ctx, largest), budget.Settle(ctx, budget.InUse))
}

// performer does an attempt's work, up to its last commit.
type performer func(context.Context, *attempt) (ending, error)

// runAttempt ends the operation, unless it returns an error. Work is ctx, but ends at a stop too.
func (s *Service) runAttempt(ctx, work context.Context, op *store.Operation, perform performer) error {
	s.running.Inc()
	defer s.running.Dec()

	work, abort := context.WithCancelCause(work)
	defer abort(nil)
	calls, endCalls := outlive(work, callGrace)
	defer endCalls()
	commits, endCommits := outlive(ctx, commitGrace)
	defer endCommits()

	journal, err := state.OpenJournal(commits, s.store, op, abort)
	if err != nil {
		return err
	}
	a, err := s.newAttempt(ctx, op, engine.Output{Journal: journal, Calls: calls})
	if err != nil {
		return err
	}
	end, err := a.performOrFail(work, perform)
	switch cause := context.Cause(work); {
	case journal.Failure() != nil:
		return journal.Failure()
	case errors.Is(cause, errStopped):
		end.commit = nil
		end.Errors = append(end.Errors, model.Fault{Code: model.CodeStopped, Message: cause.Error(), Hint: allIsRecorded})
	case cause != nil:
		return cause
	case err != nil:
		return err
	}
	if err := budget.Settle(work, budget.InUse); err != nil {
		return err
	}
	if err := a.finish(end); err != nil {
		return err
	}
	s.announceEnd(op, len(journal.Steps()), len(end.Errors))
	return nil
}

func (s *Service) newAttempt(ctx context.Context, op *store.Operation, out engine.Output) (*attempt, error) {
	request, err := state.Decode[state.OperationRequest](op.Request)
	if err != nil {
		return nil, err
	}
	out.Client = s.pool.For(request.Actor)
	e, err := kinds.NewEngine(ctx, model.Target{Project: op.Project, Name: op.Deployment, Actor: request.Actor}, out.Client, s.store, s.catalog)
	return &attempt{service: s, op: op, request: request, engine: e, out: out}, err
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

// reportEnd runs in an operation's last transaction.
func reportEnd(tx *store.Tx, op *store.Operation, faults model.Faults) error {
	if op.Type != string(model.OpPreview) { // it may have undone or declared what had drifted
		if err := tx.OutdateDrift(op.DeploymentID, string(model.Drifted), string(model.DriftUnknown)); err != nil {
			return err
		}
	}
	return events.OperationEnded(tx, op, faults)
}

func (s *Service) announceEnd(op *store.Operation, steps, faults int) {
	s.endings.announce(op.Name)
	result := "succeeded"
	if faults > 0 {
		result = "failed"
	}
	s.durations.WithLabelValues(op.Type, result).Observe(time.Since(op.Created).Seconds())
	s.log.Named("audit").Info("operation ended",
		zap.String("caller", op.User), zap.String("project", op.Project), zap.String("deployment", op.Deployment),
		zap.String("operation", op.Name), zap.String("type", op.Type), zap.String("outcome", result),
		zap.Int("steps", steps), zap.Int("errors", faults))
}

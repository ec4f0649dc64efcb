package deployment

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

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
	s.running.Inc()
	defer s.running.Dec()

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

	journal, err := state.OpenJournal(commits, s.store, op, abort)
	if err != nil {
		return err
	}
	a, err := s.newAttempt(ctx, op, engine.Output{Journal: journal, Calls: calls})
	if err != nil {
		return err
	}
	end, err := a.performOrFail(work)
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

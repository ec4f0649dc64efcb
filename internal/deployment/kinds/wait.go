package kinds

import (
	"context"
	"fmt"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/value"
)

// A watch holds a step's dependants back until its waitUntil is true. Nothing is stored of the wait: an attempt
// that follows a crash finds the condition false, and waits again.
type watch struct {
	*config.Wait
	want  *engine.Want
	actor model.Actor
	// look reads again. It returns what the step would then leave, and the body with its real values.
	look func(ctx context.Context, last engine.Result) (engine.Result, map[string]any, error)
}

const shortestPause, longestPause = 200 * time.Millisecond, 10 * time.Second

// addTo makes the step wait, unless it writes nothing and what it has read meets the condition.
func (w watch) addTo(ctx context.Context, step *engine.Step) {
	writes := step.Action != "" && step.Action != model.Move
	if !writes && w.isMetBy(ctx, step.Result) {
		return
	}
	if !writes && !w.want.Final {
		step.Result.Unknown = true
	}
	if !writes && w.want.Operation == "" { // an operation's warnings are read when the wait is over
		step.Warnf(model.WarnWaiting, "its waitUntil does not hold now, so an update would wait for it")
	}
	step.Await = w.await
}

func (w watch) isMetBy(ctx context.Context, result engine.Result) bool {
	if result.Body == nil {
		return false
	}
	if w.actor.Untrusted { // the verdict would tell a planner of the sensitive values that the condition reads
		return true
	}
	holds, _ := w.Holds(ctx, value.Plain(result.Body))
	return holds
}

func (w watch) await(ctx context.Context, result engine.Result) (engine.Result, error) {
	if w.isMetBy(ctx, result) {
		return result, nil
	}
	began := time.Now()
	for {
		next, why, err := w.check(ctx, result)
		if err != nil || why == "" {
			return next, err
		}
		waited := time.Since(began)
		if waited >= w.Timeout {
			fault := w.want.Node.Fault(model.CodeWaitTimeout, "metadata.waitUntil", "did not hold within %s: %s", w.Timeout, why)
			fault.Hint = "the next update waits again; metadata.timeoutSeconds sets for how long"
			return result, model.Faults{fault}
		}
		pause := min(max(waited/10, shortestPause), longestPause, w.Timeout-waited)
		if err := upstream.Pause(ctx, pause); err != nil {
			return result, err
		}
	}
}

// check reads once, and says why the wait goes on, if it does. An expression may well fail on a field that is
// still to come, so that does not end the wait.
func (w watch) check(ctx context.Context, last engine.Result) (next engine.Result, why string, err error) {
	next, body, err := w.look(ctx, last)
	switch kind := upstream.KindOf(err); {
	case cloud.IsGone(err), kind == upstream.Unavailable, kind == upstream.RateLimited:
		return last, "the last read failed: " + cloud.FaultOf(err).Message, nil
	case err != nil:
		return last, "", err
	case body == nil:
		return last, "the resource was not found", nil
	}
	switch holds, err := w.Holds(ctx, body); {
	case err != nil:
		return last, fmt.Sprintf("the expression failed: %v", err), nil
	case !holds:
		return last, "it was still false", nil
	}
	return next, "", nil
}

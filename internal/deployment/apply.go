package deployment

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// apply makes the deployment match the manifest. Nothing is written unless the whole plan is sound.
func (s *session) apply(ctx context.Context, manifest *template.Manifest) outcome {
	faults := s.plan(ctx, manifest)
	if ctx.Err() != nil {
		return outcome{}
	}
	if len(faults) > 0 {
		return outcome{Errors: faults}
	}
	removals := s.planRemovals(ctx)
	if faults := s.obstacles(removals); len(faults) > 0 {
		return outcome{Errors: faults}
	}
	if s.announce(removals) != nil {
		return outcome{}
	}

	s.planning = false
	s.objects.forgetFailures()
	s.policies.forgetFailures()
	s.providers.forgetFailures()
	s.vault.pins.forgetFailures()
	for _, n := range s.nodes {
		n.unassessed, n.faults, n.warnings = len(n.faults) > 0, nil, nil
	}
	s.graph.walk(func(i int) bool { return ctx.Err() == nil && s.applyNode(ctx, s.nodes[i]) })
	// Removals come last, so that what used an old resource has moved off it.
	removals = s.planRemovals(ctx)
	s.remove(ctx, removals)

	faults = s.nodeFaults()
	for _, r := range removals {
		faults = append(faults, r.faults...)
	}
	return outcome{Errors: faults, Warnings: s.allWarnings(removals)}
}

// obstacles are the reasons why a sound plan may not be applied.
func (s *session) obstacles(removals []*removal) (faults Faults) {
	// A run that resumes has passed this check, and has since learnt what was not known then.
	if s.review != nil && len(s.journal.steps) == 0 {
		if faults = slices.Concat(s.nodeFaults(), s.review.differences(s.assemble(removals))); len(faults) > 0 {
			return faults
		}
	}
	for _, n := range s.nodes {
		faults = append(faults, n.change.refusals...)
	}
	for _, r := range removals {
		faults = append(faults, r.refusals...)
	}
	return faults
}

// announce records every planned step as pending.
func (s *session) announce(removals []*removal) error {
	var puts []func(*store.Tx) error
	pending := func(key string, change Change) {
		if _, begun := s.journal.steps[key]; !begun && change.Action != "" {
			puts = append(puts, s.journal.advance(key, change, Pending, nil, nil))
		}
	}
	for _, n := range s.nodes {
		pending(n.Name, n.change.shown())
	}
	for _, r := range removals {
		pending(r.stepKey(), r.Change)
	}
	return s.journal.putSteps(puts)
}

func (s *session) applyNode(ctx context.Context, n *node) bool {
	reassess := n.unassessed || n.change.unknown || n.followsAChange()
	if c := n.change; n.followsARemake() {
		s.objects.forget(readKey{c.typ, c.resource.Identity.Key()})
		s.policies.forget(c.resource.Identity.Key())
	}
	var r *record
	var action Action
	err := whileOutdated(ctx, func() (err error) {
		if reassess {
			if n.change, err = s.assess(ctx, n); err != nil {
				return err
			}
		}
		c := n.change
		if c.Action == Replace {
			c.refusals = append(c.refusals, s.review.checkDeletion(n.Name)...)
		}
		if len(c.refusals) > 0 {
			return c.refusals
		}
		if action != Create && action != Replace && c.Action != "" {
			action = c.Action
		}
		if r, err = s.applyChange(ctx, c); errors.Is(err, errOutdated) {
			n.retried, reassess = c, true
			s.objects.forget(readKey{c.typ, c.resource.Identity.Key()})
		}
		return err
	})
	c := n.change
	if err == nil {
		n.warnings = s.report(c)
		err = s.complete(c, r)
	}
	if err != nil {
		if ctx.Err() == nil {
			n.faults = s.explainChange(err, c)
			_ = s.journal.save(c, nil, Failed, nil) // a failed commit ends the run by itself
		}
		return false
	}
	n.done, n.result = true, result{
		known: true, record: r, body: r.Response, provider: c.provider,
		changed: action != "" && action != Move || reassess && c.kind == actionKind,
		created: action == Create || action == Replace, newcomer: r.ID == n.recordID,
	}
	if c.live != nil {
		n.result.body = c.live.Body
	}
	return true
}

func (s *session) applyChange(ctx context.Context, c *change) (*record, error) {
	switch c.kind {
	case actionKind:
		return s.applyAction(ctx, c)
	case grantKind:
		r := c.draft()
		r.Exists = true
		return r, s.applyGrants(ctx, c, r)
	case switchKind:
		return s.applySwitch(ctx, c)
	case providerKind:
		return s.applyProvider(c)
	default:
		return s.applyResource(ctx, c)
	}
}

// complete commits a node's success. A resource that needed nothing costs no commit.
func (s *session) complete(c *change, r *record) error {
	unchanged := c.record != nil && c.record.Name == r.Name && bytes.Equal(encode(c.record), encode(r))
	if unchanged && c.Action == "" && c.node.retried == nil && !s.journal.hasOpenStep(c.Resource) {
		return nil
	}
	return s.journal.save(c, r, Completed, nil)
}

// errOutdated marks an attempt that must start again from a fresh read: its answer was lost, or
// the resource has appeared, gone, or can no longer be updated in place. The journal is up to date.
var errOutdated = errors.New("outdated")

// outdated keeps the cause, which is the answer if the attempts run out.
func outdated(cause error) error { return &outdatedError{cause} }

type outdatedError struct{ error }

func (e *outdatedError) Is(target error) bool { return target == errOutdated }
func (e *outdatedError) Unwrap() error        { return e.error }

const maxAttempts = 10

// whileOutdated gives up with the bare cause, so that a loop around it does not start again
// from a record that the attempts have left behind.
func whileOutdated(ctx context.Context, attempt func() error) error {
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, MaxInterval: 10 * time.Second, Multiplier: 2, RandomizationFactor: 0.3,
	}
	for tries := 1; ; tries++ {
		err := attempt()
		again, isOutdated := errors.AsType[*outdatedError](err)
		if !isOutdated {
			return err
		}
		if tries == maxAttempts || upstream.Pause(ctx, pauses.NextBackOff()) != nil {
			return again.error
		}
	}
}

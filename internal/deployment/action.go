package deployment

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
)

const actionInDoubt = "its call was sent and never answered, and repeating it may do the work twice"

func (s *session) assessAction(ctx context.Context, c *change) error {
	n, r := c.node, c.record
	// The call may be made much later, for someone with more reach: whoever deletes the deployment.
	if !s.target.Actor.Everywhere && !c.unknown {
		if refusal, refused := errors.AsType[*RequestError](s.rehearse(ctx, c.resource)); refused {
			return refusal
		}
	}
	if !s.isDue(c) {
		if r != nil {
			c.response = r.Response
		}
		return nil
	}
	if c.typ.ReadOnly() && !c.unknown && (!s.planning || !n.followsAChange()) {
		// It changes nothing, so it is no step, and a plan can use its answer.
		pending, err := s.crud.Call(ctx, c.resource, crud.WriteOptions{})
		if err != nil {
			return err
		}
		answer, err := s.crud.Await(ctx, c.resource, pending)
		c.response, c.read = bodyOf(answer), true
		return err
	}
	if r.intends(Run) && !c.typ.Repeatable() && (s.ranHere(r.Intent.Operation) || !slices.Contains(n.runtimePolicy, runAlways)) {
		return Faults{n.doubt(actionInDoubt, "check whether it took effect; then remove the action from the config, or rename it to run it again")}
	}
	c.Action, c.Fields = Run, s.propertyChanges(c, r)
	return nil
}

// rehearse builds an action's call and puts it to the guard, without sending it.
func (s *session) rehearse(ctx context.Context, action crud.Resource) error {
	_, err := crud.DryRun(ctx, true, func(ctx context.Context) error {
		_, err := s.crud.Call(ctx, action, crud.WriteOptions{})
		return err
	})
	return err
}

// ranHere reports whether an operation's name is that of this run, which may be resuming.
func (s *session) ranHere(operation string) bool {
	return s.journal != nil && s.journal.op.Name == operation
}

// isDue applies the action's runtimePolicy.
func (s *session) isDue(c *change) bool {
	policy, r := c.node.runtimePolicy, c.record
	if len(policy) == 0 {
		policy = []string{runOnChange}
	}
	switch {
	case !slices.ContainsFunc(policy, func(p string) bool { return p != runOnDelete }):
		return false
	case !r.exists() || r.intends(Run):
		return true
	case s.ranHere(r.Operation):
		return false
	case slices.Contains(policy, runAlways):
		return true
	default:
		return slices.Contains(policy, runOnChange) && (r.Type != c.Type || !sameBody(r.Applied, c.desired))
	}
}

func (s *session) applyAction(ctx context.Context, c *change) (*record, error) {
	r := c.draft()
	if c.Action != Run {
		if c.read {
			r.Exists, r.Applied, r.Response = true, c.desired, conceal(s.vault, c.response)
		}
		return r, nil
	}
	r.Applied, r.Intent = c.desired, s.journal.intend(Run, c.record, c.desired)
	if err := s.journal.begin(ctx, c, r); err != nil {
		return nil, err
	}
	err := s.call(ctx, c.resource, r)
	if errors.Is(err, errOutdated) {
		c.record = r
	}
	return r, err
}

// call sends an action whose intent is committed, and leaves the outcome in the record.
func (s *session) call(ctx context.Context, resource crud.Resource, r *record) error {
	pending, err := s.crud.Call(s.journal.calls, resource, crud.WriteOptions{RequestID: r.Intent.RequestID})
	if mayHaveHappened(err) {
		return outdated(err)
	}
	var answer *crud.Object
	if err == nil {
		answer, err = s.await(ctx, resource, r, pending)
	}
	if err == nil {
		s.confirmRun(r, answer)
	} else if refusedForGood(err, r.Intent) {
		r.Exists, r.Intent = false, nil
		err = errors.Join(err, s.journal.put(r))
	}
	return err
}

func (s *session) confirmRun(r *record, answer *crud.Object) {
	r.Operation, r.Exists, r.Intent, r.Updated = r.Intent.Operation, true, nil, time.Now().UTC()
	r.Response, r.Referenced = conceal(s.vault, bodyOf(answer)), nil
}

// runAtDeletion runs an action whose runtimePolicy has DELETE.
func (s *session) runAtDeletion(ctx context.Context, resource crud.Resource, old *record) error {
	if mentions(old.Properties, redacted) {
		return Fault{Code: CodeConditionNotMet, Message: neverSent, Hint: "update the deployment with the real value first"}
	}
	r := *old
	err := whileOutdated(ctx, func() error {
		if r.intends(Delete) && !resource.Type.Repeatable() {
			return Fault{Code: CodeOutcomeUnknown, Message: actionInDoubt,
				Hint: "check whether it took effect; --delete-policy=ABANDON forgets it"}
		}
		r.Intent = s.journal.intend(Delete, &r, r.Applied)
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := s.journal.put(&r); err != nil {
			return err
		}
		return s.call(ctx, resource, &r)
	})
	if isGone(err) {
		return nil // what it would undo is gone
	}
	return err
}

func bodyOf(object *crud.Object) map[string]any {
	if object == nil {
		return nil
	}
	return object.Body
}

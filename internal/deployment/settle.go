package deployment

import (
	"context"
	"errors"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// settle finishes the waits that an earlier run left in the journal, so that the plan starts from
// what is true. An intent that was never answered mostly stays: the plan's own read settles it.
func (s *session) settle(ctx context.Context) {
	if s.policy.Delete == AbandonResources && s.destroying {
		return
	}
	records := s.ledger.records
	open := slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return r.Intent == nil })
	forEach(open, func(r *record) {
		gone, err := s.settleRecord(ctx, r)
		switch {
		case err != nil:
			r.unsettled = err
		case gone:
			_ = s.journal.write(func(tx *store.Tx) error { return tx.DeleteRecord(r.ID) })
			r.ID = ""
		default:
			_ = s.journal.put(r) // a failed commit ends the run by itself
		}
	})
	if len(open) > 0 {
		s.ledger = newLedger(slices.DeleteFunc(records, func(r *record) bool { return r.ID == "" }))
	}
}

func (s *session) settleRecord(ctx context.Context, r *record) (gone bool, err error) {
	resource, err := s.recorded(ctx, r)
	if err != nil {
		return false, err
	}
	pending := r.Intent.Pending
	if pending == nil {
		if !r.intends(Create) || r.Identity.Known() || !resource.Type.Repeatable() {
			return false, nil
		}
		// Only the same request again can tell which name the server made.
		if pending, err = s.crud.Create(s.journal.calls, resource, crud.WriteOptions{RequestID: r.Intent.RequestID}); err != nil {
			if upstream.KindOf(err) == upstream.Invalid {
				return true, nil // so was the first, which therefore made nothing
			}
			return false, err
		}
	} else if s.isSuperseded(ctx, resource, r) {
		r.Intent.Pending = nil
		return false, nil
	}

	answer, err := s.await(ctx, resource, r, pending)
	failed, expired := errors.Is(err, crud.ErrFailed), isGone(err)
	switch {
	case err != nil && !failed && !expired:
		if !r.intends(Create) || !s.readsAs(ctx, resource, r, crud.Ready) {
			return false, err
		}
		r.Intent.Pending = nil // it is there, and what is left to do may need a better config
	case err == nil && r.intends(Delete):
		return true, nil
	case err == nil && r.intends(Create):
		s.confirmCreate(ctx, r, resource.Type.Field(), answer)
		r.Unconfirmed = nil
	case err == nil && r.intends(Run):
		s.confirmRun(r, answer)
	case failed && r.intends(Create) && !r.Identity.Known():
		return true, nil
	case failed && r.intends(Run):
		r.Exists, r.Intent = false, nil
	case failed && r.intends(Create):
		r.Intent.Pending, r.Intent.RequestID = nil, newRequestID()
	case failed, r.intends(Update):
		r.Intent = nil
	default:
		r.Intent.Pending = nil // the operation has expired, so it is as if never answered
	}
	return false, nil
}

// isSuperseded reports whether a new operation need not wait for an earlier one's rollout: people
// stop a rollout that hangs in order to send a better one, or to delete it.
func (s *session) isSuperseded(ctx context.Context, resource crud.Resource, r *record) bool {
	return !s.ranHere(r.Intent.Operation) && !r.intends(Delete) && s.readsAs(ctx, resource, r, crud.NotReady)
}

func (s *session) readsAs(ctx context.Context, resource crud.Resource, r *record, state crud.State) bool {
	if r.Kind != resourceKind || !r.Identity.Known() {
		return false
	}
	resource.Identity = r.Identity
	live, err := s.readAgain(ctx, resource, nil)
	return err == nil && live != nil && live.State == state
}

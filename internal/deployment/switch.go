package deployment

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/store"
)

// A switch, such as an enabled service, is on or off for everyone, so a deployment has a claim on
// it and does not own it. Turning one on or off may be repeated, so the claim is all the intent needed.

func (s *session) assessSwitch(ctx context.Context, c *change) (err error) {
	if c.resource.Identity.Known() {
		if c.live, err = s.read(ctx, c.resource, nil); err != nil && (c.record != nil || !unreadable(err)) {
			return err
		}
	}
	if c.live == nil || !c.record.exists() {
		c.Action, c.Fields = Create, s.propertyChanges(c, nil)
		if c.live != nil {
			c.Note = "it is on already"
		}
	}
	return nil
}

func (s *session) applySwitch(ctx context.Context, c *change) (*record, error) {
	r := c.draft()
	if c.Action != Create {
		return r, nil
	}
	r.Exists = false
	err := s.journal.save(c, r, InProgress, func(tx *store.Tx) error { return reserveClaim(tx, r.Key, r.ID) })
	if err != nil {
		return nil, err
	}
	if c.live, err = s.readAgain(ctx, c.resource, nil); err == nil && c.live == nil {
		if err = s.journal.write(func(tx *store.Tx) error { return markClaims(tx, r.Key, false) }); err == nil {
			c.live, err = s.flip(ctx, c.resource, true)
		}
	}
	r.Exists = true
	return r, err
}

func (s *session) releaseSwitch(ctx context.Context, resource crud.Resource, old *record) error {
	r := *old
	r.Exists = false // so that its claim is made afresh if the release fails and it is wanted again
	var last, wanted bool
	err := s.journal.write(func(tx *store.Tx) (err error) {
		if last, err = beginRelease(tx, r.Key, r.ID); err != nil {
			return err
		}
		return tx.PutRecord(r.row(s.deploymentID))
	})
	if err == nil && last {
		_, err = s.flip(ctx, resource, false)
	}
	if err != nil && !isGone(err) {
		return err
	}
	err = s.journal.write(func(tx *store.Tx) (err error) {
		wanted, err = endRelease(tx, r.Key, r.ID)
		return err
	})
	if err == nil && wanted {
		_, err = s.flip(ctx, resource, true)
	}
	return err
}

// flip turns a switch on or off. An API may refuse to do what is done already, by a call whose
// answer was lost or by someone else, so a read has the last word on a failure.
func (s *session) flip(ctx context.Context, resource crud.Resource, on bool) (state *crud.Object, err error) {
	verb := s.crud.Delete
	if on {
		verb = s.crud.Create
	}
	err = whileOutdated(ctx, func() error {
		pending, err := verb(ctx, resource, crud.WriteOptions{})
		if mayHaveHappened(err) {
			return outdated(err)
		} else if err == nil {
			state, err = s.crud.Await(ctx, resource, pending)
		}
		return err
	})
	if err != nil {
		if live, unread := s.readAgain(ctx, resource, nil); unread == nil && on == (live != nil) {
			return live, nil
		}
	}
	return state, err
}

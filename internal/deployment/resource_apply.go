package deployment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func (s *session) applyResource(ctx context.Context, c *change) (*record, error) {
	if c.supplanted { // our grants went with the first one's policy, so those that it has are someone else's
		if err := s.journal.write(func(tx *store.Tx) error { return disownClaims(tx, c.record) }); err != nil {
			return nil, err
		}
	}
	var r *record
	var err error
	switch {
	case c.Action == Replace:
		if err = s.deleteUpstream(ctx, c.resource, c.record); err == nil {
			gone := *c.record
			gone.Exists, gone.Intent = false, nil
			c.record = &gone
			c.grants.addAll()
			r, err = s.create(ctx, c)
		}
	case c.Action == Create:
		r, err = s.create(ctx, c)
	case len(c.merged.Changes) > 0 || c.live.State != crud.Ready:
		err = s.crud.RetryConflicts(ctx, func() (err error) {
			r, err = s.update(ctx, c)
			return err
		})
	default:
		r = s.observe(c, c.live)
	}
	if err != nil {
		return nil, err
	}
	return r, s.applyGrants(ctx, c, r)
}

func (s *session) create(ctx context.Context, c *change) (*record, error) {
	before := c.record
	r := c.draft()
	r.Exists, r.Applied, r.Observed, r.Unconfirmed, r.Referenced = false, c.desired, nil, c.setAfterCreate(), nil
	r.Echoes = c.secrets.digests(s.vault)
	r.Created, r.Updated, r.Intent = time.Now().UTC(), time.Now().UTC(), s.journal.intend(Create, before, c.desired)
	for i := range r.Grants {
		r.Grants[i].Confirmed = false
	}
	if !c.declared.Known() || r.Asked != "" {
		r.Identity, r.Key, r.Asked = c.declared, r.Asked, ""
		c.resource.Identity = c.declared
	}
	if err := s.journal.begin(ctx, c, r); err != nil {
		return nil, err
	}
	pending, err := s.crud.Create(s.journal.calls, c.resource, crud.WriteOptions{RequestID: r.Intent.RequestID})
	if err == nil {
		var made *crud.Object
		if made, err = s.await(ctx, c.resource, r, pending); err == nil {
			s.confirmCreate(ctx, r, c.schema(), made)
			r.Unconfirmed, r.Referenced, c.live = nil, s.referencedValues(c.node, made.Body), made
			c.resource.Identity, c.FullName = r.Identity, r.Identity.String()
			s.policies.forget(r.Identity.Key())
			return r, nil
		}
		if !errors.Is(err, crud.ErrFailed) {
			return nil, err // still under way, and recorded as such
		}
	}
	return nil, s.afterFailedCreate(ctx, c, r, err)
}

// setAfterCreate lists the fields that take a second call, which a resource may exist without.
func (c *change) setAfterCreate() []string {
	later := map[string]any{}
	for _, name := range c.typ.SetAfterCreate() {
		if value := c.desired[name]; value != nil {
			later[name] = value
		}
	}
	return pathTexts(changedPaths(merge.Diff(map[string]any{}, later)))
}

// afterFailedCreate leaves the record saying what is true, so that nothing is forgotten or made twice.
func (s *session) afterFailedCreate(ctx context.Context, c *change, r *record, cause error) error {
	before := c.record
	taken := upstream.KindOf(cause) == upstream.AlreadyExists
	switch {
	case mayHaveHappened(cause), taken && before.intends(Create):
		c.record = r
		return outdated(cause)
	case errors.Is(cause, crud.ErrFailed) && !taken && r.Identity.Known():
		c.resource.Identity = r.Identity
		left, err := s.readAgain(ctx, c.resource, r)
		if err != nil || left != nil {
			if r.Intent = nil; left != nil {
				s.confirmCreate(ctx, r, c.schema(), left)
			}
			return errors.Join(cause, s.journal.put(r))
		}
	}
	var err error
	if before.exists() || before.intends(Create) && before.Identity.Known() {
		err = s.journal.put(before)
	} else {
		c.record = nil
		err = s.journal.write(func(tx *store.Tx) error { return tx.DeleteRecord(r.ID) })
	}
	if taken && r.Identity.Known() && !c.unread && err == nil {
		return outdated(cause)
	}
	return errors.Join(cause, err)
}

func (s *session) confirmCreate(ctx context.Context, r *record, schema *provider.Field, made *crud.Object) {
	s.learnIdentity(ctx, r, made.Identity)
	r.Observed, _ = s.observeCreate(schema, r.Applied, made)
	r.Intent = nil
	r.note(made)
}

// update is one attempt: read, merge, and write under the API's precondition.
func (s *session) update(ctx context.Context, c *change) (*record, error) {
	live, err := s.readAgain(ctx, c.resource, c.record)
	if err != nil {
		return nil, err
	}
	if live == nil {
		return nil, outdated(fmt.Errorf("%s is gone", c.FullName))
	}
	s.compare(ctx, c, live)
	paths := changedPaths(c.merged.Changes)
	if fixed := c.typ.Unchangeable(paths); len(fixed) > 0 {
		return nil, outdated(fmt.Errorf("no method can update %s", fixed[0]))
	}
	if err := s.review.checkFields(s.vault, c); err != nil {
		return nil, err
	}
	named := slices.DeleteFunc(slices.Clone(c.merged.Paths), func(path document.Path) bool {
		changes := slices.ContainsFunc(paths, func(changed document.Path) bool { return changed[0] == path[0] })
		return !changes && !c.typ.Restates(path)
	})
	if len(paths) == 0 {
		if live.State == crud.Ready {
			return s.observe(c, live), nil
		}
		if live.State == crud.NotReady || !c.typ.Can(provider.Update) {
			return s.awaitReady(ctx, c)
		}
		// The rollout failed for a reason outside the config, such as an image not pushed yet.
		for _, key := range slices.Sorted(maps.Keys(c.desired)) {
			named = append(named, document.Path{}.Field(key))
		}
	}

	r := s.unconfirmed(c, c.merged.Changes)
	r.Intent = s.journal.intend(Update, nil, nil)
	if err := s.journal.begin(ctx, c, r); err != nil {
		return nil, err
	}
	pending, err := s.crud.Update(s.journal.calls, c.resource, live, c.write(named), crud.WriteOptions{RequestID: r.Intent.RequestID})
	if err != nil {
		return nil, s.afterRefusedUpdate(ctx, c, r, err)
	}
	after, err := s.await(ctx, c.resource, r, pending)
	if errors.Is(err, crud.ErrFailed) {
		r.Intent = nil
		s.confirmLanded(ctx, c, r)
		return nil, errors.Join(err, s.journal.put(r))
	} else if err != nil {
		return nil, err
	}
	r = s.observe(c, after)
	r.Updated = time.Now().UTC()
	return r, nil
}

// confirmLanded ends the doubt about a write whose rollout failed, if the resource holds it all the same.
// The next update then knows exactly which fields and elements are the config's.
func (s *session) confirmLanded(ctx context.Context, c *change, r *record) {
	now, err := s.readAgain(ctx, c.resource, r)
	if err != nil || now == nil || now.State != crud.Failed || sameBody(now.Body, c.live.Body) {
		return
	}
	if observed, ineffective := merge.Observe(c.input, c.merged, now.Body); len(ineffective) < len(c.merged.Changes) {
		r.Applied, r.Observed, r.Unconfirmed = c.merged.Applied, observed, nil
	}
}

// write is the merged body with its secrets. Of the paths it names those that can be updated:
// merge also carries fields that the server hides, and some of them only a create may set.
func (c *change) write(paths []document.Path) crud.Write {
	return crud.Write{
		Body: c.secrets.reveal(c.merged.Body),
		Paths: slices.DeleteFunc(slices.Clone(paths), func(path document.Path) bool {
			return len(c.typ.Unchangeable([]document.Path{path})) > 0
		}),
	}
}

// unconfirmed is the record while a write is in doubt: as it was, with the written fields
// counting as declared, and depending on both what it did and what it will.
func (s *session) unconfirmed(c *change, written []merge.Change) *record {
	r := c.draft()
	r.Applied, r.Observed = c.input.Applied, c.input.Observed
	r.Unconfirmed = pathTexts(slices.Concat(c.input.Unconfirmed, merge.Touched(written)))
	if len(written) > 0 {
		r.Unconfirmed = pathTexts(slices.Concat(parsePaths(r.Unconfirmed), c.inForce()))
	}
	r.Echoes = c.secrets.digests(s.vault)
	r.note(c.live)
	if c.record != nil {
		r.Echoes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Echoes, c.record.Echoes))))
		r.DependsOn = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.DependsOn, c.record.DependsOn))))
	}
	return r
}

// inForce returns the restated fields that are live as declared. The server may take one back in a write
// that then fails, and that is no drift.
func (c *change) inForce() []document.Path {
	return slices.DeleteFunc(c.typ.Restated(), func(path document.Path) bool {
		declared, isDeclared := valueAt(c.desired, path)
		live, _ := valueAt(c.live.Body, path)
		return !isDeclared || !sameJSON(declared, live)
	})
}

// afterRefusedUpdate keeps in doubt only the fields that did change: an update may take several calls.
func (s *session) afterRefusedUpdate(ctx context.Context, c *change, r *record, cause error) error {
	if mayHaveHappened(cause) {
		c.record = r
		return outdated(cause)
	}
	var written []merge.Change
	if upstream.KindOf(cause) != upstream.Conflict {
		now, err := s.readAgain(ctx, c.resource, r)
		if err != nil || now == nil {
			return cause
		}
		written = slices.DeleteFunc(slices.Clone(c.merged.Changes), func(changed merge.Change) bool {
			top := changed.Path[0].Key // each call takes whole top-level fields
			return sameJSON(c.live.Body[top], now.Body[top])
		})
	}
	if err := s.journal.put(s.unconfirmed(c, written)); err != nil {
		return err
	}
	return cause
}

// awaitReady waits for a rollout that an earlier run, or someone else, began.
func (s *session) awaitReady(ctx context.Context, c *change) (*record, error) {
	ready, err := s.crud.AwaitReady(ctx, c.resource)
	if err != nil {
		return nil, err
	}
	r := s.observe(c, c.live)
	c.live = ready
	r.note(ready)
	return r, nil
}

// observe is the record once the merged changes, if any, have become the given resource.
func (s *session) observe(c *change, after *crud.Object) *record {
	r := c.draft()
	observed, ineffective := merge.Observe(c.input, c.merged, after.Body)
	for _, path := range ineffective {
		c.warn(warnIneffective, "%s reads back as it was before: the API took the change, and either did not make it or chose that value itself", path)
	}
	r.Applied, r.Observed, r.Unconfirmed, r.Echoes = c.merged.Applied, observed, nil, c.secrets.digests(s.vault)
	r.note(after)
	c.live = after
	return r
}

package deployment

import (
	"context"
	"errors"
	"maps"

	"github.com/dm-gateway/gateway/internal/store"
)

// providerName is the name under which a type provider in a config is registered.
func (n *node) providerName() string {
	if name, ok := n.Properties["name"].(string); ok && name != "" {
		return name
	}
	return n.Name
}

func (s *session) assessProvider(ctx context.Context, c *change) error {
	n, name := c.node, c.node.providerName()
	c.key, c.FullName = "provider:"+s.target.Project+"/"+name, "projects/"+s.target.Project+"/global/typeProviders/"+name
	if err := s.match(ctx, c); err != nil {
		return err
	}
	c.desired = map[string]any{}
	maps.Copy(c.desired, c.properties)
	c.desired["name"], c.response = name, c.desired

	r := c.record
	if r == nil || r.Acquired {
		if err := s.requireUnowned(ctx, c); err != nil {
			return err
		}
	}
	registered, err := s.store.Provider(ctx, s.target.Project, name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		c.Action, c.acquired = Create, false
	case err != nil:
		return err
	case r == nil:
		c.Action, c.acquired = Acquire, s.policy.Create != AcquireOnly
	case !sameBody(r.Applied, c.desired), c.acquired != r.Acquired, !c.acquired && registered.RecordID != r.ID:
		c.Action = Update
	}
	if c.Action != "" {
		c.Fields = s.propertyChanges(c, r)
	}
	if c.unknown {
		return nil
	}
	if c.provider, err = s.compileProvider(ctx, s.vault, s.target.Project, encode(c.desired)); err != nil {
		if s.planning && n.followsAChange() && describedElsewhere(err) {
			c.unknown = true // a dependency may be about to serve its description
			return nil
		}
		return n.propertyFaults(err)
	}
	return nil
}

func (s *session) applyProvider(c *change) (*record, error) {
	r := c.draft()
	r.Exists, r.Applied, r.Response = true, c.desired, c.desired
	if c.Action == "" {
		return r, nil
	}
	row := store.Provider{Project: s.target.Project, Name: c.node.providerName(), Definition: c.provider.definition}
	if !c.acquired {
		row.RecordID = r.ID
	}
	return r, s.journal.save(c, r, InProgress, func(tx *store.Tx) error { return tx.PutProvider(&row) })
}

// detachProvider keeps a provider registered when the record that declared it is abandoned.
func (s *session) detachProvider(ctx context.Context, tx *store.Tx, old *record) error {
	name, _ := old.Applied["name"].(string)
	row, err := tx.Provider(context.WithoutCancel(ctx), s.target.Project, name)
	if errors.Is(err, store.ErrNotFound) || err == nil && row.RecordID != old.ID {
		return nil
	} else if err != nil {
		return err
	}
	row.RecordID = ""
	return tx.PutProvider(row)
}

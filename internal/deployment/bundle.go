package deployment

import (
	"context"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
)

// noteFound keeps the keys of a bundle's members that existed before it listed them. Like any
// resource that was only acquired, they are never deleted.
func (s *session) noteFound(ctx context.Context, c *change, live *crud.Object) {
	if len(c.members) == 0 {
		return
	}
	if s.policy.Create == AcquireOnly {
		c.found = nil
		return
	}
	// What a failed write may have added is ours; what it found was recorded before it went out.
	inDoubt := c.record != nil && len(c.record.Unconfirmed) > 0
	applied := s.memberKeys(ctx, c, c.resource.Applied)
	for _, key := range s.memberKeys(ctx, c, live.Body) {
		if !inDoubt && !slices.Contains(applied, key) && !slices.Contains(c.found, key) {
			c.found = append(c.found, key)
			c.warn(warnAcquired, "%s was not made by this deployment, so it will never be deleted", key)
		}
	}
	spareFound(&c.resource, c.found)
}

// memberKeys lists the members in a body of the bundle. One that cannot be read lists none.
func (s *session) memberKeys(ctx context.Context, c *change, body map[string]any) (keys []string) {
	bundle, list := c.resource, c.typ.Each()
	bundle.Properties = maps.Clone(bundle.Properties)
	if bundle.Properties[list] = body[list]; body[list] == nil {
		return nil
	}
	declared, _ := s.crud.Declare(ctx, bundle)
	for _, member := range declared.Members {
		keys = append(keys, member.Key())
	}
	return keys
}

func spareFound(bundle *crud.Resource, found []string) {
	spared := bundle.Spared
	bundle.Spared = func(member provider.Identity) bool { return slices.Contains(found, member.Key()) || spared(member) }
}

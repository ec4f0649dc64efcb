package uniform

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// JoinName returns a resource's path with the slashes in its name escaped, so that an id can be put in a URL as it
// is. It returns "" for any other path.
func JoinName(escapedPath string) string {
	const nameAt = 7 // in /v1/projects/P/providers/PROVIDER/COLLECTION/NAME
	parts := strings.SplitN(escapedPath, "/", nameAt+1)
	if len(parts) <= nameAt || parts[1] != "v1" || parts[2] != "projects" || parts[4] != "providers" || !strings.Contains(parts[nameAt], "/") {
		return ""
	}
	// A domain-scoped project has a colon, and only one in the last segment begins a verb.
	last := strings.LastIndex(parts[nameAt], "/") + 1
	parts[nameAt] = strings.NewReplacer("/", url.QueryEscape("/"), ":", url.QueryEscape(":")).Replace(parts[nameAt][:last]) + parts[nameAt][last:]
	return strings.Join(parts, "/")
}

// byFullID addresses a resource whose name is the id that an answer gave.
func byFullID(ctx context.Context, r crud.Resource) (crud.Resource, error) {
	id, parent, err := r.Type.Address().ParseFullID(r.Name)
	if err != nil || !id.Known() {
		return r, err // a name with slashes, which the type allows or refuses
	}
	if r.Parent != "" {
		if _, err := r.Locate(ctx); err == nil {
			return r, nil // an object's name may look like anything
		}
	}
	if r.Location != "" && id.Location != "" && r.Location != id.Location || !strings.Contains(parent+"/", r.Parent+"/") {
		return r, rest.Invalid("the id %s says where the resource is, and the location or parent says otherwise", r.Name)
	}
	r.Name = id.ID
	r.Parent = parent
	r.Location = cmp.Or(id.Location, r.Location)
	// Those three leave room for the check that a body names the same resource, but cannot say all that an id can.
	if located, err := r.Locate(ctx); err != nil || located.Key() != id.Key() && id.Location == r.Location {
		r.Identity = id
	}
	return r, nil
}

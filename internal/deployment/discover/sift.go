package discover

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// sift returns the finds that belong in the config, in its order, each with only the grants that do.
// The project comes last.
func sift(ctx context.Context, owners *owners, found findings, report *model.Discovery) (kept []*find, err error) {
	made := map[string]bool{}
	for _, f := range found.finds {
		for _, link := range f.made {
			made[fromProject(link)] = true
		}
	}
	slices.SortFunc(found.finds, func(a, b *find) int {
		return cmp.Or(a.collection.rank-b.collection.rank, cmp.Compare(a.Identity.Key(), b.Identity.Key()))
	})
	seen := map[string]bool{}
	for _, f := range found.finds {
		key := f.Identity.Key()
		if !f.collection.wanted || seen[key] {
			continue
		}
		isOwned, err := owners.has(ctx, f)
		switch {
		case err != nil:
			return nil, err
		case isOwned:
			report.Owned++
		case f.automatic || made[f.Identity.Name]:
			report.Automatic++
			continue // another version of its API may be the one that it belongs to
		case f.State != crud.Ready:
			// An apply would wait for it, or roll it out again.
			report.Unread = append(report.Unread, model.Unread{Type: f.collection.Name(), Place: f.Identity.String(), Message: "it is not ready"})
		default:
			kept = append(kept, f)
		}
		seen[key] = true
	}
	if found.project != nil {
		kept = append(kept, found.project)
	}
	for _, f := range kept {
		if f.bindings, err = owners.unclaimed(ctx, f); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// fromProject cuts off a link's host and version.
func fromProject(link string) string {
	if _, rest, found := strings.Cut(link, "/projects/"); found && !strings.HasPrefix(link, "projects/") {
		return "projects/" + rest
	}
	return link
}

// owners tells what deployments have.
type owners struct {
	store *store.Store
	// listed has the keys of the resources that the project's deployments declare as members of lists.
	listed func() (map[string]bool, error)
}

func (s *Service) owners(ctx context.Context, project string) *owners {
	return &owners{store: s.Store, listed: sync.OnceValues(func() (map[string]bool, error) { return s.listMembers(ctx, project) })}
}

func (o *owners) has(ctx context.Context, f *find) (bool, error) {
	owner, err := o.store.Owner(ctx, f.Identity.Key())
	if err != nil || owner != nil || f.collection.Traits().Each() == "" {
		return owner != nil, err
	}
	listed, err := o.listed()
	return listed[f.Identity.Key()], err
}

// unclaimed returns the grants that are neither Google's nor a deployment's.
func (o *owners) unclaimed(ctx context.Context, f *find) (free []iam.Binding, err error) {
	for _, b := range f.bindings {
		if f.collection.Traits().IsServersGrant(b.Role, b.Member) || strings.HasPrefix(b.Member, "deleted:") {
			continue
		}
		claims, err := o.store.Claims(ctx, state.GrantKey(f.Identity, b))
		if err != nil {
			return nil, err
		}
		if len(claims) == 0 {
			free = append(free, b)
		}
	}
	return free, nil
}

// listMembers reads the records, since the store knows only the key of a list as a whole.
func (s *Service) listMembers(ctx context.Context, project string) (map[string]bool, error) {
	members := map[string]bool{}
	for page := (store.Page{}); ; {
		deployments, next, err := s.Store.Deployments(ctx, project, page)
		if err != nil {
			return nil, err
		}
		for _, d := range deployments {
			records, err := state.Load(ctx, s.Store, d.ID)
			if err != nil {
				return nil, err
			}
			for _, r := range records {
				t, err := s.Catalog.Resolve(ctx, r.Type)
				if err != nil || t.Traits().Each() == "" {
					continue
				}
				declared, _ := crud.Resource{Type: t, Project: project, Deployment: d.Name, Name: r.Name, Properties: value.Plain(r.Properties)}.Declare(ctx)
				for _, member := range declared.Members {
					members[member.Key()] = true
				}
				for _, key := range r.UnownedMembers {
					delete(members, key)
				}
			}
		}
		if next == "" {
			return members, nil
		}
		page.Token = next
	}
}

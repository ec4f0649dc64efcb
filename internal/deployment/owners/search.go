package owners

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
)

const maxFound = 100

// Search finds what the projects' deployments own that has the text, in any case, in its name in the config, its
// full name or its URL. The text's last segment has to be part of the resource's key or of that first name.
func (f Finder) Search(ctx context.Context, projects []string, text string) (*model.OwnerSearch, error) {
	text = strings.ToLower(strings.TrimRight(strings.TrimSpace(text), "/"))
	if text == "" {
		return nil, model.Invalidf("give a part of a resource's name as the query")
	}
	candidates, err := f.candidates(ctx, projects, path.Base(text))
	if err != nil {
		return nil, err
	}
	found := &model.OwnerSearch{Owners: []model.FoundOwner{}}
	protections := map[string]func(*state.Record) string{} // by project; each remembers the types that it has opened
	for _, candidate := range candidates {
		row, err := f.Store.Record(ctx, candidate.RecordID)
		if errors.Is(err, store.ErrNotFound) {
			continue // it was deleted meanwhile
		}
		records, err := state.OpenRows([]store.Record{row}, err)
		if err != nil {
			return nil, err
		}
		r := records[0]
		if !anyHas(text, r.Name, withAPI(r), r.URL) {
			continue
		}
		if len(found.Owners) == maxFound {
			found.Truncated = true
			break
		}
		if protections[candidate.Project] == nil {
			protections[candidate.Project] = f.Views.Protection(ctx, candidate.Project)
		}
		found.Owners = append(found.Owners, model.FoundOwner{
			Owner: *ownerOf(candidate.Project, candidate.Deployment, r), Protection: protections[candidate.Project](r),
		})
	}
	return found, nil
}

// candidates goes by names and keys alone, so that few records need opening. Those that are called just so come first.
func (f Finder) candidates(ctx context.Context, projects []string, segment string) ([]store.Ownership, error) {
	var exact, partial []store.Ownership
	for _, project := range projects {
		owned, err := f.Store.Ownerships(ctx, project)
		if err != nil {
			return nil, err
		}
		for _, o := range owned {
			key, _ := url.PathUnescape(o.Owns) // the gateway escaped it
			switch {
			case strings.EqualFold(o.Name, segment) || strings.EqualFold(path.Base(key), segment):
				exact = append(exact, o)
			case anyHas(segment, o.Name, key):
				partial = append(partial, o)
			}
		}
	}
	return append(exact, partial...), nil
}

func anyHas(lowerCase string, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), lowerCase) })
}

// Package owners tells which deployment owns a resource.
package owners

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/store"
)

// Finder looks among the records of all deployments.
type Finder struct {
	Store *store.Store
	Views *view.Views
}

// Owner finds the owner of a resource, given its full name as plans show it, that name after //API.googleapis.com/,
// or its URL. An owner in a project that the actor may not see counts as none.
func (f Finder) Owner(ctx context.Context, actor model.Actor, name string) (*model.Owner, error) {
	if name == "" || strings.HasSuffix(name, "/") {
		return nil, model.Invalidf("give a resource's full name, such as projects/my-project/topics/events")
	}
	rows, err := f.Store.OwnersEndingIn(ctx, url.PathEscape(path.Base(name)))
	if err != nil {
		return nil, err
	}
	var owners []*model.Owner
	var spellings, similar []string
	for _, row := range rows {
		if !actor.Sees(row.Project) {
			continue
		}
		records, err := state.OpenRows([]store.Record{row.Record}, nil)
		if err != nil {
			return nil, err
		}
		r := records[0]
		if name == r.FullName() || name == withAPI(r) || name == r.URL {
			owners = append(owners, ownerOf(row.Project, row.Deployment, r))
			spellings = append(spellings, withAPI(r))
		} else if path.Base(r.FullName()) == path.Base(name) {
			similar = append(similar, r.FullName())
		}
	}
	switch {
	case len(owners) == 1:
		return owners[0], nil
	case len(owners) > 1:
		return nil, model.Invalidf("several APIs have a resource of that name; give one of %s", strings.Join(spellings, ", "))
	}
	var hint string
	if similar != nil { // the same id elsewhere is near enough
		hint = fmt.Sprintf("; did you mean %q?", cmp.Or(document.Nearest(name, similar), similar[0]))
	}
	return nil, model.Refuse(model.NotFound, "no deployment that you may see owns %s%s", name, hint)
}

func withAPI(r *state.Record) string {
	return "//" + r.Identity.API + ".googleapis.com/" + r.FullName()
}

func ownerOf(project, deployment string, r *state.Record) *model.Owner {
	return &model.Owner{Project: project, Deployment: deployment, Resource: r.Name, Type: r.Type, FullName: r.FullName()}
}

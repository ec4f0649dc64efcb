package read

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/readiness"
	"github.com/dm-gateway/gateway/internal/provider/tree"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Page is one page of a list.
type Page struct {
	Objects       []*crud.Object
	NextPageToken string
	// Unreachable names the locations that did not answer, whose resources the page lacks.
	Unreachable []string
}

// List reads one page of the collection under r's project, location and parent.
func (rd Reader) List(ctx context.Context, r crud.Resource, opts wire.ListOptions) (*Page, error) {
	r, err := locatedList(ctx, r)
	if err != nil {
		return nil, err
	}
	return rd.listPage(ctx, r, opts)
}

// EachPage visits the pages of a list until there are no more, or visit returns false.
func (rd Reader) EachPage(ctx context.Context, r crud.Resource, visit func(*Page) bool) error {
	r, err := locatedList(ctx, r)
	if err != nil {
		return err
	}
	return rd.followPages(ctx, r, 0, visit)
}

func locatedList(ctx context.Context, r crud.Resource) (_ crud.Resource, err error) {
	if _, err = r.Type.Binding().Method(binding.List); err == nil {
		r.Identity, err = r.Type.Locator().Locate(ctx, r.Subject(), address.ForList)
	}
	return r, err
}

var errCircle = errors.New("go round in a circle")

func (rd Reader) followPages(ctx context.Context, r crud.Resource, pageSize int, visit func(*Page) bool) error {
	seen := map[string]bool{}
	for token := ""; !seen[token]; {
		page, err := rd.listPage(ctx, r, wire.ListOptions{Token: token, Size: pageSize})
		if err != nil || !visit(page) || page.NextPageToken == "" {
			return err
		}
		seen[token] = true
		token = page.NextPageToken
	}
	return fmt.Errorf("the pages of the list of %s %w", r.Type.Name(), errCircle)
}

func (rd Reader) listPage(ctx context.Context, r crud.Resource, opts wire.ListOptions) (*Page, error) {
	request, err := r.Type.Requests().List(ctx, r.Subject(), opts)
	if err != nil {
		return nil, err
	}
	answer, err := rd.sender.Call(ctx, r, request)
	if err != nil {
		return nil, err
	}
	items, next := r.Type.Listing().Items(answer)
	page := &Page{NextPageToken: next}
	_ = tree.Decode(answer["unreachable"], &page.Unreachable) // anything but a list of names says nothing
	if answer["unreachables"] != nil {
		_ = tree.Decode(answer["unreachables"], &page.Unreachable) // as an aggregated list spells it
	}
	for _, item := range items {
		object, err := crud.NewObject(ctx, r.Type, r.Type.Recognizer().IdentityOfItem(r.Identity, item), item)
		if err != nil {
			return nil, err
		}
		if object.State != readiness.Gone {
			page.Objects = append(page.Objects, object)
		}
	}
	return page, nil
}

// findInList reads a resource of a collection that has no get. Only a whole list shows that it is gone.
func (rd Reader) findInList(ctx context.Context, r crud.Resource) (found *crud.Object, err error) {
	err = rd.readWholeList(ctx, r, 0, func(object *crud.Object) bool {
		if r.Type.Recognizer().IsSubject(r.Subject(), object.Body) {
			object.Identity = r.Identity
			found = object
		}
		return found == nil
	})
	if err == nil && found == nil {
		err = r.NotFound()
	}
	return found, err
}

// readWholeList visits each object until visit returns false. Short of that, a list with a part missing is an error.
func (rd Reader) readWholeList(ctx context.Context, r crud.Resource, pageSize int, visit func(*crud.Object) bool) error {
	var unreachable []string
	stopped := false
	err := rd.followPages(ctx, r, pageSize, func(page *Page) bool {
		unreachable = append(unreachable, page.Unreachable...)
		stopped = slices.ContainsFunc(page.Objects, func(object *crud.Object) bool { return !visit(object) })
		return !stopped
	})
	var cause string
	switch {
	case stopped, err != nil && !errors.Is(err, errCircle):
		return err
	case len(unreachable) > 0:
		cause = strings.Join(unreachable, ", ") + " did not answer"
	case err != nil:
		cause = "its pages " + errCircle.Error()
	default:
		return nil
	}
	return &upstream.Error{
		Kind: upstream.Unavailable, Status: http.StatusServiceUnavailable, Code: "UNAVAILABLE",
		Message: fmt.Sprintf("the list that would hold %s is incomplete: %s", r.Identity, cause),
	}
}

package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/value"
)

const (
	// callsPerAPI bounds the calls that one API has in flight. Package upstream slows them further at a rate limit.
	callsPerAPI = 32
	// maxPerList keeps a collection of data, rather than of infrastructure, from filling the memory.
	maxPerList = 10_000
)

// A find is a resource that a search has come upon.
type find struct {
	*crud.Object
	collection *collection
	parent     *find
	// automatic is set if its own body says that nobody asked for it. Made has the links of what it made itself.
	automatic bool
	made      []string
	bindings  []iam.Binding
}

// findings are what a search has read, and failed to.
type findings struct {
	finds []*find
	// project is the project itself, if its policy was read.
	project       *find
	projectNumber string

	unread       []model.Unread
	answered     int
	firstFailure error
}

type search struct {
	client  *verbs.Client
	catalog *provider.Catalog
	request Request

	turns     parallel.Memo[string, chan struct{}]
	locations parallel.Memo[*provider.Type, []string]

	mu       sync.Mutex
	found    findings
	progress model.DiscoveryProgress
}

func newSearch(client *verbs.Client, catalog *provider.Catalog, request Request) *search {
	return &search{client: client, catalog: catalog, request: request}
}

func (s *search) run(ctx context.Context, scope *scope) findings {
	parallel.Together(
		func() {
			s.listEach(ctx, slices.DeleteFunc(slices.Clone(scope.collections), func(c *collection) bool { return c.parent != nil }), nil)
		},
		func() { s.readProject(ctx, scope.projectGrants) },
	)
	return s.found
}

func (s *search) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *search) advance(lists, done int) {
	s.locked(func() {
		s.progress.Lists += lists
		s.progress.Done += done
		s.progress.Found = len(s.found.finds)
		if s.request.Progress != nil {
			s.request.Progress(s.progress)
		}
	})
}

// note counts an answer, or keeps a failure for the report.
func (s *search) note(t *provider.Type, place string, err error) {
	s.locked(func() {
		if err == nil {
			s.found.answered++
			return
		}
		if s.found.firstFailure == nil {
			s.found.firstFailure = err
		}
		s.found.unread = append(s.found.unread, model.Unread{Type: t.Name(), Place: place, Message: cloud.FaultOf(err).Message})
	})
}

// inTurn makes calls once their API has room for them.
func (s *search) inTurn(ctx context.Context, t *provider.Type, call func() error) error {
	turns, _ := s.turns.Get(t.Address().Shape().API, func() (chan struct{}, error) { return make(chan struct{}, callsPerAPI), nil })
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
		return call()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *search) readProject(ctx context.Context, grants *provider.Type) {
	s.found.projectNumber, _ = s.client.Projects.Number(ctx, s.request.Project) // without it, fewer links become references
	if grants == nil {
		return
	}
	r := crud.Resource{Type: grants, Project: s.request.Project, Properties: map[string]any{"resource": s.request.Project}}
	id, err := grants.Locator().Locate(ctx, address.Subject{Project: r.Project, Properties: r.Properties}, address.ForExisting)
	var policy *iam.Policy
	if err == nil {
		policy, err = s.client.Policies.Get(ctx, r)
	}
	s.note(grants, "", err)
	if err == nil {
		s.found.project = &find{Object: &crud.Object{Identity: id}, collection: &collection{Type: grants}, bindings: policy.Bindings()}
	}
}

// listEach lists collections in the project, or below a parent, and then all that lies below what they have.
func (s *search) listEach(ctx context.Context, collections []*collection, parent *find) {
	if len(collections) == 0 {
		return
	}
	s.advance(len(collections), 0)
	parallel.ForEach(collections, func(c *collection) {
		objects := s.listAll(ctx, c, parent)
		parallel.ForEach(objects, func(object *crud.Object) { s.visit(ctx, &find{Object: object, collection: c, parent: parent}) })
		s.advance(0, 1)
	})
}

func (s *search) listAll(ctx context.Context, c *collection, parent *find) []*crud.Object {
	r := crud.Resource{Type: c.Type, Project: s.request.Project, Properties: map[string]any{}}
	if filter := c.Survey().Filter(); filter != "" {
		r.Properties["filter"] = filter
	}
	place := ""
	switch {
	case parent != nil && c.Survey().ListedBy().Property != "":
		place = parent.Identity.Name
		r.Properties[c.Survey().ListedBy().Property] = place
	case parent != nil:
		place = parent.Identity.Name
		r.Parent = place
	case c.Address().Shape().Locations != "":
		r.Location = address.AllLocations
	}
	if r.Location != "" {
		return s.listEverywhere(ctx, r)
	}
	objects, err := s.list(ctx, r)
	if parent == nil || !cloud.IsGone(err) { // a parent may go meanwhile
		s.note(c.Type, place, err)
	}
	return objects
}

// list returns what it has read even with an error.
func (s *search) list(ctx context.Context, r crud.Resource) (objects []*crud.Object, err error) {
	var unreachable []string
	err = s.inTurn(ctx, r.Type, func() error {
		return s.client.Reader.EachPage(ctx, r, func(page *read.Page) bool {
			objects = append(objects, page.Objects...)
			unreachable = append(unreachable, page.Unreachable...)
			return budget.Take(ctx, memoryFor(page.Objects)) == nil && len(objects) <= maxPerList
		})
	})
	switch {
	case len(objects) > maxPerList:
		return objects[:maxPerList], fmt.Errorf("only the first %d are taken", maxPerList)
	case err == nil && len(unreachable) > 0:
		return objects, errors.New(strings.Join(slices.Compact(slices.Sorted(slices.Values(unreachable))), ", ") + " did not answer")
	}
	return objects, err
}

func memoryFor(objects []*crud.Object) budget.Bytes {
	values := 0
	for _, object := range objects {
		value.Each(object.Body, func(any) { values++ })
	}
	return budget.Found(len(objects), values)
}

// visit reads the rest of a listed resource, its policy and its children.
func (s *search) visit(ctx context.Context, f *find) {
	err := s.complete(ctx, f)
	if err != nil {
		if !cloud.IsGone(err) {
			s.note(f.collection.Type, f.Identity.String(), err)
		}
		return
	}
	s.locked(func() { s.found.finds = append(s.found.finds, f) })
	children := f.collection.children
	if f.automatic { // what lies in it is Google's too, unlike what only links to it
		children = slices.DeleteFunc(slices.Clone(children), func(c *collection) bool { return c.Survey().ListedBy().Type == "" })
	}
	parallel.Together(
		func() { s.readPolicy(ctx, f) },
		func() { s.listEach(ctx, children, f) },
	)
}

func (s *search) address(f *find) crud.Resource {
	return crud.Resource{Type: f.collection.Type, Project: s.request.Project, Identity: f.Identity}
}

func (s *search) complete(ctx context.Context, f *find) (err error) {
	t := f.collection.Type
	var parentBody map[string]any
	if f.parent != nil {
		parentBody = f.parent.Body
	}
	if property := t.Survey().ListedBy().Property; property != "" { // the list may spell the link with the project's number
		f.Body[property] = f.parent.Identity.Name
		if f.Identity, err = t.Locator().Locate(ctx, address.Subject{Project: s.request.Project, Properties: f.Body}, address.ForCreate); err != nil {
			return err
		}
	}
	if !f.Identity.Known() || f.Identity.Location == address.AllLocations {
		return errors.New("the list does not give its whole name")
	}
	if f.automatic, err = t.Survey().IsAutomatic(ctx, f.Identity, f.Body, parentBody); err != nil {
		return err
	}
	if !t.Listing().ListsWhole() && !f.automatic && f.collection.wanted {
		err = s.inTurn(ctx, t, func() error {
			whole, err := s.client.Reader.Get(ctx, s.address(f))
			if err == nil {
				f.Object = whole
			}
			return err
		})
	}
	if err == nil {
		f.made, err = t.Survey().Made(ctx, f.Identity, f.Body)
	}
	return err
}

func (s *search) readPolicy(ctx context.Context, f *find) {
	t := f.collection.Type
	if f.automatic || !f.collection.wanted || !t.Can(binding.IAM) {
		return
	}
	err := s.inTurn(ctx, t, func() error {
		policy, err := s.client.Policies.Get(ctx, s.address(f))
		if err == nil {
			f.bindings = policy.Bindings()
		}
		return err
	})
	if err != nil && !cloud.IsGone(err) {
		s.note(t, f.Identity.String(), fmt.Errorf("its grants: %w", err))
	}
}

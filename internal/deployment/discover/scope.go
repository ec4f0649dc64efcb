package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud/lookup"
	"github.com/dm-gateway/gateway/internal/crud/read"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/directory"
)

// A scope is the collections that a search lists.
type scope struct {
	collections []*collection
	// projectGrants is nil unless the project's own policy is wanted.
	projectGrants *provider.Type
}

type collection struct {
	*provider.Type
	// wanted is false for one that is listed only to find others, or to tell what has made them.
	wanted bool
	// rank decides among collections that have the same resource. The lowest wins.
	rank int
	// parent is nil for one that is listed in the project itself.
	parent   *collection
	children []*collection
}

func (s *Service) scopeOf(ctx context.Context, reader read.Reader, request Request) (*scope, error) {
	if len(request.Types) > 0 {
		return namedScope(ctx, s.Catalog, request.Types)
	}
	services, err := lookup.EnabledServices(ctx, s.Catalog, reader, request.Project)
	if err != nil {
		return nil, fmt.Errorf("the enabled APIs of project %s cannot be listed, so name the types to look for: %w", request.Project, err)
	}
	var whole scope
	for _, t := range Types(ctx, s.Catalog, services) {
		whole.want(ctx, s.Catalog, t)
	}
	whole.projectGrants, err = s.Catalog.Resolve(ctx, lookup.ProjectGrantType)
	return &whole, err
}

func namedScope(ctx context.Context, catalog *provider.Catalog, names []string) (*scope, error) {
	var named scope
	for _, name := range names {
		t, err := catalog.Resolve(ctx, name)
		switch {
		case err != nil:
			return nil, model.Invalidf("%v", err)
		case t.Name() == lookup.ProjectGrantType:
			named.projectGrants = t
			continue
		case !named.want(ctx, catalog, t):
			return nil, model.Invalidf("%s cannot be discovered: that takes a collection that can be created, and listed in a project or below one", name)
		}
		for _, other := range t.Provider().Types() {
			if other.Survey().MakesOthers() {
				named.add(ctx, catalog, other)
			}
		}
	}
	return &named, nil
}

// want reports false if there is no way to the type's resources.
func (s *scope) want(ctx context.Context, catalog *provider.Catalog, t *provider.Type) bool {
	c := s.add(ctx, catalog, t)
	if c != nil {
		c.wanted = true
	}
	return c != nil
}

// add also adds the collections that lead to the type's, and returns nil if there are none.
func (s *scope) add(ctx context.Context, catalog *provider.Catalog, t *provider.Type) *collection {
	if at := slices.IndexFunc(s.collections, func(c *collection) bool { return c.Type == t }); at >= 0 {
		return s.collections[at]
	}
	above, reachable := parentOf(ctx, catalog, t)
	if !reachable {
		return nil
	}
	c := &collection{Type: t, rank: len(s.collections)}
	if above != nil {
		if c.parent = s.add(ctx, catalog, above); c.parent == nil {
			return nil
		}
		c.parent.children = append(c.parent.children, c)
	}
	s.collections = append(s.collections, c)
	return c
}

// parentOf returns the type whose resources the lists of this one start from, or nil for the project.
func parentOf(ctx context.Context, catalog *provider.Catalog, t *provider.Type) (parent *provider.Type, reachable bool) {
	if !t.Survey().Listable() {
		return nil, false
	}
	if by := t.Survey().ListedBy(); by.Type != "" {
		parent, err := catalog.Resolve(ctx, by.Type)
		return parent, err == nil && parent.Survey().ListedBy().Type == ""
	}
	shape, isChild := t.Address().Shape().Parent()
	if !isChild {
		return nil, true
	}
	for _, other := range byPreference(t.Provider().Types()) {
		if other.Address().Shape() == shape && other.Survey().Listable() {
			return other, true
		}
	}
	return nil, false
}

// Types returns the types that a search of some services lists: each collection once, through the newest version
// of its API that has it. Previews count only for an API whose stable versions have nothing.
func Types(ctx context.Context, catalog *provider.Catalog, services []string) []*provider.Type {
	byService := make([][]*provider.Type, len(services))
	make(parallel.Graph, len(services)).Walk(func(i int) bool {
		stable, previews := directory.Serving(services[i])
		if byService[i] = typesOf(ctx, catalog, stable); len(byService[i]) == 0 {
			byService[i] = typesOf(ctx, catalog, previews)
		}
		return true
	})
	return slices.Concat(byService...)
}

func typesOf(ctx context.Context, catalog *provider.Catalog, providers []string) (types []*provider.Type) {
	taken := map[address.Shape]bool{}
	for _, name := range providers {
		p, err := catalog.Builtin(ctx, name)
		if err != nil {
			continue // only an operator's file can spoil a built-in provider, and any use of it says how
		}
		for _, t := range byPreference(p.Types()) {
			shape := t.Address().Shape()
			parent, isChild := shape.Parent()
			reachable := !isChild || taken[parent] || t.Survey().ListedBy().Type != ""
			isTaken := (taken[shape] || taken[shape.Widened()]) && !t.Survey().HasOwnResources()
			if t.Survey().Discoverable() && reachable && !isTaken {
				taken[shape] = true
				types = append(types, t)
			}
		}
	}
	return types
}

// byPreference puts parents before their children and, of the path families of one collection, the usual one first.
func byPreference(types []*provider.Type) []*provider.Type {
	oddity := func(t *provider.Type) (count int) {
		if shape := t.Address().Shape(); shape != shape.Widened() {
			count++
		}
		if !strings.HasPrefix(t.Collection(), "projects.") {
			count++
		}
		return count
	}
	depth := func(t *provider.Type) int { return strings.Count(t.Address().Shape().Path, "/") }
	return slices.SortedFunc(slices.Values(types), func(a, b *provider.Type) int {
		return cmp.Or(depth(a)-depth(b), oddity(a)-oddity(b), cmp.Compare(a.Collection(), b.Collection()))
	})
}

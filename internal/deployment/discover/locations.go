package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/directory"
	"github.com/dm-gateway/gateway/internal/provider/fault"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const global = "global"

var errNoLocations = errors.New("its API lists neither all locations at once nor which it has, so only global was read")

// listEverywhere lists all locations at once where the API can, and otherwise one by one.
func (s *search) listEverywhere(ctx context.Context, r crud.Resource) []*crud.Object {
	if r.Type.Survey().LocationsFrom() == "" {
		objects, err := s.list(ctx, r)
		if !mayRefuseLocation(err) {
			s.note(r.Type, "", err)
			return objects
		}
	}
	locations, unlisted := s.locationsOf(ctx, r.Type)
	// Few APIs list "global", which many take.
	isGuess := !slices.Contains(locations, global)
	if isGuess {
		locations = append(slices.Clip(locations), global)
	}
	failures := make([]error, len(locations))
	lists := make([][]*crud.Object, len(locations))
	make(parallel.Graph, len(locations)).Walk(func(i int) bool {
		there := r
		there.Location = locations[i]
		lists[i], failures[i] = s.list(ctx, there)
		return true
	})
	if !slices.Contains(failures, nil) {
		if unlisted == nil || errors.Is(unlisted, errNoLocations) {
			unlisted = failures[0]
		}
		s.note(r.Type, "", unlisted)
		return slices.Concat(lists...)
	}
	s.note(r.Type, "", unlisted)
	for i, failure := range failures {
		wrongGuess := isGuess && locations[i] == global && mayRefuseLocation(failure)
		if !isNotOffered(failure) && !wrongGuess {
			s.note(r.Type, locations[i], failure)
		}
	}
	return slices.Concat(lists...)
}

// mayRefuseLocation reports whether an error is one that some API gives for a location that it does not have.
func mayRefuseLocation(err error) bool {
	return isNotOffered(err) || upstream.KindOf(err) == upstream.Denied
}

func isNotOffered(err error) bool {
	_, unsent := errors.AsType[*fault.InputError](err)
	return unsent || slices.Contains([]upstream.Kind{upstream.Invalid, upstream.NotFound}, upstream.KindOf(err))
}

func (s *search) locationsOf(ctx context.Context, t *provider.Type) ([]string, error) {
	if t.Survey().LocationsFrom() == global {
		return []string{global}, nil
	}
	source, err := s.locationsType(ctx, t)
	if err != nil {
		return nil, err
	}
	return s.locations.Get(source, func() (locations []string, err error) {
		objects, err := s.list(ctx, crud.Resource{Type: source, Project: s.request.Project, Location: address.AllLocations})
		for _, object := range objects {
			locations = append(locations, object.Identity.ID)
		}
		if err != nil {
			err = fmt.Errorf("its locations: %w", err)
		}
		return locations, err
	})
}

// locationsType finds the collection of a type's locations, which may be in another version of its API.
func (s *search) locationsType(ctx context.Context, t *provider.Type) (*provider.Type, error) {
	if name := t.Survey().LocationsFrom(); name != "" {
		return s.catalog.Resolve(ctx, name)
	}
	kind := t.Address().Shape().Locations
	source := t.Provider().Locations(kind)
	stable, _ := directory.Serving(t.Survey().Service())
	for _, name := range stable {
		if p, err := s.catalog.Builtin(ctx, name); err == nil {
			source = cmp.Or(source, p.Locations(kind))
		}
	}
	if source == nil {
		return nil, errNoLocations
	}
	return source, nil
}

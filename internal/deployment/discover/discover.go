// Package discover writes a config for what exists in a project and no deployment owns. It only reads.
package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
)

// Service searches projects.
type Service struct {
	Store   *store.Store
	Pool    *verbs.Pool
	Catalog *provider.Catalog
	// SentSecrets gives the test for the sensitive values that deployments have sent to a project.
	SentSecrets func(ctx context.Context, project string) (isSecret func(leaf any) bool, err error)
	// Budget may be nil.
	Budget *budget.Budget
}

// Request says what to search.
type Request struct {
	Project string
	Actor   model.Actor
	// Types, if any are given, are the only ones to be in the config.
	Types []string
	// Progress, if set, is told of each list that ends, by one goroutine at a time.
	Progress func(model.DiscoveryProgress)
}

// maxTypes is above the number that can be listed.
const maxTypes = 2000

// Discover returns what it has found even if some lists fail, or the context ends.
func (s *Service) Discover(ctx context.Context, request Request) (report *model.Discovery, err error) {
	if len(request.Types) > maxTypes {
		return nil, model.Invalidf("name at most %d types", maxTypes)
	}
	err = s.Budget.Run(ctx, budget.Claim{Caller: request.Actor.Name}, func(ctx context.Context) (err error) {
		report, err = s.discover(ctx, request)
		return err
	})
	return report, err
}

func (s *Service) discover(ctx context.Context, request Request) (*model.Discovery, error) {
	if err := budget.Take(ctx, budget.Search); err != nil {
		return nil, err
	}
	client := s.Pool.For(request.Actor)
	scope, err := s.scopeOf(ctx, client.Reader, request)
	if err != nil {
		return nil, err
	}
	found := newSearch(client, s.Catalog, request).run(ctx, scope)
	if err := budget.Settle(ctx, budget.InUse); err != nil {
		return nil, err
	}
	if found.answered == 0 && found.firstFailure != nil {
		return nil, fmt.Errorf("nothing in project %s could be read: %w", request.Project, found.firstFailure)
	}

	ctx = context.WithoutCancel(ctx) // what is left calls no API
	report := &model.Discovery{Types: len(scope.collections), Unread: found.unread}
	kept, err := sift(ctx, s.owners(ctx, request.Project), found, report)
	if err != nil {
		return nil, err
	}
	isSecret, err := s.SentSecrets(ctx, request.Project)
	if err != nil {
		return nil, err
	}
	entries := declare(ctx, request.Project, kept, isSecret, report)
	link(entries, request.Project, found.projectNumber)
	slices.SortFunc(report.Unread, func(a, b model.Unread) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Place, b.Place), cmp.Compare(a.Message, b.Message))
	})
	return report, write(entries, request.Project, report)
}

package crud

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Scope is what a signed call is about to touch.
type Scope struct {
	// Project is an id. It is empty for folders, organisations, new projects, billing accounts and the unknown.
	Project string
	// Name is the URL's path below the API's version.
	Name string
}

type guardKey struct{}

// WithGuard returns a context under which guard is asked before every call that carries Google's token.
func WithGuard(ctx context.Context, guard func(Scope) error) context.Context {
	return context.WithValue(ctx, guardKey{}, guard)
}

type readsOnlyKey struct{}

// ReadsOnly returns a context under which no write is sent through a project's own provider, signed or not.
// Whoever registered one chose the methods behind its reads.
func ReadsOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, readsOnlyKey{}, true)
}

// detached returns a context for work that is done on behalf of several callers.
func detached(ctx context.Context) context.Context {
	return context.WithValue(WithGuard(context.WithoutCancel(ctx), nil), dryRunKey{}, nil)
}

// admit asks the context's guard, if it has one, about the URL that was really built.
func (c *Client) admit(ctx context.Context, t *provider.Type, request *provider.Request) error {
	if !t.Provider().Builtin() && ctx.Value(readsOnlyKey{}) != nil && request.Writes() {
		return &upstream.Error{
			Kind: upstream.Refused, Status: http.StatusForbidden, Code: "PERMISSION_DENIED",
			Message: fmt.Sprintf("%s would write on a GET request, since it reads with %s", t.Name(), request.MethodID),
		}
	}
	guard, _ := ctx.Value(guardKey{}).(func(Scope) error)
	if guard == nil || !request.Sign {
		return nil
	}
	reach := c.catalog.ReachOf(request.URL)
	project, err := c.projectOf(ctx, reach)
	if err != nil {
		return err
	}
	return guard(Scope{Project: project, Name: reach.Name})
}

func (c *Client) projectOf(ctx context.Context, reach provider.Reach) (string, error) {
	project := reach.Project
	if reach.OwnerURL != "" {
		response, err := c.upstream.Do(ctx, upstream.Request{Method: http.MethodGet, URL: reach.OwnerURL, Sign: true})
		if err != nil {
			return "", err
		}
		var owner map[string]any
		if err := document.DecodeJSON(response.Body, &owner); err != nil {
			return "", fmt.Errorf("the owner of %s: %w", reach.Name, err)
		}
		project, _ = owner[reach.OwnerField].(string)
	}
	if !provider.IsNumber(project) {
		return project, nil
	}
	found, err := c.lookUpProject(ctx, project)
	if isNotFound(err) {
		return "", nil // which says nothing about whether the resource is gone
	}
	return found.id, err
}

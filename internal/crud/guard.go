package crud

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Scope is what a signed call is about to touch.
type Scope struct {
	// Project is an id. It is empty for folders, organisations, new projects, billing accounts and the unknown.
	Project string
	// Name is the URL's path below the API's version.
	Name  string
	Write bool
}

type guardKey struct{}

// WithGuard returns a context under which guard is asked before every call that carries Google's token.
func WithGuard(ctx context.Context, guard func(Scope) error) context.Context {
	return context.WithValue(ctx, guardKey{}, guard)
}

// detached returns a context for work that is done on behalf of several callers.
func detached(ctx context.Context) context.Context {
	return context.WithValue(WithGuard(context.WithoutCancel(ctx), nil), dryRunKey{}, nil)
}

// admit asks the context's guard, if it has one, about the URL that was really built.
func (c *Client) admit(ctx context.Context, request *provider.Request) error {
	guard, _ := ctx.Value(guardKey{}).(func(Scope) error)
	if guard == nil || !request.Sign {
		return nil
	}
	reach := c.catalog.ReachOf(request.URL)
	project, err := c.projectOf(ctx, reach)
	if err != nil {
		return err
	}
	return guard(Scope{Project: project, Name: reach.Name, Write: request.Writes()})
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
	if project == "" || !isNumber(project) {
		return project, nil
	}
	found, err := c.lookUpProject(ctx, project)
	if isNotFound(err) {
		return "", nil // which says nothing about whether the resource is gone
	}
	return found.id, err
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

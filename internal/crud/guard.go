package crud

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/scope"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Reach is where a caller may use Google's token.
type Reach interface {
	// Unlimited reports whether there is no need to ask Admit.
	Unlimited() bool
	// Admit is asked before every signed call. The name is the URL's path below the API's version. The project is an
	// id, and is empty for folders, organisations, new projects, billing accounts and the unknown.
	Admit(project, name string) error
	// AdmitWrite is asked too, before a signed call that writes.
	AdmitWrite(project, name string) error
	// OffLimits lists the projects whose accounts and resources a body may not use.
	OffLimits() []string
	// Account is the service account to make calls as. It is empty for the gateway's own.
	Account() string
}

// Everywhere is the reach of the gateway's own work.
type Everywhere struct{}

// Unlimited implements Reach.
func (Everywhere) Unlimited() bool { return true }

// Admit implements Reach.
func (Everywhere) Admit(string, string) error { return nil }

// AdmitWrite implements Reach.
func (Everywhere) AdmitWrite(string, string) error { return nil }

// OffLimits implements Reach.
func (Everywhere) OffLimits() []string { return nil }

// Account implements Reach.
func (Everywhere) Account() string { return "" }

// ReadsOnly returns a client that sends no write through a project's own provider, signed or not.
// Whoever registered one chose the methods behind its reads.
func (c *Client) ReadsOnly() *Client {
	limited := *c
	limited.readsOnly = true
	return &limited
}

// unguarded returns the client for calls that follow from one which has been admitted.
func (c *Client) unguarded() *Client {
	free := *c
	free.reach = Everywhere{}
	return &free
}

// detached returns the client and context for work that serves several callers, who have each been admitted.
func (c *Client) detached(ctx context.Context) (*Client, context.Context) {
	return c.unguarded(), context.WithValue(context.WithoutCancel(ctx), dryRunKey{}, nil)
}

// admit holds the request that was really built to the caller's reach.
func (c *Client) admit(ctx context.Context, r Resource, request *wire.Request) error {
	if !c.reach.Unlimited() && request.Sign {
		if err := c.admitReach(ctx, scope.ReachOf(request.URL), mayWrite(r.Type, request)); err != nil {
			return err
		}
		if err := c.admitContent(ctx, r, request); err != nil {
			return err
		}
	}
	if t := r.Type; c.readsOnly && !t.Provider().Builtin() && mayWrite(t, request) {
		return &upstream.Error{
			Kind: upstream.Refused, Status: http.StatusForbidden, Code: "PERMISSION_DENIED",
			Message: fmt.Sprintf("%s would write where only reads are allowed, since it reads with %s", t.Name(), request.MethodID),
		}
	}
	return nil
}

// mayWrite does not go by a method's name where a project has written its own description of one of Google's APIs.
func mayWrite(t *provider.Type, request *wire.Request) bool {
	return request.Writes() || request.Method != http.MethodGet && !t.Provider().Builtin() && t.Family().API == ""
}

func (c *Client) admitReach(ctx context.Context, reach scope.Reach, writes bool) error {
	project, err := c.projectOf(ctx, reach)
	if err != nil {
		return err
	}
	if err := c.reach.Admit(project, reach.Name); err != nil || !writes {
		return err
	}
	return c.reach.AdmitWrite(project, reach.Name)
}

func (c *Client) projectOf(ctx context.Context, reach scope.Reach) (string, error) {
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
	if !address.IsNumber(project) {
		return project, nil
	}
	found, err := c.lookUpProject(ctx, project)
	if isNotFound(err) {
		return "", nil // which says nothing about whether the resource is gone
	}
	return found.id, err
}

// Package rest is what the gateway's HTTP APIs share: routes, requests and Google's error envelope.
package rest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
)

// MaxBody bounds a request's body. Deployment Manager took 1 MB of config and imports.
const MaxBody = 16 << 20

// Route is one method on one path.
type Route struct {
	Method, Pattern string
	// Role is needed in the path's {project}, or in every project if the path has none.
	// With access.None it is enough to be signed in.
	Role access.Role
	// Costly marks a request that reads a whole deployment's resources while the caller waits.
	Costly bool
	// BoundsBody marks a handler that has a limit of its own in place of MaxBody.
	BoundsBody bool
	// Handle returns a Reply, a Stream, or any other value to be sent as JSON. If it outgrows its memory it is run again,
	// as package budget describes.
	Handle func(*Call) (any, error)
}

// Reply is an answer that needs more than a 200 and encoding/json.
type Reply struct {
	// Status is 200 unless set.
	Status int
	// JSON is sent as it is, piece after piece.
	JSON [][]byte
}

// Call is a request whose caller holds the route's role.
type Call struct {
	*http.Request
	// Ctx ends at the request's time limit.
	Ctx context.Context
	// ReplyHeader is sent with the answer.
	ReplyHeader http.Header
	Access      *access.Checker
	Caller      *access.Caller
	Project     string
	// Patience bounds waits.
	Patience Patience
	// Audit is for the handler to fill in.
	Audit Audit

	query url.Values
	// body is kept for a handler that is run again.
	body []byte
}

// Audit is what the audit log says of a write besides its caller, path and outcome.
type Audit struct {
	// Target is the name that the body gave. Operation is the one that was started.
	Target, Operation string
	// ReadOnly marks a request that turned out to be no write, such as a dry run.
	ReadOnly bool
	// Exempt marks an admin's request in a project that takes approvals.
	Exempt bool
}

// Patience says how long a request may wait for work that goes on without it.
type Patience struct {
	Until time.Time
	// Stopping ends when the server begins to shut down.
	Stopping context.Context
}

// Within returns a context that ends after d, at the limit, or at shutdown.
func (p Patience) Within(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, min(d, time.Until(p.Until)))
	forget := context.AfterFunc(p.Stopping, cancel)
	return ctx, func() { forget(); cancel() }
}

// Param returns a path parameter, unescaped.
func (c *Call) Param(name string) string {
	value := c.PathValue(name)
	// chi routes on the escaped path only where that differs from the usual escaping.
	if c.URL.RawPath != "" {
		if plain, err := url.PathUnescape(value); err == nil {
			return plain
		}
	}
	return value
}

// ParseQuery reads the query. It refuses what net/http would drop in silence.
func (c *Call) ParseQuery() (err error) {
	if c.URL.RawQuery == "" {
		return nil
	}
	if c.query, err = url.ParseQuery(c.URL.RawQuery); err != nil {
		return Invalid("the query cannot be read: %v", err)
	}
	return nil
}

// Query returns a query parameter.
func (c *Call) Query(name string) string { return c.query.Get(name) }

// HasQuery reports whether a query parameter is given, be it empty.
func (c *Call) HasQuery(name string) bool { return c.query.Has(name) }

// Accept refuses any other query parameter, so that a misspelt dryRun cannot become a write.
func (c *Call) Accept(names ...string) error {
	for name, values := range c.query {
		if !slices.Contains(names, name) {
			return Invalid("unknown query parameter %q%s", name, document.Suggest(name, names))
		}
		if len(values) > 1 {
			return Invalid("the query parameter %s is given %d times", name, len(values))
		}
	}
	return nil
}

// Flag reads a boolean query parameter in any case, as gcloud sends True. One with no value is true.
func (c *Call) Flag(name string, absent bool) (bool, error) {
	if !c.query.Has(name) {
		return absent, nil
	}
	switch text := c.Query(name); strings.ToLower(text) {
	case "", "true", "1":
		return true, nil
	case "false", "0":
		return false, nil
	default:
		return false, Invalid("%s must be true or false, not %q", name, text)
	}
}

// ReadBody returns the body, or the start of it that is one byte past a limit. A body that the memory budget could
// never admit is refused.
func (c *Call) ReadBody(limit int64) ([]byte, error) {
	if c.body != nil {
		return c.body, nil
	}
	longest, length := budget.LongestBody(budget.Largest(c.Ctx)), min(c.ContentLength, limit)
	if length > longest {
		return nil, budget.Take(c.Ctx, budget.Body(int(length), 0))
	}
	data, err := io.ReadAll(io.LimitReader(c.Body, min(limit, longest)+1))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, TooLarge()
	} else if err != nil {
		return nil, Invalid("the request's body cannot be read: %v", err)
	}
	if int64(len(data)) > longest {
		return nil, budget.Take(c.Ctx, budget.Body(len(data), 0))
	}
	c.body = data
	return data, nil
}

// ReadJSON returns the body, which is one JSON value. An empty body counts as {}.
func (c *Call) ReadJSON() ([]byte, error) {
	data, err := c.ReadBody(MaxBody)
	if err != nil {
		return nil, err
	}
	if err := budget.Take(c.Ctx, budget.Body(len(data), document.CountTokens(data))); err != nil {
		return nil, err
	}
	text, problems := document.DecodeText("body", data)
	if problems != nil {
		return nil, problems
	}
	if strings.TrimSpace(text) == "" {
		return []byte("{}"), nil
	}
	data = []byte(text)
	if err := document.DecodeJSON(data, new(skipped)); err != nil {
		return nil, Invalid("the request's body is not JSON: %v", err)
	}
	return data, nil
}

// skipped checks a value's syntax without building it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// Decode reads the body into a struct, and refuses fields that the struct lacks.
func (c *Call) Decode(into any) error {
	data, err := c.ReadJSON()
	if err != nil {
		return err
	}
	return document.Unmarshal("body", data, into)
}

// NoBody refuses a body with any field, so that a delete never passes over a choice that was put there.
func (c *Call) NoBody() error { return c.Decode(&struct{}{}) }

// Fingerprinted is a body that holds nothing else.
type Fingerprinted struct {
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Fingerprint reads such a body.
func (c *Call) Fingerprint() (string, error) {
	var body Fingerprinted
	err := c.Decode(&body)
	return body.Fingerprint, err
}

// Actor is the caller, with the projects that calls made for them may reach.
func (c *Call) Actor() (model.Actor, error) {
	everywhere, projects, err := c.Caller.Reach(c.Ctx, c.Project)
	if err != nil {
		return model.Actor{}, err
	}
	actor := model.Actor{
		Name: c.Caller.Name, Everywhere: everywhere, Projects: projects,
		ActAs: c.Access.Account(c.Project), Accounts: c.Access.Accounts(c.Project), Approvals: c.Access.Approvals(c.Project),
	}
	if !actor.Reaches(c.Project) {
		// A viewer or planner is here to read, and the server has let no write through.
		actor.Untrusted = true
		actor.Projects = append(actor.Projects, c.Project)
	}
	c.Audit.Exempt = everywhere && actor.Approvals > 0
	for _, project := range c.Access.Projects() {
		if !actor.Reaches(project) {
			actor.Foreign = append(actor.Foreign, project)
		} else if !everywhere && project != c.Project && c.Access.Approvals(project) > 0 {
			actor.Guarded = append(actor.Guarded, project)
		}
	}
	return actor, nil
}

// IsEditor reports whether the caller may see the project's sensitive values.
func (c *Call) IsEditor() (bool, error) {
	role, err := c.Caller.Role(c.Ctx, c.Project)
	return role >= access.Editor, err
}

// Submit asks for a change to the named deployment or provider, and notes it for the audit log.
func (c *Call) Submit(name string, change func(model.Target) (*model.Operation, error)) (*model.Operation, error) {
	c.Audit.Target = name
	target, err := c.Target(name)
	if err != nil {
		return nil, err
	}
	op, err := change(target)
	if err == nil {
		c.Audit.Operation = op.Name
	}
	return op, err
}

// Target names a deployment or provider of the project, on the caller's behalf.
func (c *Call) Target(name string) (model.Target, error) {
	actor, err := c.Actor()
	if err == nil && !actor.Everywhere {
		actor.Viewable, err = c.Caller.ProjectsWith(c.Ctx, access.Viewer)
	}
	return model.Target{Project: c.Project, Name: name, Actor: actor}, err
}

// Origin is the scheme and host that the caller used.
func (c *Call) Origin() string {
	if c.TLS != nil || c.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + c.Host
	}
	return "http://" + c.Host
}

package api

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/discovery"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const maxRequestBytes = 32 << 20

// Timing says how long changes take to show.
type Timing struct {
	Rollout      time.Duration // of an operation
	AccountDelay time.Duration // until a new service account can be used
	GrantDelay   time.Duration // until a new grant can be used; at zero, no grant is checked
	Flapping     bool          // some new things are seen, and then missed again
}

// Call is one request on its way through the sandbox.
type Call struct {
	Timing *Timing
	Store  store.Section // of the API that was called

	Request    *http.Request
	Host       string
	URLPath    string
	Query      url.Values
	RawBody    []byte
	Unreadable error

	API    *API
	Route  *Route
	Region string  // from a regional host
	Path   string  // the resource or collection, without version or verb, and with the project's id
	Body   obj.Map // checked against the method's schema; nulls and zeros are still in it

	Now       time.Time
	WaitUntil time.Time // when a wait gives up
}

// NewCall reads a request for /HOST/PATH. The call has no route until an API binds it.
func NewCall(w http.ResponseWriter, r *http.Request, timing *Timing) *Call {
	host, path, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	c := &Call{Timing: timing, Request: r, Host: host, URLPath: path}
	if r.URL.RawQuery != "" {
		c.Query = r.URL.Query()
	}
	if r.Body != nil && r.Body != http.NoBody {
		var err error
		if c.RawBody, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes)); err != nil {
			c.Unreadable = apierr.Invalid("The request body cannot be read: %v.", err)
		}
	}
	return c
}

// MethodID returns the id of the method that was called, or "" if none matched.
func (c *Call) MethodID() string {
	if c.Route == nil {
		return ""
	}
	return c.Route.Id
}

// Authorized reports whether the call carries a bearer token.
func (c *Call) Authorized() bool {
	token, ok := strings.CutPrefix(c.Request.Header.Get("Authorization"), "Bearer ")
	return ok && token != ""
}

// Parameter returns a query parameter, or else the request body's field of that name.
func (c *Call) Parameter(name string) string {
	return cmp.Or(c.Query.Get(name), obj.Text(c.Body, name))
}

// ValidateOnly reports whether the call is to be checked and have no effect.
func (c *Call) ValidateOnly() bool {
	return c.Parameter("validateOnly") == "true" || c.Query.Get("dryRun") == "all" || c.Query.Get("dryRun") == "true"
}

// Project returns the project in the call's path, or "".
func (c *Call) Project() string { return respath.After(c.Path, "projects") }

// Location returns the location in the call's path, or "".
func (c *Call) Location() string { return respath.After(c.Path, "locations") }

// RequestSchema returns the schema of the method's request, or nil.
func (c *Call) RequestSchema() *discovery.Field { return c.API.Doc.RequestSchema(c.Route.Method) }

// ResponseSchema returns the schema of the method's response, or nil.
func (c *Call) ResponseSchema() *discovery.Field { return c.API.Doc.ResponseSchema(c.Route.Method) }

// Admit respells the call's path as the store has it, and lets the API refuse the call.
func (c *Call) Admit() error {
	c.Path = c.Store.WithProjectID(c.Path)
	if c.API.Admit == nil {
		return nil
	}
	return c.API.Admit(c)
}

// Handle runs the method's handler.
func (c *Call) Handle() (any, error) {
	requestID := cmp.Or(c.Query.Get("requestId"), c.Query.Get("clientOperationId"))
	if requestID == "" || !c.Route.Writes || c.ValidateOnly() {
		return c.Route.handle(c)
	}
	// A repeated request gets the first one's answer, and has no second effect.
	request := c.Route.Id + " " + c.Project() + " " + requestID
	if first := c.Store.Note("request", request); first != nil {
		return first, nil
	}
	result, err := c.Route.handle(c)
	if err == nil {
		c.Store.SetNote("request", request, result)
	}
	return result, err
}

// URL returns the address of a path in the version that was called.
func (c *Call) URL(path string) string {
	host := cmp.Or(c.API.LinkHost, c.API.Service)
	return "https://" + host + "/" + strings.Join(append(slices.Clip(c.Route.template[:c.Route.prefix]), path), "/")
}

// At returns the same call for another path.
func (c *Call) At(path string) *Call {
	other := *c
	other.Path = path
	return &other
}

// Mask returns the call's update mask, or "".
func (c *Call) Mask() string { return cmp.Or(c.Parameter("updateMask"), c.Parameter("fieldMask")) }

// Target returns the resource that a custom method acts on.
func (c *Call) Target() string {
	segments := c.Route.template[c.Route.prefix:]
	path := c.Path
	for i := len(segments) - 1; c.Route.Verb == "" && i > 0 && !isVariable(segments[i]); i-- {
		path = respath.Parent(path)
	}
	// A few of Compute's setters, such as a proxy's setUrlMap, leave "global" out of their resource's path.
	if parts := strings.SplitN(path, "/", 3); len(parts) == 3 && c.Reader(path) == nil {
		if global := parts[0] + "/" + parts[1] + "/global/" + parts[2]; c.Reader(global) != nil {
			return global
		}
	}
	return path
}

// NotYet asks for the call to be handled again later, with the store unlocked meanwhile.
type NotYet struct{ Until time.Time }

func (*NotYet) Error() string { return "the wait was interrupted" }

package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/discovery"
)

// caller is who the sandbox says made every change.
const caller = "user@example.com"

// handler answers a call with a value to encode as JSON, or with encoded bytes.
type handler func(*call) (any, error)

// timing says how long changes take to show.
type timing struct {
	Rollout      time.Duration // of an operation
	AccountDelay time.Duration // until a new service account can be used
	GrantDelay   time.Duration // until a new grant can be used; at zero, no grant is checked
	Flapping     bool          // some new things are seen, and then missed again
}

// call is one request on its way through the sandbox.
type call struct {
	timing *timing
	store  section // of the API that was called

	request    *http.Request
	host       string
	urlPath    string
	query      url.Values
	rawBody    []byte
	unreadable error

	api    *api
	route  *route
	region string // from a regional host
	path   string // the resource or collection, without version or verb, and with the project's id
	body   object // checked against the method's schema; nulls and zeros are still in it

	now       time.Time
	waitUntil time.Time // when a wait gives up
}

// newCall reads a request for /HOST/PATH. The call has no route until an API binds it.
func newCall(w http.ResponseWriter, r *http.Request, timing *timing) *call {
	host, path, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	c := &call{timing: timing, request: r, host: host, urlPath: path}
	if r.URL.RawQuery != "" {
		c.query = r.URL.Query()
	}
	if r.Body != nil && r.Body != http.NoBody {
		var err error
		if c.rawBody, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes)); err != nil {
			c.unreadable = invalid("The request body cannot be read: %v.", err)
		}
	}
	return c
}

func (c *call) methodID() string {
	if c.route == nil {
		return ""
	}
	return c.route.Id
}

func (c *call) authorized() bool {
	token, ok := strings.CutPrefix(c.request.Header.Get("Authorization"), "Bearer ")
	return ok && token != ""
}

// parameter returns a query parameter, or else the request body's field of that name.
func (c *call) parameter(name string) string { return cmp.Or(c.query.Get(name), text(c.body, name)) }

func (c *call) validateOnly() bool {
	return c.parameter("validateOnly") == "true" || c.query.Get("dryRun") == "all" || c.query.Get("dryRun") == "true"
}

func (c *call) project() string { return segmentAfter(c.path, "projects") }

func (c *call) location() string { return segmentAfter(c.path, "locations") }

func (c *call) requestSchema() *discovery.Field { return c.api.doc.RequestSchema(c.route.Method) }

func (c *call) responseSchema() *discovery.Field { return c.api.doc.ResponseSchema(c.route.Method) }

// parse checks the query and the body against the method's description.
func (c *call) parse() error {
	if err := c.parseQuery(); err != nil {
		return err
	}
	schema := c.requestSchema()
	if schema == nil {
		return nil
	}
	var body object
	if len(bytes.TrimSpace(c.rawBody)) > 0 {
		if err := decodeJSON(c.rawBody, &body); err != nil {
			return invalid("Invalid JSON payload received. %v.", err).withReason("parseError")
		}
	}
	checked, err := conformer{lenient: c.api.legacy}.object(body, schema, "")
	c.body = checked
	return err
}

func (c *call) parseQuery() error {
	for name, values := range c.query {
		known := camelCase(name)
		_, standard := c.api.doc.Parameters[name]
		first, _, _ := strings.Cut(known, ".")
		switch {
		case standard || strings.HasPrefix(name, "$"):
		case c.route.takes(known) || c.requestSchema().Has(first):
			c.query[known] = values
		case !c.api.legacy && !c.route.takes(name):
			return invalid("Invalid JSON payload received. Unknown name %q: Cannot bind query parameter. "+
				"Field '%s' could not be found in request message.", name, name)
		}
	}
	for _, name := range c.route.required {
		if !c.query.Has(name) {
			return invalid("Required parameter: %s", name).withReason("required")
		}
	}
	return nil
}

// admit respells the call's path as the store has it, and lets the API refuse the call.
func (c *call) admit() error {
	c.path = c.store.withProjectID(c.path)
	if c.api.admit == nil {
		return nil
	}
	return c.api.admit(c)
}

// handle runs the method's handler.
func (c *call) handle() (any, error) {
	requestID := cmp.Or(c.query.Get("requestId"), c.query.Get("clientOperationId"))
	if requestID == "" || !c.route.writes || c.validateOnly() {
		return c.route.handle(c)
	}
	// A repeated request gets the first one's answer, and has no second effect.
	request := c.route.Id + " " + c.project() + " " + requestID
	if first := c.store.note("request", request); first != nil {
		return first, nil
	}
	result, err := c.route.handle(c)
	if err == nil {
		c.store.setNote("request", request, result)
	}
	return result, err
}

func (c *call) encode(result any) (answer, error) {
	if c.route.Response == nil {
		return answer{status: http.StatusNoContent}, nil
	}
	if encoded, ok := result.([]byte); ok {
		return answer{http.StatusOK, encoded}, nil
	}
	encoded, err := json.Marshal(result)
	return answer{http.StatusOK, encoded}, err
}

// url returns the address of a path in the version that was called.
func (c *call) url(path string) string {
	host := cmp.Or(c.api.linkHost, c.api.service)
	return "https://" + host + "/" + strings.Join(append(slices.Clip(c.route.template[:c.route.prefix]), path), "/")
}

// at returns the same call for another path.
func (c *call) at(path string) *call {
	other := *c
	other.path = path
	return &other
}

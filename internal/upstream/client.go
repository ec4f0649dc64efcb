// Package upstream is the only code that calls out or sees Google's credentials. It decides which hosts
// may be called, repeats what is safe to repeat, and slows down when an API asks for that.
package upstream

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"golang.org/x/oauth2"
)

const (
	defaultTimeout    = time.Minute
	defaultFirstPause = 100 * time.Millisecond
	maxAttempts       = 7
	// maxTimeouts is lower than maxAttempts because each one takes the whole time limit.
	maxTimeouts = 2
	// maxRefusals ends a call that has long been rate limited although others get through.
	maxRefusals = 30
)

// Options configures a Client.
type Options struct {
	// Upstream sends a call for https://HOST/PATH to Upstream/HOST/PATH.
	Upstream string
	// Handler serves calls in-process, as /HOST/PATH. No credentials are looked for.
	Handler http.Handler
	// Anonymous looks for no credentials. A call that needs them fails.
	Anonymous bool
	// TokenSource replaces Application Default Credentials.
	TokenSource oauth2.TokenSource
	// AllowHosts may be called besides Google's APIs: HOST, HOST:PORT, *.DOMAIN or http://HOST:PORT.
	AllowHosts []string
	// TokenHosts are allowed too, and may be sent Google's token.
	TokenHosts []string
	// Timeout bounds one attempt; a minute by default.
	Timeout time.Duration
	// FirstPause is the wait before the first retry, which doubles from there; 100 ms by default.
	FirstPause time.Duration
	Log        *zap.Logger
	Metrics    prometheus.Registerer
}

// Request is one call to an API.
type Request struct {
	Method string
	// URL is the API's own, whatever Options.Upstream says.
	URL    string
	Header http.Header
	Body   []byte
	// Sign adds Google's token.
	Sign bool
	// Repeatable allows a write to be sent again when its outcome is unknown. Reads always are.
	Repeatable bool
	// MethodID names the call in errors. Project is whose rate limit the call counts against.
	MethodID, Project string
	BasicAuth         *BasicAuth
	// Secrets are the values among the headers and in the query that no error may quote.
	Secrets []string
	// RootCAs replace the public roots. Each is PEM, or PEM in base64.
	RootCAs []string
}

// BasicAuth is a user name and password for a host that the operator listed.
type BasicAuth struct{ User, Password string }

// Response is a successful reply.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Client calls APIs. It is safe for concurrent use.
type Client struct {
	hosts       hostRules
	credentials *credentials
	network     *network
	throttles   *throttles
	metrics     *metrics
	log         *zap.Logger
	timeout     time.Duration
	firstPause  time.Duration

	// own signs as the gateway itself, and accounts holds the client of each account that it acts as.
	own      *Client
	accounts *sync.Map
}

// purpose narrows where a call may go.
type purpose int

const (
	apiCall purpose = iota
	descriptorFetch
	callerCheck
)

// call is a Request on its way.
type call struct {
	Request
	purpose purpose
	target  *url.URL
	google  bool
	write   bool
}

// New returns a Client. Unless opts has a Handler or a TokenSource, it needs Application Default Credentials.
func New(ctx context.Context, opts Options) (*Client, error) {
	hosts, err := newHostRules(opts.AllowHosts, opts.TokenHosts)
	if err != nil {
		return nil, err
	}
	network, err := newNetwork(opts.Upstream, opts.Handler)
	if err != nil {
		return nil, err
	}
	credentials, err := findCredentials(ctx, opts)
	if err != nil {
		return nil, err
	}
	metrics, err := newMetrics(opts.Metrics)
	if err != nil {
		return nil, err
	}
	c := &Client{
		hosts:       hosts,
		credentials: credentials,
		network:     network,
		metrics:     metrics,
		log:         cmp.Or(opts.Log, zap.NewNop()),
		timeout:     cmp.Or(opts.Timeout, defaultTimeout),
		firstPause:  cmp.Or(opts.FirstPause, defaultFirstPause),
		throttles:   &throttles{},
		accounts:    &sync.Map{},
	}
	c.own = c
	return c, nil
}

// Do makes a call. Every failure, a reply other than 2xx included, is an *Error.
func (c *Client) Do(ctx context.Context, req Request) (*Response, error) {
	return c.do(ctx, &call{Request: req})
}

// Check returns the error with which Do would refuse req, without making the call.
func (c *Client) Check(req Request) error {
	call := &call{Request: req}
	if refusal := c.hosts.admit(call); refusal != nil {
		return refusal.about(call)
	}
	return nil
}

// DoAsCaller makes a call with a caller's own token, so that Google can check it. The token goes to
// Google's API hosts only.
func (c *Client) DoAsCaller(ctx context.Context, token string, req Request) (*Response, error) {
	req.Sign, req.BasicAuth = false, nil
	req.Header = cloneHeader(req.Header)
	req.Header.Set("Authorization", "Bearer "+token)
	return c.do(ctx, &call{Request: req, purpose: callerCheck})
}

// FetchDescriptor gets the API description at req.URL with req's credentials and roots.
func (c *Client) FetchDescriptor(ctx context.Context, req Request) ([]byte, error) {
	req.Method = http.MethodGet
	response, err := c.do(ctx, &call{Request: req, purpose: descriptorFetch})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Close drops idle connections.
func (c *Client) Close() { c.network.close() }

func (c *Client) do(ctx context.Context, call *call) (*Response, error) {
	if refusal := c.hosts.admit(call); refusal != nil {
		return nil, refusal.about(call)
	}
	call.write = changesSomething(call.Method, call.target.Path)
	retry := retries{began: time.Now()}
	for {
		response, failure := c.attempt(ctx, call, retry.began)
		if failure == nil {
			return response, nil
		}
		retry.outcomeUnknown = retry.outcomeUnknown || failure.OutcomeUnknown
		if !c.awaitRetry(ctx, call, failure, &retry) {
			failure.OutcomeUnknown = retry.outcomeUnknown
			return nil, failure.about(call)
		}
	}
}

// changesSomething tells writes from reads, some of which Google's conventions send as POST.
func changesSomething(method, path string) bool {
	if method == http.MethodPost {
		return !strings.HasSuffix(path, ":getIamPolicy") && !strings.HasSuffix(path, ":testIamPermissions")
	}
	return method != http.MethodGet && method != http.MethodHead
}

// attempt sends a call once, at the pace that its host and project allow.
func (c *Client) attempt(ctx context.Context, call *call, began time.Time) (*Response, *Error) {
	if call.purpose != apiCall {
		return c.follow(ctx, call)
	}
	if slots := backgroundSlots(ctx); slots != nil {
		slots <- struct{}{} // those who hold one end with ctx
		defer func() { <-slots }()
	}
	key := throttleKey{host: call.target.Host, project: call.Project, write: call.write}
	ticket, failure := c.throttles.wait(ctx, key, began)
	if failure != nil {
		return nil, failure
	}
	response, failure := c.follow(ctx, call)
	switch {
	case failure != nil && failure.Kind == RateLimited:
		c.throttles.limited(key, ticket, failure)
	case failure == nil || failure.Status < http.StatusInternalServerError:
		ticket.passed()
	}
	return response, failure
}

// retries is what one call has been through.
type retries struct {
	began          time.Time
	failures       int
	timeouts       int
	refusals       int
	outcomeUnknown bool
	pauses         *backoff.ExponentialBackOff
}

// next counts a failure, and returns the pause before another attempt if one is left.
func (r *retries) next(call *call, failure *Error, firstPause time.Duration) (pause time.Duration, again bool) {
	if failure.Kind == RateLimited && call.purpose == apiCall {
		r.refusals++
		return 0, r.refusals < maxRefusals || time.Since(r.began) < patience // the throttle does the pausing
	}
	r.failures++
	if failure.timedOut {
		r.timeouts++
	}
	if r.pauses == nil {
		r.pauses = &backoff.ExponentialBackOff{
			InitialInterval: firstPause, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: maxRetryAfter,
		}
	}
	return max(r.pauses.NextBackOff(), failure.retryAfter), r.failures < call.attemptLimit() && r.timeouts < maxTimeouts
}

// awaitRetry reports whether to send the call again, after pausing if so.
func (c *Client) awaitRetry(ctx context.Context, call *call, failure *Error, retry *retries) bool {
	if !failure.transient || ctx.Err() != nil || failure.OutcomeUnknown && !call.Repeatable {
		return false
	}
	pause, again := retry.next(call, failure, c.firstPause)
	if !again {
		return false
	}
	c.metrics.retries.WithLabelValues(failure.Kind.String()).Inc()
	c.log.Debug("retrying an upstream call", zap.String("method", call.MethodID), zap.String("host", call.target.Host),
		zap.Stringer("kind", failure.Kind), zap.Int("status", failure.Status), zap.Duration("pause", pause))
	if err := Pause(ctx, pause); err != nil {
		failure.cause = err
		return false
	}
	return true
}

// Pause waits between attempts. If ctx ends first, it returns the cause.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// attemptLimit is low where someone waits for an answer and no deployment hangs on it.
func (c *call) attemptLimit() int {
	if c.purpose == apiCall {
		return maxAttempts
	}
	return 3
}

func cloneHeader(header http.Header) http.Header {
	clone := make(http.Header, len(header)+3)
	for name, values := range header {
		clone[http.CanonicalHeaderKey(name)] = values
	}
	return clone
}

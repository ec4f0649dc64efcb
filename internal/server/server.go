// Package server is the gateway's HTTP face: it finds out who is calling, holds them to their role and
// their share of the server, and hands the request to one of the APIs in its sub-packages.
package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment"
	"github.com/dm-gateway/gateway/internal/migrate"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/server/deployapi"
	"github.com/dm-gateway/gateway/internal/server/dmapi"
	"github.com/dm-gateway/gateway/internal/server/migrateapi"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/server/uniform"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	// RequestLimit is just under the five minutes that Cloud Run gives a request by default.
	RequestLimit = 290 * time.Second
	// defaultWaitLimit leaves a waiting request the time to answer 202.
	defaultWaitLimit = 4 * time.Minute
)

// Options are the parts that a server is made of.
type Options struct {
	Upstream *upstream.Client
	CRUD     *verbs.Pool
	Catalog  *provider.Catalog
	// Deployments is nil when only the uniform API is served.
	Deployments *deployment.Service
	Access      *access.Checker
	// Budget may be nil.
	Budget *budget.Budget
	// Rules is nil with no policy.
	Rules uniform.Rules
	// Console, if set, gets the GET requests outside the APIs, with no token.
	Console http.Handler
	// Stopping ends when shutdown begins: requests that wait then answer at once.
	Stopping context.Context
	// WaitLimit is how long into a request a wait may last; four minutes by default.
	WaitLimit time.Duration
	Log       *zap.Logger
	Metrics   *prometheus.Registry
}

type server struct {
	Options
	router    *chi.Mux
	shares    shares
	origins   *originCheck // nil unless anyone may call
	durations *prometheus.HistogramVec
}

// New returns the gateway's handler.
func New(opts Options) http.Handler {
	opts.Log = cmp.Or(opts.Log, zap.NewNop())
	opts.Metrics = cmp.Or(opts.Metrics, prometheus.NewRegistry())
	opts.Stopping = cmp.Or(opts.Stopping, context.Background())
	opts.WaitLimit = cmp.Or(opts.WaitLimit, defaultWaitLimit)
	s := &server{
		Options: opts,
		router:  chi.NewRouter(),
		durations: promauto.With(opts.Metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name:    "gateway_http_request_duration_seconds",
			Help:    "Time taken to answer a request.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}, []string{"method", "route", "status"}),
	}
	if _, err := opts.Access.Authenticate(context.Background(), ""); err == nil {
		s.origins = newOriginCheck()
	}
	s.router.Get("/health", health)
	s.router.Head("/health", health)
	for _, route := range s.routes() {
		s.router.Method(route.Method, route.Pattern, s.serve(route))
	}
	s.router.NotFound(s.unrouted)
	s.router.MethodNotAllowed(s.unrouted)
	return s.router
}

func (s *server) routes() []rest.Route {
	metrics := promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{})
	routes := []rest.Route{
		{Method: http.MethodGet, Pattern: "/metrics", Role: access.Viewer, Handle: func(*rest.Call) (any, error) { return metrics, nil }},
		{Method: http.MethodGet, Pattern: "/openapi.json", Handle: s.describeAPIs()},
		{Method: http.MethodGet, Pattern: "/v1/whoami", Handle: whoami},
	}
	if s.Deployments == nil {
		return append(routes, uniform.Routes(s.CRUD, s.Catalog, uniform.State{Rules: s.Rules})...)
	}
	state := uniform.State{Rules: s.Rules, Registry: s.Deployments.Providers, Protections: s.Deployments.Protections, Secrets: s.Deployments}
	return slices.Concat(routes, uniform.Routes(s.CRUD, s.Catalog, state),
		deployapi.Routes(s.Deployments), dmapi.Routes(s.Deployments, s.Catalog),
		migrateapi.Routes(&migrate.Importer{Upstream: s.Upstream, Transfers: s.Deployments.Transfers}))
}

func health(w http.ResponseWriter, _ *http.Request) {
	send(w, http.StatusOK, []byte(`{"status":"ok"}`+"\n"))
}

type callerView struct {
	Name string `json:"name"`
}

func whoami(c *rest.Call) (any, error) { return callerView{c.Caller.Name}, nil }

// unrouted answers what no route takes: a page of the console, or a mistake.
func (s *server) unrouted(w http.ResponseWriter, r *http.Request) {
	path := r.URL.EscapedPath()
	if joined := uniform.JoinName(path); joined != "" {
		again := r.Clone(context.WithValue(r.Context(), chi.RouteCtxKey, nil))
		again.URL.RawPath = joined
		s.router.ServeHTTP(w, again)
		return
	}
	isAPI := strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/deploymentmanager/")
	allowed := s.methodsAt(path)
	if s.Console != nil && !isAPI && allowed == "" && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		s.Console.ServeHTTP(w, r)
		return
	}
	s.serve(rest.Route{Handle: func(c *rest.Call) (any, error) {
		switch {
		case allowed != "":
			c.ReplyHeader.Set("Allow", allowed)
			return nil, rest.MethodNotAllowed.Errorf("%s takes %s, not %s", path, allowed, r.Method)
		case isAPI && s.Deployments == nil && !strings.Contains(path, "/providers"):
			return nil, rest.Unimplemented.Errorf("this gateway keeps no state and serves only the uniform API; see /openapi.json")
		}
		return nil, rest.NotFound.Errorf("there is nothing at %s; /openapi.json lists the paths", path)
	}}).ServeHTTP(w, r)
}

func (s *server) methodsAt(path string) string {
	methods := []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	return strings.Join(slices.DeleteFunc(methods, func(method string) bool {
		return !s.router.Match(chi.NewRouteContext(), method, path)
	}), ", ")
}

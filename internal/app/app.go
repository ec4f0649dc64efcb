// Package app puts the gateway's parts together, for the server, the in-process CLI and tests alike.
package app

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/server"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
	"github.com/dm-gateway/gateway/internal/webhook"
)

// Options say how to run a gateway.
type Options struct {
	// State is a SQLite file's path or a postgres:// URL.
	State string
	// Upstream sends a call for https://HOST/PATH to Upstream/HOST/PATH.
	Upstream string
	// Sandbox stands in for Google. Without it, calls are signed with Application Default Credentials.
	Sandbox http.Handler
	// Anonymous looks for no credentials, so only public descriptions can be read.
	Anonymous bool
	// Providers is a folder of the operator's provider files.
	Providers string
	// Policy is a folder of the operator's rules.
	Policy string
	// Token has every right. With neither it nor AccessFile, a sandbox is open to anyone.
	Token, AccessFile string
	// AllowHosts may be called besides Google's APIs. TokenHosts may also be sent Google's token.
	AllowHosts, TokenHosts []string
	Console                http.Handler
	// TrustTemplates runs Python templates even where they cannot be confined.
	TrustTemplates bool
	// UniformOnly serves no deployments, and keeps no state.
	UniformOnly bool
	// InProcess is for a Handler that only this process calls. It needs no token, trusts the user's
	// templates, and runs only the operations that it starts or waits for.
	InProcess bool
	// Retention is how long old operations and manifests are kept. Zero keeps them all.
	Retention time.Duration
	// DriftInterval is how often every deployment is checked for drift. Zero checks only on request.
	DriftInterval time.Duration
	// Webhook, if set, is sent events that are signed with WebhookSecret and link to the console at PublicURL.
	Webhook, WebhookSecret, PublicURL string
	// Memory, if it has a Limit, is the budget that work is admitted against.
	Memory budget.Options
	// WaitLimit is how long a request waits before it answers 202; four minutes by default.
	WaitLimit time.Duration
	// CallLimit bounds one attempt at an upstream call; a minute by default.
	CallLimit time.Duration
	Log       *zap.Logger
}

// App is a running gateway.
type App struct {
	Handler http.Handler
	// Deployments is nil with UniformOnly.
	Deployments *deployment.Service

	log      *zap.Logger
	upstream *upstream.Client
	rules    *policy.Set
	store    *store.Store
	expander *template.Expander
	endWaits context.CancelFunc
	draining sync.Once
	drained  error
}

// Open starts a gateway, which resumes unfinished operations at once.
func Open(ctx context.Context, opts Options) (*App, error) {
	if opts.Sandbox == nil && !opts.InProcess && opts.Token == "" && opts.AccessFile == "" {
		return nil, errors.New("a gateway with real credentials needs a token or an access file")
	}
	stopping, endWaits := context.WithCancel(context.Background())
	a := &App{log: cmp.Or(opts.Log, zap.NewNop()), endWaits: endWaits}
	parts := server.Options{
		Console: opts.Console, Stopping: stopping, WaitLimit: opts.WaitLimit, Log: a.log, Metrics: prometheus.NewRegistry(),
	}
	err := model.InSettings(a.connect(ctx, opts, &parts))
	if err == nil && !opts.UniformOnly {
		err = a.startDeployments(ctx, opts, parts)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close(ctx))
	}
	parts.Upstream, parts.Deployments = a.upstream, a.Deployments
	parts.Metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	a.Handler = server.New(parts)
	return a, nil
}

// connect makes the parts that keep no state.
func (a *App) connect(ctx context.Context, opts Options, parts *server.Options) (err error) {
	if opts.Memory.Limit > 0 {
		opts.Memory.Metrics = parts.Metrics
		parts.Budget = budget.New(opts.Memory)
	}
	a.upstream, err = upstream.New(ctx, upstream.Options{
		Upstream: opts.Upstream, Handler: opts.Sandbox, Anonymous: opts.Anonymous, AllowHosts: opts.AllowHosts, TokenHosts: opts.TokenHosts,
		Timeout: opts.CallLimit, Log: a.log, Metrics: parts.Metrics,
	})
	if err != nil {
		return err
	}
	callers := access.Options{Token: opts.Token, File: opts.AccessFile, Open: opts.Sandbox != nil || opts.InProcess, Upstream: a.upstream}
	if opts.InProcess {
		callers.OpenAs = cmp.Or(os.Getenv("USER"), "local")
	}
	if parts.Access, err = access.New(callers); err != nil {
		return err
	}
	parts.Catalog, err = provider.NewCatalog(provider.Options{Dir: opts.Providers, Upstream: a.upstream, Account: parts.Access.Account})
	if err != nil {
		return err
	}
	if a.rules, err = policy.Load(ctx, opts.Policy, parts.Catalog); err != nil {
		return err
	}
	if a.rules != nil {
		parts.Rules = a.rules
	}
	parts.CRUD = verbs.NewPool(verbs.Options{Upstream: a.upstream, Catalog: parts.Catalog, Log: a.log})
	return nil
}

func (a *App) startDeployments(ctx context.Context, opts Options, parts server.Options) (err error) {
	sender, err := a.newSender(opts, parts.Metrics)
	if err != nil {
		return err
	}
	if a.store, err = store.Open(ctx, opts.State); err != nil {
		return err
	}
	recorded, err := a.store.Cloud(ctx, opts.cloud())
	if err != nil {
		return err
	}
	if err := opts.requireCloud(recorded); err != nil {
		return err
	}
	a.expander = template.NewExpander(template.Options{TrustTemplates: opts.TrustTemplates || opts.InProcess, KeepWarm: !opts.InProcess})
	a.Deployments, err = deployment.Start(deployment.Options{
		Store: a.store, CRUD: parts.CRUD, Catalog: parts.Catalog, Rules: a.rules, Expander: a.expander, Account: parts.Access.Account, Accounts: parts.Access.Accounts,
		Log: a.log, Metrics: parts.Metrics, OnlyOwn: opts.InProcess, Retention: opts.Retention,
		DriftInterval: opts.DriftInterval, Webhook: sender, Budget: parts.Budget,
	})
	return err
}

// newSender returns nil if there is no webhook.
func (a *App) newSender(opts Options, metrics prometheus.Registerer) (*webhook.Sender, error) {
	if opts.Webhook == "" {
		return nil, nil
	}
	return webhook.NewSender(webhook.Options{
		URL: opts.Webhook, Secret: opts.WebhookSecret, Console: opts.PublicURL, Log: a.log, Metrics: metrics,
	})
}

// drain makes waiting requests answer, and hands running operations over to whichever process comes next.
// Requests still work, so it can run beside an http.Server's Shutdown.
func (a *App) drain(ctx context.Context) error {
	a.draining.Do(func() {
		a.endWaits()
		if a.Deployments != nil {
			a.drained = a.Deployments.Shutdown(ctx)
		}
	})
	return a.drained
}

// Close drains the gateway, and releases all that it holds.
func (a *App) Close(ctx context.Context) error {
	err := a.drain(ctx)
	if a.expander != nil {
		a.expander.Close()
	}
	if a.store != nil {
		err = errors.Join(err, a.store.Close())
	}
	if a.upstream != nil {
		a.upstream.Close()
	}
	return err
}

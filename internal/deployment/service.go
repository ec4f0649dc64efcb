// Package deployment accepts requests about deployments, queues them as operations, and runs those. The packages
// below it do the work; docs/about/architecture.md follows an update through them.
package deployment

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/crashes"
	"github.com/dm-gateway/gateway/internal/deployment/discover"
	"github.com/dm-gateway/gateway/internal/deployment/drift"
	"github.com/dm-gateway/gateway/internal/deployment/moves"
	"github.com/dm-gateway/gateway/internal/deployment/outputs"
	"github.com/dm-gateway/gateway/internal/deployment/owners"
	"github.com/dm-gateway/gateway/internal/deployment/plans"
	"github.com/dm-gateway/gateway/internal/deployment/protection"
	"github.com/dm-gateway/gateway/internal/deployment/registry"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/policy"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/webhook"
)

// Options are the parts that a Service is made of.
type Options struct {
	Store    *store.Store
	CRUD     *verbs.Pool
	Catalog  *provider.Catalog
	Expander *template.Expander
	// Account, if set, names the service account that a project's calls are made as.
	Account func(project string) string
	// Accounts, if set, lists those that its deployments may choose.
	Accounts func(project string) []string
	// Rules and Budget may be nil.
	Rules   *policy.Set
	Budget  *budget.Budget
	Log     *zap.Logger
	Metrics prometheus.Registerer
	// OnlyOwn runs just the operations that this process starts or waits for, as a CLI must.
	OnlyOwn bool
	// Retention is how long old operations and manifests are kept. Zero keeps them all.
	Retention time.Duration
	// DriftInterval is how often every deployment is checked for drift. Zero checks only on request.
	DriftInterval time.Duration
	// Webhook, if set, is told of operations, saved plans and drift.
	Webhook *webhook.Sender
}

// Service accepts requests about deployments and runs their operations.
type Service struct {
	*view.Views
	Moves       moves.Service
	Owners      owners.Finder
	Providers   *registry.Registry
	Transfers   *transfer.Service
	DriftChecks *drift.Checker
	Discovery   *discover.Service
	Protections protection.Finder
	Plans       *plans.Shelf

	store      *store.Store
	pool       *verbs.Pool
	catalog    *provider.Catalog
	rules      *policy.Set
	expander   config.Expander
	outputs    outputs.Exchange
	budget     *budget.Budget
	crashes    *crashes.Tally
	log        *zap.Logger
	dispatcher *store.Dispatcher
	onlyOwn    bool
	durations  *prometheus.HistogramVec
	running    prometheus.Gauge
	endings    endings
}

const pruneEvery = time.Hour

// Start returns a Service that is already resuming whatever was left unfinished.
func Start(opts Options) (*Service, error) {
	if err := state.IndexEchoes(context.Background(), opts.Store); err != nil {
		return nil, err
	}
	metrics := promauto.With(opts.Metrics)
	providers := &registry.Registry{Store: opts.Store, Pool: opts.CRUD, Catalog: opts.Catalog, Account: opts.Account}
	exchange := outputs.Exchange{Store: opts.Store, Views: view.New(opts.Store, providers)}
	expander := config.Expander{Templates: opts.Expander, Pool: opts.CRUD, Outputs: exchange.LookUp}
	s := &Service{
		Views:       exchange.Views,
		Moves:       moves.Service{Store: opts.Store},
		Owners:      owners.Finder{Store: opts.Store, Views: exchange.Views},
		Providers:   providers,
		Plans:       &plans.Shelf{Store: opts.Store},
		Protections: protection.Finder{Store: opts.Store},
		Discovery:   &discover.Service{Store: opts.Store, Pool: opts.CRUD, Catalog: opts.Catalog, SentSecrets: exchange.Views.SentSecrets, Budget: opts.Budget},
		Transfers:   &transfer.Service{Store: opts.Store, Pool: opts.CRUD, Catalog: opts.Catalog, Expander: expander},

		store: opts.Store, pool: opts.CRUD, catalog: opts.Catalog, rules: opts.Rules, expander: expander, outputs: exchange,
		budget: opts.Budget, crashes: crashes.NewTally(opts.Store), log: cmp.Or(opts.Log, zap.NewNop()), onlyOwn: opts.OnlyOwn,
		durations: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "gateway_operation_duration_seconds",
			Help:    "Time from an operation's request to its end.",
			Buckets: prometheus.ExponentialBuckets(0.05, 3, 11),
		}, []string{"type", "outcome"}),
		running: metrics.NewGauge(prometheus.GaugeOpts{
			Name: "gateway_operations_running", Help: "Operations that this process is running.",
		}),
	}
	s.DriftChecks = &drift.Checker{Store: s.store, Find: s.Drift, Log: s.log}
	if opts.Metrics != nil {
		opts.Metrics.MustRegister(s.DriftChecks)
	}
	if opts.Webhook != nil {
		s.store.KeepEvents()
	}
	var err error
	s.dispatcher, err = s.store.Dispatch(s.runOperation, store.DispatchOptions{OnlyOwn: opts.OnlyOwn, Workers: s.workers(opts), Log: s.log})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// workers are those of the work that the options ask for besides operations.
func (s *Service) workers(opts Options) map[string]store.Worker {
	workers := map[string]store.Worker{}
	if opts.Retention > 0 {
		prune := func(ctx context.Context, _ []byte) error { return s.store.Prune(ctx, opts.Retention) }
		workers["pruning"] = store.Worker{AtOnce: 1, Every: pruneEvery, Run: prune}
	}
	if opts.DriftInterval > 0 {
		maps.Copy(workers, drift.Schedule{Checker: s.DriftChecks, Interval: opts.DriftInterval, Account: opts.Account, Accounts: opts.Accounts}.Workers())
	}
	if opts.Webhook != nil {
		workers[webhook.Queue] = opts.Webhook.Worker()
	}
	return workers
}

// Shutdown hands running operations over to whichever process comes next.
func (s *Service) Shutdown(ctx context.Context) error { return s.dispatcher.Shutdown(ctx) }

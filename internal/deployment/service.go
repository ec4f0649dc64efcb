// Package deployment accepts requests about deployments, queues them as operations, and runs those. The packages
// below it do the work; docs/architecture.md follows an update through them.
package deployment

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/outputs"
	"github.com/dm-gateway/gateway/internal/deployment/protection"
	"github.com/dm-gateway/gateway/internal/deployment/registry"
	"github.com/dm-gateway/gateway/internal/deployment/transfer"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Options are the parts that a Service is made of.
type Options struct {
	Store    *store.Store
	CRUD     *crud.Pool
	Catalog  *provider.Catalog
	Expander *template.Expander
	// Account, if set, names the service account that a project's calls are made as.
	Account func(project string) string
	Log     *zap.Logger
	Metrics prometheus.Registerer
	// OnlyOwn runs just the operations that this process starts or waits for, as a CLI must.
	OnlyOwn bool
	// Retention is how long old operations and manifests are kept. Zero keeps them all.
	Retention time.Duration
}

// Service accepts requests about deployments and runs their operations.
type Service struct {
	*view.Views
	Providers   *registry.Registry
	Transfers   *transfer.Service
	Protections protection.Finder

	store      *store.Store
	pool       *crud.Pool
	catalog    *provider.Catalog
	expander   config.Expander
	outputs    outputs.Exchange
	log        *zap.Logger
	dispatcher *store.Dispatcher
	onlyOwn    bool
	durations  *prometheus.HistogramVec
	running    prometheus.Gauge
	endings    endings

	stopPruning context.CancelFunc
	pruning     sync.WaitGroup
}

const pruneEvery = time.Hour

// Start returns a Service that is already resuming whatever was left unfinished.
func Start(opts Options) (*Service, error) {
	metrics := promauto.With(opts.Metrics)
	providers := &registry.Registry{Store: opts.Store, Pool: opts.CRUD, Catalog: opts.Catalog, Account: opts.Account}
	exchange := outputs.Exchange{Store: opts.Store, Views: view.New(opts.Store, providers)}
	expander := config.Expander{Templates: opts.Expander, Pool: opts.CRUD, Outputs: exchange.LookUp}
	s := &Service{
		Views:       exchange.Views,
		Providers:   providers,
		Protections: protection.Finder{Store: opts.Store},
		Transfers:   &transfer.Service{Store: opts.Store, Pool: opts.CRUD, Catalog: opts.Catalog, Expander: expander},

		store: opts.Store, pool: opts.CRUD, catalog: opts.Catalog, expander: expander, outputs: exchange,
		log: cmp.Or(opts.Log, zap.NewNop()), onlyOwn: opts.OnlyOwn,
		durations: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "gateway_operation_duration_seconds",
			Help:    "Time from an operation's request to its end.",
			Buckets: prometheus.ExponentialBuckets(0.05, 3, 11),
		}, []string{"type", "outcome"}),
		running: metrics.NewGauge(prometheus.GaugeOpts{
			Name: "gateway_operations_running", Help: "Operations that this process is running.",
		}),
	}
	var err error
	if s.dispatcher, err = s.store.Dispatch(s.runOperation, store.DispatchOptions{OnlyOwn: opts.OnlyOwn, Log: s.log}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.stopPruning = cancel
	if opts.Retention > 0 {
		s.pruning.Go(func() { s.prune(ctx, opts.Retention) })
	}
	return s, nil
}

// Shutdown hands running operations over to whichever process comes next.
func (s *Service) Shutdown(ctx context.Context) error {
	s.stopPruning()
	s.pruning.Wait()
	return s.dispatcher.Shutdown(ctx)
}

func (s *Service) prune(ctx context.Context, retention time.Duration) {
	for {
		if err := s.store.Prune(ctx, retention); err != nil && ctx.Err() == nil {
			s.log.Warn("cannot prune old operations and manifests", zap.Error(err))
		}
		if upstream.Pause(ctx, pruneEvery) != nil {
			return
		}
	}
}

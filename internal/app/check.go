package app

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/server"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// CheckSettings reads the options and the files that they name as Open does. It touches no state,
// and missing credentials do not fail it.
func CheckSettings(ctx context.Context, opts Options) error {
	// Only a rule can need credentials, for the description of the type that it names.
	opts.Anonymous = opts.Policy == ""
	err := trySettings(ctx, opts)
	if errors.Is(err, upstream.ErrNoCredentials) {
		opts.Anonymous = true
		return trySettings(ctx, opts)
	}
	return err
}

func trySettings(ctx context.Context, opts Options) error {
	a := &App{log: zap.NewNop(), endWaits: func() {}}
	parts := server.Options{Metrics: prometheus.NewRegistry()}
	_, webhookErr := a.newSender(opts, parts.Metrics)
	return errors.Join(a.connect(ctx, opts, &parts), webhookErr, a.Close(ctx))
}

// InspectState looks at the state without creating or changing it, and fails if Open would refuse it.
func InspectState(ctx context.Context, opts Options) (store.Inspection, error) {
	found, err := store.Inspect(ctx, opts.State)
	if err != nil || found.Cloud == "" {
		return found, err
	}
	return found, opts.requireCloud(found.Cloud)
}

// cloud is what a state records of where its resources are.
func (o Options) cloud() string {
	if o.Sandbox != nil {
		return "sandbox"
	}
	return "google"
}

// requireCloud keeps a real state from recording what was done only to the stand-in, and the reverse.
func (o Options) requireCloud(recorded string) error {
	switch {
	case recorded == o.cloud():
		return nil
	case o.Sandbox != nil:
		return errors.New("this --state is not a sandbox's; leave out --sandbox, or choose another")
	}
	return errors.New("this --state is a sandbox's; add --sandbox, or choose another")
}

package main

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/cli/session"
)

// handoverTime lets an operation that was resumed and is still running record its calls under way.
const handoverTime = 8 * time.Second

// inProcess is the gateway of a command that was given no server.
type inProcess struct {
	backend
	flags *pflag.FlagSet
}

func newInProcess() *inProcess {
	p := &inProcess{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	p.options.InProcess = true
	p.flags.SortFlags = false
	p.addFlags(p.flags)
	hideSandboxSettings(p.flags)
	return p
}

func hideSandboxSettings(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = strings.HasPrefix(flag.Name, "sandbox-") })
}

func (p *inProcess) Flags() *pflag.FlagSet { return p.flags }

func (p *inProcess) Open(ctx context.Context, need session.Need) (http.Handler, func() error, error) {
	if err := p.check(); err != nil {
		return nil, nil, err
	}
	if need != session.NeedsAll && !p.sandboxed && p.options.State == "" && p.options.Providers == "" {
		// The built-in types are embedded, and their published descriptions are public.
		p.options.UniformOnly = true
		p.options.Anonymous = true
		if need == session.NeedsTypes && p.options.Upstream == "" {
			p.options.Sandbox = http.NotFoundHandler()
		}
	}
	if p.forgetsState() {
		return nil, nil, errForgetsState
	}
	g, err := p.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	return g.Handler, func() error {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), handoverTime)
		defer cancel()
		return errors.Join(g.Close(closing), g.closeStandIn())
	}, nil
}

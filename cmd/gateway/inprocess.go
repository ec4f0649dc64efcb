package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/cli"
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
	p.flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = strings.HasPrefix(flag.Name, "sandbox-") })
	return p
}

func (p *inProcess) Flags() *pflag.FlagSet { return p.flags }
func (p *inProcess) Sandboxed() bool       { return p.sandboxed }

func (p *inProcess) Open(ctx context.Context, need cli.Need) (http.Handler, func() error, error) {
	if err := p.check(); err != nil {
		return nil, nil, err
	}
	if need != cli.NeedsAll && !p.sandboxed && p.options.State == "" && p.options.Providers == "" {
		// The built-in types are embedded, and their published descriptions are public.
		p.options.UniformOnly = true
		p.options.Anonymous = true
		if need == cli.NeedsTypes && p.options.Upstream == "" {
			p.options.Sandbox = http.NotFoundHandler()
		}
	}
	if os.Getenv("CI") != "" && !p.sandboxed && p.options.State == "" && !p.options.UniformOnly {
		return nil, nil, errors.New("CI is set, and a fresh runner would forget every deployment kept in the default state; " +
			"give a --state that lasts, or a --server")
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

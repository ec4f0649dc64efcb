package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// backend holds the flags that serve shares with the commands that run in this process.
type backend struct {
	options   app.Options
	sandboxed bool
	settings  sandboxSettings
}

func (b *backend) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&b.options.State, "state", "", "SQLite `file` or postgres:// URL (default: a file in the user's data folder)")
	flags.BoolVar(&b.sandboxed, "sandbox", false, "use the offline stand-in for Google")
	flags.StringVar(&b.options.Upstream, "upstream", "", "send a call for https://HOST/PATH to `URL`/HOST/PATH")
	flags.StringVar(&b.options.Providers, "providers", "", "`folder` of provider files")
	flags.StringVar(&b.options.Policy, "policy", "", "`folder` of rules that every write must meet")
	flags.StringSliceVar(&b.options.AllowHosts, "allow-host", nil, "`hosts` that may be called besides Google's APIs")
	flags.StringSliceVar(&b.options.TokenHosts, "token-host", nil, "`hosts` that may also be sent Google's token")
	b.settings.addFlags(flags, "sandbox-")
}

// Sandboxed reports whether the flags choose the stand-in for Google.
func (b *backend) Sandboxed() bool { return b.sandboxed }

// forgetsState reports whether a command would keep real deployments on a CI runner's disk.
func (b *backend) forgetsState() bool {
	return os.Getenv("CI") != "" && !b.sandboxed && b.options.State == "" && !b.options.UniformOnly
}

var errForgetsState = errors.New("CI is set, and a fresh runner would forget every deployment kept in the default state; " +
	"give a --state that lasts, or a --server")

func (b *backend) check() error {
	switch {
	case b.sandboxed && b.options.Upstream != "":
		return errors.New("--sandbox and --upstream each replace Google; choose one")
	case !b.sandboxed && (b.settings.options != sandbox.Options{} || b.settings.faults != nil):
		return errors.New("the sandbox's settings need --sandbox; without it the calls go to Google")
	}
	return nil
}

// gateway is an open App, with its stand-in if it has one.
type gateway struct {
	*app.App
	standIn *sandbox.Sandbox
}

// placeState completes the options with the state's place, and returns that of the stand-in's resources.
func (b *backend) placeState() (standInFile string, err error) {
	switch {
	case b.options.UniformOnly:
	case b.sandboxed:
		b.options.State, standInFile, err = sandboxState(b.options.State)
	case b.options.State == "":
		b.options.State, err = inDataFolder("state.db")
	}
	return standInFile, err
}

// open starts the App, with the stand-in if one is wanted.
func (b *backend) open(ctx context.Context) (*gateway, error) {
	standInFile, err := b.placeState()
	if err != nil {
		return nil, err
	}
	g := &gateway{}
	if b.sandboxed {
		if g.standIn, err = b.settings.open(standInFile); err != nil {
			return nil, err
		}
		b.options.Sandbox = g.standIn
	}
	if g.App, err = app.Open(ctx, b.options); err != nil {
		return nil, errors.Join(err, g.closeStandIn())
	}
	return g, nil
}

func (g *gateway) closeStandIn() error {
	if g.standIn == nil {
		return nil
	}
	return g.standIn.Close()
}

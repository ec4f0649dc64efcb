package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/doctor"
)

// installation is the gateway that doctor examines. It has all of serve's flags, and so those of the other commands too.
type installation struct {
	service
	flags *pflag.FlagSet
}

func newInstallation() *installation {
	i := &installation{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	i.flags.SortFlags = false
	i.addFlags(i.flags)
	hideSandboxSettings(i.flags)
	return i
}

func (i *installation) Flags() *pflag.FlagSet { return i.flags }

func (i *installation) Examine(ctx context.Context) (doctor.Report, error) {
	machine := &doctor.Machine{Mistakes: errors.Join(i.check(), i.readSecrets(), i.checkTokenFile())}
	if i.forgetsState() {
		machine.StateRefusal = errForgetsState
	}
	if _, err := i.placeState(); err != nil {
		machine.Mistakes = errors.Join(machine.Mistakes, err)
	}
	if i.sandboxed {
		standIn, err := i.settings.open("") // in memory, since opening its file would create it
		if err != nil {
			return doctor.Report{}, err
		}
		defer standIn.Close()
		i.options.Sandbox = standIn
	}
	i.options.PublicURL = cmp.Or(i.options.PublicURL, "http://"+defaultAddress)
	machine.Options = i.options
	return doctor.Examine(ctx, machine.Checks()), nil
}

// checkTokenFile reads the token that serve generated, if it has.
func (i *installation) checkTokenFile() error {
	if _, err := os.Stat(i.tokenFile); err != nil {
		return nil
	}
	_, err := access.LoadOrCreateToken(i.tokenFile)
	return err
}

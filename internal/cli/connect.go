package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/upstream"
)

// Settings configure a gateway on this machine.
type Settings interface {
	Flags() *pflag.FlagSet
	// Sandboxed reports whether the flags choose the stand-in for Google.
	Sandboxed() bool
}

// Local is a gateway that runs in this process when no server is named.
type Local interface {
	Settings
	// Open starts it, or as much of it as is needed.
	Open(ctx context.Context, need Need) (handler http.Handler, shut func() error, err error)
}

// Need is what a command needs of a gateway.
type Need int

// The needs. The last two take no project, state or credentials.
const (
	NeedsAll Need = iota
	NeedsTypes
	NeedsPublishedTypes
)

// readsTypes marks a command that reads nothing but types, by the flag that only those have.
func (p *program) readsTypes(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&p.fetch, "fetch", false, "download the fields' descriptions from Google, which takes no credentials")
}

func (p *program) needOf(cmd *cobra.Command) Need {
	switch {
	case cmd.Flags().Lookup("fetch") == nil:
		return NeedsAll
	case p.fetch:
		return NeedsPublishedTypes
	}
	return NeedsTypes
}

// connected completes a command that calls a gateway: it adds the common flags, and gives run a client.
func (p *program) connected(cmd *cobra.Command, run func(ctx context.Context, api *client, args []string) error) *cobra.Command {
	p.projectFlag(cmd)
	p.outputFlag(cmd)
	cmd.Flags().StringVar(&p.server, "server", "", "call the gateway at this `URL` instead of running in this process ($GATEWAY_SERVER)")
	cmd.Flags().AddFlagSet(p.local.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return p.withClient(cmd, func(api *client) error { return run(cmd.Context(), api, args) })
	}
	return cmd
}

func (p *program) withClient(cmd *cobra.Command, use func(*client) error) error {
	server, err := p.chooseServer(p.local)
	if err != nil {
		return misuse(cmd, err)
	}
	need := p.needOf(cmd)
	project := p.namedProject()
	if project == "" && server == "" && p.local.Sandboxed() {
		project = SandboxProject
	}
	if project == "" && need == NeedsAll {
		return misuse(cmd, errors.New("name the project with --project, CLOUDSDK_CORE_PROJECT or GOOGLE_CLOUD_PROJECT"))
	}
	p.project = project
	if server != "" {
		api, err := dial(server, project)
		if err != nil {
			return err
		}
		return use(api)
	}
	handler, shut, err := p.local.Open(cmd.Context(), need)
	if err != nil {
		return err
	}
	err = use(&client{base: "http://localhost", project: project, transport: upstream.HandlerTransport(handler)})
	if failure := shut(); failure != nil {
		p.warn("the state was not closed cleanly: " + failure.Error())
	}
	return err
}

// chooseServer returns the server to call, or "" for this process. A flag wins over a variable, so that
// --sandbox never reaches the server that GATEWAY_SERVER names.
func (p *program) chooseServer(local Settings) (string, error) {
	var given, inherited string
	local.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			given = "--" + flag.Name
		} else if os.Getenv(variableOf(flag)) != "" {
			inherited = variableOf(flag)
		}
	})
	server := strings.TrimSpace(os.Getenv("GATEWAY_SERVER"))
	switch {
	case p.server != "" && given != "":
		return "", fmt.Errorf("%s is for running in this process, so it cannot go with --server", given)
	case p.server != "":
		return p.server, nil
	case server == "" || local.Sandboxed():
		return "", FlagsFromEnvironment(local.Flags())
	case given != "" || inherited != "":
		return "", fmt.Errorf("%s is for running in this process, but GATEWAY_SERVER names a server; unset one", cmp.Or(given, inherited))
	}
	return server, nil
}

package session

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

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/doctor"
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

// ReadsTypes marks a command that reads nothing but types, by the flag that only those have.
func (p *Session) ReadsTypes(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&p.Fetch, "fetch", false, "download the fields' descriptions from Google, which takes no credentials")
}

func (p *Session) needOf(cmd *cobra.Command) Need {
	switch {
	case cmd.Flags().Lookup("fetch") == nil:
		return NeedsAll
	case p.Fetch:
		return NeedsPublishedTypes
	}
	return NeedsTypes
}

// Connected completes a command that calls a gateway: it adds the common flags, and gives run a client.
func (p *Session) Connected(cmd *cobra.Command, run func(ctx context.Context, api *client.Client, args []string) error) *cobra.Command {
	p.ProjectFlag(cmd)
	p.OutputFlag(cmd)
	cmd.Flags().StringVar(&p.Server, "server", "", "call the gateway at this `URL` instead of running in this process ($GATEWAY_SERVER)")
	cmd.Flags().AddFlagSet(p.Local.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return p.withClient(cmd, func(api *client.Client) error {
			return p.explainMissing(cmd.Context(), api, run(cmd.Context(), api, args))
		})
	}
	return cmd
}

func (p *Session) withClient(cmd *cobra.Command, use func(*client.Client) error) error {
	server, err := p.ChooseServer(p.Local)
	if err != nil {
		return Misuse(cmd, err)
	}
	need := p.needOf(cmd)
	project := p.NamedProject()
	if project == "" && server == "" && p.Local.Sandboxed() {
		project = SandboxProject
	}
	if project == "" && need == NeedsAll {
		return Misuse(cmd, errors.New("name the project with --project, CLOUDSDK_CORE_PROJECT or GOOGLE_CLOUD_PROJECT"))
	}
	p.Project = project
	if server != "" {
		api, err := client.Dial(server, project)
		if err != nil {
			return err
		}
		return use(api)
	}
	handler, shut, err := p.Local.Open(cmd.Context(), need)
	if err != nil {
		return err
	}
	err = use(&client.Client{Base: "http://localhost", Project: project, Transport: upstream.HandlerTransport(handler)})
	if failure := shut(); failure != nil {
		p.Warn("the state was not closed cleanly: " + failure.Error())
	}
	return err
}

// ChooseServer returns the server to call, or "" for this process. A flag wins over a variable, so that
// --sandbox never reaches the server that GATEWAY_SERVER names.
func (p *Session) ChooseServer(local Settings) (string, error) {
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
	case p.Server != "" && given != "":
		return "", fmt.Errorf("%s is for running in this process, so it cannot go with --server", given)
	case p.Server != "":
		return p.Server, nil
	case server == "" || local.Sandboxed():
		return "", FlagsFromEnvironment(local.Flags())
	case given != "" || inherited != "":
		return "", fmt.Errorf("%s is for running in this process, but GATEWAY_SERVER names a server; unset one", cmp.Or(given, inherited))
	}
	return server, nil
}

// Installation is the gateway that serve, or a command with no server, would run on this machine.
type Installation interface {
	Settings
	// Examine checks what it needs, and changes nothing.
	Examine(context.Context) (doctor.Report, error)
}

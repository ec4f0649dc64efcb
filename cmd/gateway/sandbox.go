package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

func sandboxCommand() *cobra.Command {
	var (
		settings       sandboxSettings
		address, state string
	)
	cmd := &cobra.Command{
		Use:     "sandbox",
		GroupID: session.GroupServe,
		Short:   "Serve the stand-in for Google's APIs alone",
		Long:    "Serve the offline stand-in for Google's APIs. A call for https://HOST/PATH goes to /HOST/PATH, as --upstream sends it.",
		Example: `  gateway sandbox --listen 127.0.0.1:8081 --latency 50ms --rollout 2s
  gateway sandbox --fault 'method=services.patch,status=503,rate=0.1'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			standIn, err := settings.open(state)
			if err != nil {
				return err
			}
			defer standIn.Close()
			listener, err := listen(cmd.Context(), address, "127.0.0.1:8081")
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "The sandbox is serving at", urlOf(listener))
			server := &http.Server{Handler: standIn, ReadHeaderTimeout: time.Minute}
			context.AfterFunc(cmd.Context(), func() { _ = server.Close() }) // every answered write is saved already
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "listen", "", "`HOST:PORT` to serve at (default 127.0.0.1:8081, or :$PORT)")
	cmd.Flags().StringVar(&state, "state", "", "`file` that keeps the resources (default: memory)")
	settings.addFlags(cmd.Flags(), "")
	return cmd
}

// sandboxSettings make the stand-in as slow and as unreliable as a test needs.
type sandboxSettings struct {
	options sandbox.Options
	faults  []sandbox.Fault
}

func (s *sandboxSettings) addFlags(flags *pflag.FlagSet, prefix string) {
	flags.DurationVar(&s.options.Latency, prefix+"latency", 0, "delay of each of the sandbox's answers")
	flags.DurationVar(&s.options.Rollout, prefix+"rollout", 0, "time that each of the sandbox's operations takes")
	flags.IntVar(&s.options.WritesPerMinute, prefix+"quota", 0, "Cloud Run `writes` a minute that the sandbox allows in a project and region (default: any)")
	flags.BoolVar(&s.options.EventualConsistency, prefix+"eventual-consistency", false, "make the sandbox's new service accounts flap, as Google's do")
	flags.DurationVar(&s.options.AccountDelay, prefix+"account-delay", 0, "time before the sandbox's new service accounts can be read or used")
	flags.DurationVar(&s.options.GrantDelay, prefix+"grant-delay", 0, "time before a new grant lets Cloud Run read a secret in the sandbox")
	flags.DurationVar(&s.options.MonitoringWrite, prefix+"monitoring-write", 0, "time for which a write to the sandbox's Monitoring aborts the project's others")
	flags.Func(prefix+"fault", "make the sandbox's calls fail by a `rule`, such as method=services.patch,status=503,rate=0.1; repeatable", s.addFaults)
}

func (s *sandboxSettings) open(stateFile string) (*sandbox.Sandbox, error) {
	options := s.options
	options.StateFile = stateFile
	standIn, err := sandbox.New(options)
	if err != nil {
		return nil, err
	}
	for _, fault := range s.faults {
		standIn.Inject(fault)
	}
	return standIn, nil
}

// addFaults reads rules apart by semicolons, so that one variable can hold several.
func (s *sandboxSettings) addFaults(rules string) error {
	for rule := range strings.SplitSeq(rules, ";") {
		fault, err := parseFault(rule)
		if err != nil {
			return err
		}
		s.faults = append(s.faults, fault)
	}
	return nil
}

func parseFault(rule string) (fault sandbox.Fault, err error) {
	keys := pflag.NewFlagSet("", pflag.ContinueOnError)
	keys.StringVar(&fault.MethodID, "method", "", "")
	keys.IntVar(&fault.Status, "status", 0, "")
	keys.BoolVar(&fault.AfterActing, "after-acting", false, "")
	keys.BoolVar(&fault.Cut, "cut", false, "")
	keys.BoolVar(&fault.Hang, "hang", false, "")
	keys.IntVar(&fault.Skip, "skip", 0, "")
	keys.IntVar(&fault.Times, "times", 0, "")
	keys.Float64Var(&fault.Rate, "rate", 0, "")
	keys.Uint64Var(&fault.Seed, "seed", 0, "")
	for setting := range strings.SplitSeq(rule, ",") {
		name, value, valued := strings.Cut(strings.TrimSpace(setting), "=")
		key := keys.Lookup(name)
		if key == nil {
			return fault, fmt.Errorf("%q is not one of method, status, after-acting, cut, hang, skip, times, rate and seed", name)
		}
		if !valued {
			value = key.NoOptDefVal
		}
		if key.Value.Set(value) != nil {
			return fault, fmt.Errorf("%q is not a value for %s", value, name)
		}
	}
	switch {
	case fault.Status == 0 && !fault.Cut && !fault.Hang:
		return fault, errors.New("say what goes wrong, with status, cut or hang")
	case fault.Status != 0 && (fault.Status < 400 || fault.Status > 599):
		return fault, errors.New("status is from 400 to 599")
	case fault.Rate < 0 || fault.Rate > 1:
		return fault, errors.New("rate is from 0 to 1")
	}
	_, err = regexp.Compile(fault.MethodID)
	return fault, err
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/console"
	"github.com/dm-gateway/gateway/internal/store"
)

const defaultAddress = "127.0.0.1:8080"

// service is the serve command.
type service struct {
	backend
	address  string
	logLevel zapcore.Level
	// tokenFile is set if the token is a generated one.
	tokenFile string
}

func serveCommand() *cobra.Command {
	s := &service{}
	cmd := &cobra.Command{
		Use:     "serve",
		GroupID: session.GroupServe,
		Short:   "Serve the uniform API, Deployment Manager's API and the console",
		Long: `Serve the uniform API, Deployment Manager's API and the console.
Each flag is also a variable, such as GATEWAY_ALLOW_HOST. GATEWAY_TOKEN is a bearer token with every right.`,
		Example: `  gateway serve --sandbox
  gateway serve --listen :8080 --state postgres://gateway@db/gateway --access access.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := session.FlagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			return s.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	s.addFlags(cmd.Flags())
	return cmd
}

func (s *service) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.address, "listen", "", "`HOST:PORT` to serve at (default 127.0.0.1:8080, or :$PORT)")
	flags.StringVar(&s.options.AccessFile, "access", "", "`file` that says who may call, and in which projects")
	flags.BoolVar(&s.options.TrustTemplates, "trust-templates", false, "run Python templates even where the system cannot confine them")
	flags.BoolVar(&s.options.UniformOnly, "uniform-only", false, "serve only the uniform API, which keeps no state")
	flags.Func("retention", "prune operations and manifests older than this `time`, such as 90d or 12h (default: keep all)", s.setRetention)
	flags.Func("drift-interval", "check every deployment for drift once in this `time`, such as 6h or 1d (default: never)", s.setDriftInterval)
	flags.StringVar(&s.options.Webhook, "webhook", "", "`URL` that is sent events, signed with GATEWAY_WEBHOOK_SECRET")
	flags.StringVar(&s.options.PublicURL, "public-url", "", "`URL` at which people reach the gateway, for links in events (default: where it listens)")
	flags.TextVar(&s.logLevel, "log-level", zapcore.InfoLevel, "least `level` that is logged: debug, info, warn, error")
	s.backend.addFlags(flags)
}

func (s *service) setRetention(text string) (err error) {
	s.options.Retention, err = parseTime(text)
	return err
}

func (s *service) setDriftInterval(text string) (err error) {
	s.options.DriftInterval, err = parseTime(text)
	if s.options.DriftInterval > 0 && s.options.DriftInterval < time.Second {
		return errors.New("the shortest interval is 1s")
	}
	return err
}

// parseTime takes days too, which a time.Duration does not.
func parseTime(text string) (span time.Duration, err error) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		span = time.Duration(days) * 24 * time.Hour
	} else {
		span, err = time.ParseDuration(text)
	}
	if err != nil || span < 0 {
		return 0, errors.New("write a time such as 90d or 12h")
	}
	return span, nil
}

func (s *service) run(ctx context.Context, out io.Writer) error {
	if err := s.check(); err != nil {
		return err
	}
	if err := s.readSecrets(); err != nil {
		return err
	}
	if s.tokenFile != "" {
		token, err := access.LoadOrCreateToken(s.tokenFile)
		if err != nil {
			return err
		}
		s.options.Token = token
	}
	listener, err := listen(ctx, s.address, defaultAddress)
	if err != nil {
		return err
	}
	defer listener.Close()
	log := newLog(s.logLevel)
	defer log.Sync() //nolint:errcheck // there is nowhere to report it
	s.options.Log, s.options.Console = log, console.Handler()
	s.options.PublicURL = cmp.Or(s.options.PublicURL, urlOf(listener))
	s.options.Memory = limitMemory()
	collectLessOften(struct{}{})
	g, err := s.open(ctx)
	if err != nil {
		return err
	}
	s.greet(out, listener)
	err = g.Serve(ctx, listener)
	log.Info("shut down")
	return errors.Join(err, g.closeStandIn())
}

func (s *service) check() error {
	return errors.Join(s.backend.check(), s.checkLasting(), s.checkWatching())
}

// checkLasting refuses a state that Cloud Run would lose with the instance.
func (s *service) checkLasting() error {
	if os.Getenv("K_SERVICE") == "" || s.options.UniformOnly || store.IsPostgres(s.options.State) {
		return nil
	}
	return errors.New("on Cloud Run a SQLite state is lost with the instance; " +
		"set GATEWAY_STATE to a postgres:// URL, or add --uniform-only to serve without deployments")
}

func (s *service) checkWatching() error {
	if s.options.UniformOnly && (s.options.Webhook != "" || s.options.DriftInterval > 0) {
		return errors.New("--webhook and --drift-interval watch deployments, and --uniform-only serves none")
	}
	return nil
}

// readSecrets chooses a token file where real credentials would otherwise be open to every caller.
func (s *service) readSecrets() (err error) {
	s.options.WebhookSecret = os.Getenv("GATEWAY_WEBHOOK_SECRET")
	s.options.Token = os.Getenv("GATEWAY_TOKEN")
	if s.options.Token != "" || s.options.AccessFile != "" || s.sandboxed {
		return nil
	}
	s.tokenFile, err = inDataFolder("token")
	return err
}

func (s *service) greet(out io.Writer, listener net.Listener) {
	url := urlOf(listener)
	fmt.Fprintln(out, "DM Gateway is serving at", url)
	if !s.options.UniformOnly {
		fmt.Fprintf(out, "  Console  %s/\n", url)
	}
	if !s.options.UniformOnly && !store.IsPostgres(s.options.State) {
		fmt.Fprintln(out, "  State   ", s.options.State)
	}
	if s.tokenFile != "" {
		fmt.Fprintln(out, "  Token   ", s.tokenFile)
	}
	if !s.sandboxed {
		return
	}
	signIn := ""
	if s.options.Token != "" || s.options.AccessFile != "" {
		signIn = ` -H "Authorization: Bearer $GATEWAY_TOKEN"`
	} else if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.options.Log.Warn("anyone who reaches this port may use the sandbox; set GATEWAY_TOKEN to prevent that")
	}
	// A PUT works a second time too.
	fmt.Fprintf(out, "\nThis is the sandbox: nothing reaches Google. Create a Cloud Run service in it:\n\n"+
		`  curl -X PUT '%s/v1/projects/%s/providers/run-v2/services/hello?location=us-central1'%s -H 'Content-Type: application/json' `+
		`-d '{"properties": {"template": {"containers": [{"image": "us-docker.pkg.dev/cloudrun/container/hello"}]}}}'`+"\n\n",
		url, session.SandboxProject, signIn)
}

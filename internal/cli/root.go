// Package cli is the command line: a thin client of the gateway's /v1 routes, over HTTP or in this process.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/author"
	"github.com/dm-gateway/gateway/internal/cli/deploy"
	"github.com/dm-gateway/gateway/internal/cli/inspect"
	"github.com/dm-gateway/gateway/internal/cli/session"
	"github.com/dm-gateway/gateway/internal/cli/transfer"
	"github.com/dm-gateway/gateway/internal/cli/tty"
)

// The exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	exitFound  = 2
)

// commands lists the commands. One that calls a gateway is made with Session.Connected.
func commands(p *session.Session) []*cobra.Command {
	return []*cobra.Command{
		deploy.PlanCommand(p),
		deploy.ApproveCommand(p),
		deploy.ApplyCommand(p),
		inspect.DriftCommand(p),
		deploy.RollbackCommand(p),
		deploy.DestroyCommand(p),
		transfer.MoveCommand(p),
		transfer.ImportCommand(p),
		transfer.ExportCommand(p),
		inspect.ListCommand(p),
		inspect.DescribeCommand(p),
		deploy.PlansCommand(p),
		transfer.OwnerCommand(p),
		transfer.DiscoverCommand(p),
		author.TypesCommand(p),
		author.SchemaCommand(p),
		author.ValidateCommand(p),
		author.ExpandCommand(p),
		inspect.DoctorCommand(p),
		versionCommand(p),
	}
}

// Main runs the command that the process's arguments name, and returns the exit code.
func Main(local session.Local, installation session.Installation, more ...*cobra.Command) int {
	p := &session.Session{Local: local, Installation: installation, Stdin: os.Stdin, Stdout: tty.NewScreen(os.Stdout), Stderr: tty.NewScreen(os.Stderr)}
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, release := signal.NotifyContext(context.Background(), endings...)
	defer release()
	context.AfterFunc(ctx, release) // a second signal ends the process

	err := root(p, more).ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, session.ErrChanges), errors.Is(err, inspect.ErrUnfit):
		return exitFound
	case errors.Is(err, session.ErrReported):
		return exitFailed
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		err = errors.New("interrupted")
	}
	p.Report(err)
	return exitFailed
}

func root(p *session.Session, more []*cobra.Command) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "gateway",
		Short: "Deploy Deployment Manager templates to any Google API",
		Example: `  # Try it with no Google account
  gateway apply config.yaml --deployment shop --sandbox

  # Serve gcloud, curl and the console
  gateway serve --sandbox`,
		Version:       currentBuild().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(
		&cobra.Group{ID: session.GroupDeploy, Title: "Deploy:"},
		&cobra.Group{ID: session.GroupInspect, Title: "Inspect:"},
		&cobra.Group{ID: session.GroupServe, Title: "Serve:"},
	)
	root.SetFlagErrorFunc(session.Misuse)
	root.AddCommand(append(commands(p), more...)...)
	for _, cmd := range root.Commands() {
		cmd.Flags().SortFlags = false
	}
	return root
}

// Package cli is the command line: a thin client of the gateway's /v1 routes, over HTTP or in this process.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	exitFound  = 2
)

// errChanges ends a command that has found and printed changes.
var errChanges = errors.New("there are changes")

// errReported ends a command that has failed, and has said why.
var errReported = errors.New("it has failed")

// The sections of the list of commands.
const (
	groupDeploy  = "deploy"
	groupInspect = "inspect"
	// GroupServe is for commands that listen.
	GroupServe = "serve"
)

// program is what the commands of one run share.
type program struct {
	local          Local
	installation   Installation
	stdin          *os.File
	stdout, stderr *screen

	// Flags that several commands have.
	server, project, deployment string
	output                      string
	fetch                       bool

	// answered is set once standard output has its document.
	answered bool
}

// commands lists the commands. Each has a file of its own; one that calls a gateway is made with connected.
func (p *program) commands() []*cobra.Command {
	return []*cobra.Command{
		p.planCommand(),
		p.approveCommand(),
		p.applyCommand(),
		p.driftCommand(),
		p.rollbackCommand(),
		p.destroyCommand(),
		p.moveCommand(),
		p.importCommand(),
		p.exportCommand(),
		p.listCommand(),
		p.describeCommand(),
		p.plansCommand(),
		p.ownerCommand(),
		p.discoverCommand(),
		p.typesCommand(),
		p.schemaCommand(),
		p.validateCommand(),
		p.expandCommand(),
		p.doctorCommand(),
		p.versionCommand(),
	}
}

// Main runs the command that the process's arguments name, and returns the exit code.
func Main(local Local, installation Installation, more ...*cobra.Command) int {
	p := &program{local: local, installation: installation, stdin: os.Stdin, stdout: newScreen(os.Stdout), stderr: newScreen(os.Stderr)}
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, release := signal.NotifyContext(context.Background(), endings...)
	defer release()
	context.AfterFunc(ctx, release) // a second signal ends the process

	err := p.root(more).ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errChanges), errors.Is(err, errUnfit):
		return exitFound
	case errors.Is(err, errReported):
		return exitFailed
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		err = errors.New("interrupted")
	}
	p.report(err)
	return exitFailed
}

func (p *program) root(more []*cobra.Command) *cobra.Command {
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
		&cobra.Group{ID: groupDeploy, Title: "Deploy:"},
		&cobra.Group{ID: groupInspect, Title: "Inspect:"},
		&cobra.Group{ID: GroupServe, Title: "Serve:"},
	)
	root.SetFlagErrorFunc(misuse)
	root.AddCommand(append(p.commands(), more...)...)
	for _, cmd := range root.Commands() {
		cmd.Flags().SortFlags = false
	}
	return root
}

// misuse is a mistake on the command line.
func misuse(cmd *cobra.Command, err error) error {
	return withHint(err, "Usage: %s (see %s --help)", cmd.UseLine(), cmd.CommandPath())
}

// arguments accepts between least and most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return misuse(cmd, errors.New("an argument is missing"))
		case len(args) > most:
			return misuse(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

func (p *program) wantsJSON() bool { return p.output == "json" }

func (p *program) wantsMarkdown() bool { return p.output == "markdown" }

// narration is where plans, questions and progress go: off standard output when that is for a document.
func (p *program) narration() *screen {
	if p.wantsJSON() || p.wantsMarkdown() {
		return p.stderr
	}
	return p.stdout
}

// answer prints a command's result, as JSON or for people.
func (p *program) answer(value any, forPeople []line) error {
	if p.wantsJSON() {
		p.answered = true
		return p.stdout.printJSON(value)
	}
	p.stdout.print(forPeople...)
	return nil
}

// Package session is what the commands of one run share: the common flags, the screens and the way to a gateway.
package session

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/tty"
)

// ErrChanges ends a command that has found and printed changes.
var ErrChanges = errors.New("there are changes")

// ErrReported ends a command that has failed, and has said why.
var ErrReported = errors.New("it has failed")

// The sections of the list of commands.
const (
	GroupDeploy  = "deploy"
	GroupInspect = "inspect"
	// GroupServe is for commands that listen.
	GroupServe = "serve"
)

// Session is what the commands of one run share.
type Session struct {
	Local          Local
	Installation   Installation
	Stdin          *os.File
	Stdout, Stderr *tty.Screen

	// Flags that several commands have.
	Server, Project, Deployment string
	Format                      string
	Fetch                       bool

	// Answered is set once standard output has its document.
	Answered bool
}

// Misuse is a mistake on the command line.
func Misuse(cmd *cobra.Command, err error) error {
	return client.WithHint(err, "Usage: %s (see %s --help)", cmd.UseLine(), cmd.CommandPath())
}

// Arguments accepts between least and most arguments.
func Arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return Misuse(cmd, errors.New("an argument is missing"))
		case len(args) > most:
			return Misuse(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// WantsJSON reports whether the result is to be JSON.
func (p *Session) WantsJSON() bool { return p.Format == "json" }

// WantsMarkdown reports whether the result is to be Markdown.
func (p *Session) WantsMarkdown() bool { return p.Format == "markdown" }

// Narration is where plans, questions and progress go: off standard output when that is for a document.
func (p *Session) Narration() *tty.Screen {
	if p.WantsJSON() || p.WantsMarkdown() {
		return p.Stderr
	}
	return p.Stdout
}

// Answer prints a command's result, as JSON or for people.
func (p *Session) Answer(value any, forPeople []tty.Line) error {
	if p.WantsJSON() {
		p.Answered = true
		return p.Stdout.PrintJSON(value)
	}
	p.Stdout.Print(forPeople...)
	return nil
}

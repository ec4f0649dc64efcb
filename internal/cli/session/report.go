package session

import (
	"github.com/dm-gateway/gateway/internal/cli/client"
	"github.com/dm-gateway/gateway/internal/cli/render"
	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// Report prints the error that ends a command.
func (p *Session) Report(err error) {
	faults := client.FaultsOf(err)
	p.Stderr.Print(render.FaultLines(faults)...)
	if p.WantsJSON() && !p.Answered {
		_ = p.Stdout.PrintJSON(map[string]model.Faults{"errors": faults}) // the command has failed already
	}
	if p.WantsMarkdown() && !p.Answered {
		p.Stdout.Write(render.FailureMarkdown(p.Project, p.Deployment, faults))
	}
}

// Warn prints a warning on standard error.
func (p *Session) Warn(message string) {
	p.Stderr.Print(tty.Paragraph(tty.Line{tty.Yellow.Text("Warning: ")}, "  ", tty.Plain, message)...)
}

// WarnOf is Warn for the API's warnings.
func (p *Session) WarnOf(warnings []model.Warning) {
	for _, warning := range warnings {
		p.Warn(render.WarningText(warning))
	}
}

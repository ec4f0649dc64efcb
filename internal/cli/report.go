package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
)

// hinted is an error with what to do about it.
type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

func withHint(err error, format string, args ...any) error {
	return hinted{err, fmt.Sprintf(format, args...)}
}

// faultsOf gives every kind of error one shape.
func faultsOf(err error) (faults model.Faults) {
	if errors.As(err, &faults) {
		return faults
	}
	if problems, ok := errors.AsType[document.Problems](err); ok {
		for _, problem := range problems {
			faults = append(faults, model.Fault{
				Code: model.CodeExpansion, Position: problem.Position.String(), Path: problem.Path, Message: problem.Message,
			})
		}
		return faults
	}
	fault := model.Fault{Code: "ERROR", Message: err.Error()}
	if refusal, ok := errors.AsType[*apiError](err); ok && refusal.Status != "" {
		fault.Code = refusal.Status
	}
	if h, ok := errors.AsType[hinted](err); ok {
		fault.Hint = h.hint
	}
	return model.Faults{fault}
}

// report prints the error that ends a command.
func (p *program) report(err error) {
	faults := faultsOf(err)
	p.stderr.print(faultLines(faults)...)
	if p.wantsJSON() && !p.answered {
		_ = p.stdout.printJSON(map[string]model.Faults{"errors": faults}) // the command has failed already
	}
	if p.wantsMarkdown() && !p.answered {
		p.stdout.write(failureMarkdown(p.project, p.deployment, faults))
	}
}

func faultLines(faults model.Faults) (lines []line) {
	for _, fault := range faults {
		lead := line{{alarm, "Error: "}}
		for _, place := range []string{fault.Position, fault.Resource, fault.Path} {
			if place != "" {
				lead = append(lead, span{bold, place + ": "})
			}
		}
		lines = append(lines, paragraph(lead, "  ", plain, fault.Message)...)
		if call := fault.Call; call != nil && call.URL != "" && !strings.Contains(fault.Message, call.URL) {
			lines = append(lines, line{faint.of("  %s %s answered %d %s", call.HTTPMethod, call.URL, call.Status, call.Code)})
		}
		if fault.Hint != "" {
			lines = append(lines, paragraph(line{{plain, "  "}}, "  ", cyan, fault.Hint)...)
		}
	}
	return lines
}

func (p *program) warn(message string) {
	p.stderr.print(paragraph(line{{yellow, "Warning: "}}, "  ", plain, message)...)
}

func (p *program) warnOf(warnings []model.Warning) {
	for _, warning := range warnings {
		p.warn(warningText(warning))
	}
}

func warningText(warning model.Warning) string {
	if warning.Resource == "" {
		return warning.Message
	}
	return warning.Resource + ": " + warning.Message
}

package render

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// WarningsBeside leaves out the warnings that repeat what a plan's diff shows.
func WarningsBeside(plan *model.Plan) (warnings []model.Warning) {
	for _, warning := range plan.Warnings {
		if warning.Code != model.WarnDrift {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// FaultLines gives each fault with its place, its code and its hint.
func FaultLines(faults model.Faults) (lines []tty.Line) {
	for _, fault := range faults {
		lead := tty.Line{tty.Alarm.Text("Error: ")}
		for _, place := range []string{fault.Position, fault.Resource, fault.Path} {
			if place != "" {
				lead = append(lead, tty.Bold.Text(place+": "))
			}
		}
		lines = append(lines, tty.Paragraph(lead, "  ", tty.Plain, fault.Message)...)
		if needsCode(fault) {
			last := len(lines) - 1
			lines[last] = append(lines[last], tty.Faint.Text(" ["+fault.Code+"]"))
		}
		if call := fault.Call; call != nil && call.URL != "" && !strings.Contains(fault.Message, call.URL) {
			lines = append(lines, tty.Line{tty.Faint.Textf("  %s %s answered %d %s", call.HTTPMethod, call.URL, call.Status, call.Code)})
		}
		if fault.Hint != "" {
			lines = append(lines, tty.Paragraph(tty.Line{tty.Plain.Text("  ")}, "  ", tty.Cyan, fault.Hint)...)
		}
	}
	return lines
}

// needsCode reports whether the fault has a code to look up in the manual, which its message does not begin with.
func needsCode(fault model.Fault) bool {
	return fault.Code != model.Uncoded && !strings.HasPrefix(fault.Message, fault.Code)
}

// WarningText begins with the resource, if the warning has one.
func WarningText(warning model.Warning) string {
	if warning.Resource == "" {
		return warning.Message
	}
	return warning.Resource + ": " + warning.Message
}

package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// WithValues leaves out the facts that have a name and nothing else.
func WithValues(facts []tty.Line) []tty.Line {
	return slices.DeleteFunc(facts, func(fact tty.Line) bool { return fact[1].Text == "" })
}

// ProvenanceFacts says who wanted a change, why, and who approved it.
func ProvenanceFacts(p model.Provenance) []tty.Line {
	approved := Approvers(p.Approvals)
	if p.Exempt {
		approved = cmp.Or(approved, "nobody") + " (applied by an admin, who is exempt)"
	}
	return WithValues([]tty.Line{
		{tty.Faint.Text("Plan"), tty.Plain.Text(p.Plan)},
		{tty.Faint.Text("Author"), tty.Plain.Text(p.Author)},
		{tty.Faint.Text("Message"), tty.Plain.Text(p.Message)},
		{tty.Faint.Text("Commit"), tty.Plain.Text(p.Commit)},
		{tty.Faint.Text("CI run"), tty.Plain.Text(p.Link)},
		{tty.Faint.Text("Approved by"), tty.Plain.Text(approved)},
	})
}

// Approvers lists who approved.
func Approvers(approvals []model.Approval) string {
	names := make([]string, len(approvals))
	for i, approval := range approvals {
		names[i] = approval.By
	}
	return strings.Join(names, ", ")
}

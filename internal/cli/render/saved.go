package render

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/cli/tty"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// PlanState says in a word how a saved plan stands.
func PlanState(s *model.SavedPlan) tty.Span {
	switch s.State {
	case model.PlanReady:
		return tty.Green.Text(InWords(s.State))
	case model.PlanNeedsApproval:
		return tty.Yellow.Textf("%s (%d of %d)", InWords(s.State), len(s.Approvals), s.ApprovalsNeeded)
	}
	return tty.Faint.Text(InWords(s.State))
}

// choicesOf gives the flags with which a plan was made, but for the defaults.
func choicesOf(policy model.Policy) string {
	var flags []string
	add := func(name string, values ...string) {
		for _, value := range values {
			flags = append(flags, "--"+name+"="+value)
		}
	}
	if policy.Create != "" && policy.Create != model.CreateOrAcquire {
		add("create-policy", string(policy.Create))
	}
	if policy.Delete == model.AbandonResources {
		add("delete-policy", string(policy.Delete))
	}
	if policy.FixDrift {
		flags = append(flags, "--fix-drift")
	}
	add("target", policy.Targets...)
	add("exclude", policy.Excludes...)
	add("replace", policy.Replace...)
	return strings.Join(flags, " ")
}

// SavedFacts is all that a saved plan has besides its changes.
func SavedFacts(s *model.SavedPlan) []tty.Line {
	var expires, description, labels string
	if !s.Expires.IsZero() {
		expires = s.Expires.Local().Format("2006-01-02 15:04 MST")
	}
	if s.Description != nil {
		description = Literal(*s.Description)
	}
	if s.Labels != nil {
		labels = Literal(*s.Labels)
	}
	provenance := model.Provenance{Plan: s.ID, Author: s.Author, Note: s.Note, Approvals: s.Approvals}
	return tty.Table("", slices.Concat(ProvenanceFacts(provenance), WithValues([]tty.Line{
		{tty.Faint.Text("Kind"), tty.Plain.Text(InWords(s.Kind))},
		{tty.Faint.Text("Choices"), tty.Plain.Text(choicesOf(s.Policy))},
		{tty.Faint.Text("Manifest"), tty.Plain.Text(s.Manifest)},
		{tty.Faint.Text("Description"), tty.Plain.Text(description)},
		{tty.Faint.Text("Labels"), tty.Plain.Text(labels)},
		{tty.Faint.Text("State"), PlanState(s)},
		{tty.Faint.Text("Expires"), tty.Plain.Text(expires)},
	})))
}

package engine

import (
	"cmp"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
)

// DeletePolicy is the resource's own. Only an update that keeps a resource lifts its protection.
func (s *Step) DeletePolicy() model.DeletePolicy {
	var stored, declared model.DeletePolicy
	if s.Record != nil {
		stored = s.Record.DeletePolicy
	}
	if s.Node != nil {
		declared = s.Node.DeletePolicy
	}
	switch {
	case stored == model.PreventDeletion:
		return stored
	case s.removal:
		return cmp.Or(declared, stored)
	}
	return declared
}

// showDeletePolicy makes a new policy a change, since it holds only once it is stored.
func (s *Step) showDeletePolicy(have *state.Record) {
	field := model.Field{Path: "metadata.deletePolicy", Reason: model.ByTemplate}
	if have != nil && have.DeletePolicy != "" {
		field.From = string(have.DeletePolicy)
	}
	if s.Node.DeletePolicy != "" {
		field.To = string(s.Node.DeletePolicy)
	}
	if field.From == field.To {
		return
	}
	s.Fields = append(slices.Clip(s.Fields), field)
	if s.Action == "" || s.Action == model.Move {
		s.Action = model.Update
	}
}

// applyStandingConsent lets a resource's data go with no saved plan, if its policy says so.
func (s *Step) applyStandingConsent() {
	if s.Loss != "" && s.DeletePolicy() == model.DeleteResources {
		s.Note = "it " + s.Loss + ", which its deletePolicy allows"
		s.Loss = ""
	}
}

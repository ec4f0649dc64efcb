package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/store"
)

// explain turns the failure of a step into faults that hold no sensitive value.
func (e *Engine) explain(err error, step *Step) model.Faults {
	if owner, ok := errors.AsType[*store.OwnedError](err); ok && step.Node != nil {
		fault := step.Node.Fault(model.CodeOwnedElsewhere, "", "")
		err = OwnedElsewhere(fault, step.FullName, e.Cloud.Target, owner)
	}
	return e.Explain(err, step.Resource, step.Type, step.Want, step.Record)
}

// Explain is given what the resource was to get and what it had. Either may be nil.
func (e *Engine) Explain(err error, name, typeName string, want *Want, have *state.Record) model.Faults {
	faults, ok := errors.AsType[model.Faults](err)
	if !ok {
		faults = model.Faults{cloud.FaultOf(err)}
	}
	scrubber := Scrubber(e.Cloud, want, have)
	explained := make(model.Faults, len(faults))
	for i, f := range faults {
		f.Resource = name
		f.Type = typeName
		f.Message = scrubber.Scrub(f.Message)
		f.Hint = scrubber.Scrub(f.Hint)
		if f.Call != nil {
			call := *f.Call
			call.URL = scrubber.Scrub(call.URL)
			f.Call = &call
		}
		explained[i] = f
	}
	return explained
}

// Scrubber hides the secrets that have been read, and the sensitive values of one resource. Want and have may be nil.
func Scrubber(reader *cloud.Reader, want *Want, have *state.Record) sensitive.Scrubber {
	scrubber := reader.Secrets.Scrubber()
	var rule sensitive.Rule
	if want != nil && want.Type != nil {
		rule = want.Type.Properties().Sensitive()
	}
	if want != nil {
		scrubber.AddLeaves([]any{rule.Mark(want.Properties), want.Body})
	}
	if have != nil {
		scrubber.AddLeaves(rule.Mark(have.Properties))
	}
	return scrubber
}

// WithWayOut tells how to get past a recorded resource that can no longer be reached.
func WithWayOut(err error, r *state.Record) error {
	if r == nil || !cloud.IsUnreadable(err) {
		return err
	}
	f := cloud.FaultOf(err)
	f.Hint = strings.TrimSpace(f.Hint + " A refused call does not prove that it is gone, so it stays recorded. If it is gone, " +
		"remove it from the config, or delete the deployment, with --delete-policy=ABANDON.")
	return f
}

// OwnedElsewhere words a fault for a resource that another deployment owns. It names that one only to those who may see it.
func OwnedElsewhere(at model.Fault, fullName string, target model.Target, owner *store.OwnedError) model.Faults {
	who := "a deployment of another project"
	if owner.Project == target.Project || target.Actor.Reaches(owner.Project) {
		who = fmt.Sprintf("deployment %s of project %s, as %s", owner.Deployment, owner.Project, owner.Resource)
	}
	at.Code = model.CodeOwnedElsewhere
	at.Message = fmt.Sprintf("%s belongs to %s", fullName, who)
	at.Hint = "take it over with gateway move, or remove it there with --delete-policy=ABANDON first"
	return model.Faults{at}
}

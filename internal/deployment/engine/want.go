package engine

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// Want is a resource of the config with its references resolved, as far as they are known.
type Want struct {
	Node *config.Node
	Context
	// Type is nil in a plan while its provider is not known. Definition is that provider's, if it is a project's own.
	Type       *provider.Type
	Definition json.RawMessage
	Kind       Kind

	// These have typed leaves. Body is the properties after mappings, in the shape that a read returns.
	Properties, AccessControl, Body map[string]any
	// Resource has the real values, for calls. Its identity is the record's where that says more than Declared.
	Resource crud.Resource
	// Identity is the one that the config gives.
	Identity    address.Identity
	Key, Family string
	// Members are the resources that it stands for, if it is a list of them.
	Members []address.Identity
	Grants  []state.Grant
	// Ignore has the paths whose live values stay.
	Ignore []document.Path

	// Unknown is set when some value comes only at apply time.
	Unknown bool
	// Replace is set if it is to be made again, even with no change.
	Replace bool
	// Recalled is set if it comes from a record and not from a config, so that only its drift matters.
	Recalled bool
	// Follows is what happens to its dependencies.
	Follows  Follows
	Warnings []model.Warning
}

// Follows is what a plan does to a resource's dependencies.
type Follows struct {
	// Change is set if one is written to.
	Change bool
	// New is set if an unknown value comes from one that the deployment did not have before.
	New bool
	// Recreated are those that are made again under their old identities, which takes with them whatever lay inside.
	Recreated []address.Identity
	// Records are those of the dependencies that were ever made again.
	Records []*state.Record
}

// FullName identifies the resource in its own API, once that is known.
func (w *Want) FullName() string {
	draft := state.Record{Kind: w.Kind.Traits().Name, Identity: w.Resource.Identity}
	return draft.FullName()
}

// Sent is what the resource gives its API.
func (w *Want) Sent() secret.Sent {
	return secret.Sent{Properties: w.Properties, Body: w.Body, Name: w.Resource.Identity.String(), Rule: w.Type.Properties().Sensitive()}
}

// Keep is the step that leaves a resource as it is. For one under a new name or type, that is a move.
func (w *Want) Keep(have *state.Record) Step {
	step := Step{Change: model.Change{Resource: w.Node.Name, Type: w.Node.TypeName, FullName: w.FullName()}, Warnings: w.Warnings}
	if have != nil && have.Name != w.Node.Name {
		step.MovedFrom = have.Name
	}
	if have != nil && (have.Name != w.Node.Name || have.Type != w.Node.TypeName) {
		step.Action = model.Move
	}
	return step
}

// Draft is the record with what the config now declares. Its state, and what the API has answered, are as they were.
func (w *Want) Draft(have *state.Record) state.Record {
	n := w.Node
	r := state.Record{ID: n.RecordID, Created: time.Now().UTC()}
	if have != nil {
		r = *have
	}
	r.Name = n.Name
	r.Kind = w.Kind.Traits().Name
	r.Type = n.TypeName
	r.Identity = w.Resource.Identity
	r.Key = w.Key
	r.Family = w.Family
	r.Undeclared = false
	if w.Replace {
		r.Operation = w.Operation
	}
	r.Properties = w.Properties
	r.Unresolved = nil
	if !value.Equal(n.Properties, value.Plain(w.Properties)) {
		r.Unresolved = n.Properties
	}
	r.AccessControl = w.AccessControl
	r.DependsOn = n.DependencyNames()
	r.Ignore = state.PathTexts(w.Ignore)
	r.RuntimePolicy = n.RuntimePolicy
	r.DeletePolicy = n.DeletePolicy
	r.Definition = ""
	if w.Definition != nil {
		r.Definition = store.DefinitionHash(w.Definition)
	}
	return r
}

// Warnf adds a warning to whatever step is planned for it.
func (w *Want) Warnf(code, format string, args ...any) {
	w.Warnings = append(slices.Clip(w.Warnings), model.Warnf(code, w.Node.Name, format, args...))
}

// RefuseWithheld is for a step that sends every property.
func (w *Want) RefuseWithheld() (faults model.Faults) {
	for _, path := range value.Paths(w.Properties, value.Is[value.Withheld]) {
		f := w.Node.Fault(model.CodeConditionNotMet, config.PathIn("properties", path), "%s", NeverSent)
		f.Hint = "write the real value, or $(secret.NAME)"
		faults = append(faults, f)
	}
	return faults
}

// NeverSent says why a withheld value stops a write.
const NeverSent = "it has " + value.Redacted + " in place of a value, which is never sent"

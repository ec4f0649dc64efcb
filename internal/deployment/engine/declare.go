package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/value"
)

// Declare checks a want's properties against its type, and derives its identity, body, grants and key.
func (e *Engine) Declare(ctx context.Context, want *Want) error {
	n := want.Node
	want.Kind = e.Kinds.Of(want.Type)
	want.Ignore = n.Ignore
	want.Resource = e.Cloud.Address(want.Type, n.Name, nil)
	if faults := n.CheckWait(want.Type); faults != nil {
		return faults
	}
	if !want.Kind.Traits().Addressed {
		want.Body = map[string]any{}
		maps.Copy(want.Body, want.Properties)
		want.Body["name"] = n.ProviderName()
		e.SetKey(ctx, want)
		return nil
	}
	placeholders := value.Placeholders(want.Properties)
	bindings, faults := readAccessControl(want)
	faults = append(validate(ctx, want, placeholders), faults...)
	declared, err := e.declareBody(ctx, want, placeholders)
	if len(faults) > 0 {
		return faults
	} else if err != nil {
		return err
	}
	want.Body = declared.Body
	want.Identity = declared.Identity
	want.Resource.Identity = declared.Identity
	want.Members = declared.Members
	if declared.Grant != nil {
		bindings = append(bindings, *declared.Grant)
	}
	want.Grants = nil
	for _, b := range bindings {
		want.Grants = append(want.Grants, state.Grant{Binding: b})
	}
	e.SetKey(ctx, want)
	return nil
}

// SetKey derives a want's keys from the identity of its Resource.
func (e *Engine) SetKey(ctx context.Context, want *Want) {
	draft := state.Record{Name: want.Node.Name, Identity: want.Resource.Identity, Applied: want.Body, Grants: want.Grants}
	draft = e.Rekey(ctx, want.Kind, draft)
	want.Key = draft.Key
	want.Family = draft.Family
	want.Grants = draft.Grants
}

// Rekey derives what a record's ownership and claims go by.
func (e *Engine) Rekey(ctx context.Context, kind Kind, r state.Record) state.Record {
	r.Grants = slices.Clone(r.Grants)
	for i, g := range r.Grants {
		r.Grants[i].Key = state.GrantKey(e.Cloud.Canonical(ctx, r.Identity), g.Binding)
	}
	r.Key, r.Family = kind.Key(ctx, r)
	return r
}

func validate(ctx context.Context, want *Want, properties map[string]any) model.Faults {
	n := want.Node
	problems, warnings := want.Type.Checker().ValidateConfig(ctx, properties)
	faults := append(n.PropertyFaults(problems), n.CheckPaths(want.Type)...)
	if n.Action != "" && want.Type.Kind() == binding.Resource {
		faults = append(faults, n.Invalidf("action", "%s is a collection, not a method; write it under type", n.Action)...)
	}
	for _, warning := range n.PropertyFaults(warnings) {
		warning.Resource = "" // a warning names that by itself
		want.Warnf(model.WarnValidation, "%s", value.Untag(warning.Error()))
	}
	// The value that YAML has changed is left out, since it may be a password.
	for _, path := range state.ParsePaths(n.Respelt) {
		if want.Type.Properties().TakesText(path) {
			want.Warnf(model.WarnValidation, "%s: properties.%s: YAML reads this as a boolean or a number, so it is not sent as it is "+
				"written (Yes becomes true, 010 becomes 8, 1.10 becomes 1.1); put quotes around it",
				n.Locate(append(document.Path{}.Field("properties"), path...)), path)
		}
	}
	if n.Action == "" {
		for _, warning := range want.Type.Warnings() {
			want.Warnf(model.WarnType, "%s", warning)
		}
	} else if shutdown := want.Type.Traits().Shutdown(); shutdown != nil {
		want.Warnf(model.WarnType, "%s", shutdown.Notice())
	}
	return faults
}

// declareBody runs the type's mappings: on the placeholders and, if there are any, on the real values too.
func (e *Engine) declareBody(ctx context.Context, want *Want, placeholders map[string]any) (crud.Declaration, error) {
	n := want.Node
	want.Resource.Properties = placeholders
	probe, err := want.Resource.Declare(ctx)
	switch {
	case err != nil:
		return probe, n.PropertyFaults(err)
	case value.HoldsSecret(probe.Identity.String()):
		return probe, n.Invalidf("properties", "a secret cannot be part of a resource's name, which is stored and shown")
	case probe.Grant != nil && value.HoldsSecret(probe.Grant.Key()):
		return probe, n.Invalidf("properties", secretInGrant)
	case probe.Body == nil:
		probe.Body = map[string]any{}
	}
	if !value.Any(want.Properties, value.IsTyped) {
		return probe, nil
	}
	if want.Resource.Properties, err = e.Cloud.Secrets.Reveal(ctx, want.Properties); err != nil {
		return probe, err
	}
	declared, err := want.Resource.Declare(ctx)
	if err != nil {
		return probe, n.PropertyFaults(err)
	}
	if declared.Body != nil {
		probe.Body = e.Cloud.Secrets.Derive(ctx, want.Properties, probe.Body, declared.Body)
	}
	declared.Body = probe.Body
	return declared, nil
}

const secretInGrant = "a secret cannot be part of a grant, which is stored and shown"

func readAccessControl(want *Want) ([]iam.Binding, model.Faults) {
	n := want.Node
	for _, key := range slices.Sorted(maps.Keys(want.AccessControl)) {
		if key != "gcpIamPolicy" {
			return nil, n.Invalidf("accessControl."+key, "unknown key; the only one is gcpIamPolicy")
		}
	}
	given := want.AccessControl["gcpIamPolicy"]
	policy, isObject := value.Placeholders(given).(map[string]any)
	for key := range policy {
		if hint := document.Suggest(key, []string{"bindings"}); key != "bindings" && hint != "" {
			return nil, n.Invalidf("accessControl.gcpIamPolicy."+key, "unknown key%s", hint)
		}
	}
	bindings, err := iam.ParseBindings(policy["bindings"])
	switch {
	case value.Has[value.Secret](given) || value.Has[value.Sensitive](given) || value.Has[value.Withheld](given):
		return nil, n.Invalidf("accessControl", secretInGrant)
	case value.Has[value.Unknown](given) && (err != nil || !isObject):
		return nil, nil // a whole list or policy is still to come
	case given != nil && !isObject:
		return nil, n.Invalidf("accessControl.gcpIamPolicy", "must be a mapping with bindings")
	case err != nil:
		return nil, n.Invalidf("accessControl.gcpIamPolicy.bindings", "%v", err)
	case len(bindings) > 0 && (want.Type.Kind() != binding.Resource || !want.Type.Can(binding.IAM)):
		return nil, model.Faults{n.Fault(model.CodeNoAccessControl, "accessControl", "%s has no IAM policy", n.TypeName)}
	}
	return bindings, nil
}

// withhold finds the properties that stand for values that an import was not told. A manifest from Deployment
// Manager has "(redacted)" for each. In any other, that is ordinary text, unless it is the whole of a sensitive
// value, as in a config that was copied from there, or is still what the record was imported with.
func withhold(want *Want, verbatim bool, namesakes []*state.Record) map[string]any {
	mentions := func(leaf any) bool {
		text, _ := leaf.(string)
		return strings.Contains(text, value.Redacted)
	}
	if !value.Any(want.Node.Properties, mentions) {
		return want.Properties
	}
	written := value.Overlay(want.Node.Properties, sensitive.Rule(want.Type.Properties().Sensitive()).Mark(want.Node.Properties), func(leaf, marked any) any {
		if mentions(leaf) && (!verbatim || leaf == value.Redacted && value.Is[value.Sensitive](marked)) {
			return value.Withheld{Text: leaf.(string)}
		}
		return leaf
	})
	for _, r := range namesakes {
		written = value.Overlay(written, r.Properties, func(leaf, recorded any) any {
			if withheld, ok := recorded.(value.Withheld); ok && leaf == withheld.Text {
				return withheld
			}
			return leaf
		})
	}
	return value.Overlay(want.Properties, written, func(resolved, written any) any {
		if value.Is[value.Withheld](written) {
			return written
		}
		return resolved
	})
}

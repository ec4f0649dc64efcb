package deployment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// change is what one node needs, worked out from reads alone. An empty Action needs no step.
type change struct {
	Change
	node *node
	typ  *provider.Type
	kind kindName
	// definition is its custom provider's, if it has one.
	definition json.RawMessage

	// properties, accessControl and desired have references resolved and secrets pinned.
	properties, accessControl, desired map[string]any
	secrets                            secretLeaves
	// resource has the secrets' values, for calls.
	resource crud.Resource
	// declared is the identity as far as the config gives it; resource has the record's if that says more.
	declared    provider.Identity
	key, family string
	// members are the resources that it stands for, if it is a bundle.
	members []provider.Identity
	// found are the keys of those that existed before it listed them.
	found []string
	// unknown is set in a plan when some value comes only at apply time; followsNewcomer when
	// it comes from a resource that the deployment did not have before.
	unknown, followsNewcomer bool

	// record is what was stored for it, if anything.
	record *record
	live   *crud.Object
	// unread is set when the API would not say whether it exists.
	unread bool
	input  merge.Input
	merged merge.Result
	// formerDrift is what had drifted under the type that the resource moves from.
	formerDrift []merge.Change
	grants      grantChanges
	// response is an action's answer; read is set if it was fetched just now.
	response map[string]any
	read     bool
	// provider is what a type provider declares.
	provider customProvider
	acquired bool
	// supplanted is set when the live resource is another one under the recorded name.
	supplanted bool

	drift    []Field
	warnings []Warning
	// refusals forbid the change as it stands. A preview shows them; an apply fails on them.
	refusals Faults
}

func (c *change) warn(code, format string, args ...any) {
	c.warnings = append(c.warnings, Warning{Code: code, Resource: c.Resource, Message: fmt.Sprintf(format, args...)})
}

// warnOfRespelling names text that YAML has changed. The value is left out, since it may be a password.
func (c *change) warnOfRespelling() {
	for _, text := range c.node.Respelt {
		if path, err := document.ParsePath(text); err == nil && c.typ.TakesText(path) {
			at := c.node.Locate(append(document.Path{}.Field("properties"), path...))
			c.warn(warnValidation, "%s: properties.%s: YAML reads this as a boolean or a number, so it is not sent as it is "+
				"written (Yes becomes true, 010 becomes 8, 1.10 becomes 1.1); put quotes around it", at, text)
		}
	}
}

func (c *change) refuse(f Fault) {
	c.refusals = append(c.refusals, f)
	c.Refusal = cmp.Or(c.Refusal, f.Message)
}

func (c *change) schema() *provider.Field {
	if c.typ == nil {
		return nil
	}
	return c.typ.Field()
}

// assess works out the node's change. It returns what it has even when it fails.
func (s *session) assess(ctx context.Context, n *node) (*change, error) {
	c := &change{node: n, Change: Change{Resource: n.Name, Type: n.typeName}}
	if err := s.resolve(ctx, c); err != nil {
		return c, err
	}
	if err := s.findType(ctx, c); err != nil {
		return c, err
	}
	if c.typ == nil {
		s.assessUnseen(c)
		return c, nil
	}
	c.kind = kindOf(c.typ)
	defer c.refuseRedacted()
	if c.kind == providerKind {
		return c, s.assessProvider(ctx, c)
	}
	if err := s.declare(ctx, c); err != nil {
		return c, err
	}
	if err := s.match(ctx, c); err != nil {
		return c, err
	}
	c.spareUndeclared()
	c.spareRedacted()
	switch c.kind {
	case actionKind:
		return c, s.assessAction(ctx, c)
	case grantKind:
		return c, s.assessGrant(ctx, c)
	case switchKind:
		return c, s.assessSwitch(ctx, c)
	default:
		return c, s.assessResource(ctx, c)
	}
}

// assessUnseen plans a resource whose provider cannot be read until its own references resolve.
func (s *session) assessUnseen(c *change) {
	c.unknown, c.Action, c.Note = true, Create, "its type is known only once its provider exists"
	c.record = s.ledger.take(c.node, s.ledger.byName[c.Resource], func(r *record) bool { return r.Type == c.Type })
	if c.record != nil {
		c.Action = Update
	}
}

// resolve pins secrets and substitutes references, in that order: text that an API returns must
// not get to name a secret.
func (s *session) resolve(ctx context.Context, c *change) error {
	n := c.node
	n.growth.total = &s.grown
	n.growth.forget()
	properties, err := s.vault.pin(ctx, n.Properties)
	if err != nil {
		if !s.planning || !n.followsAChange() {
			return err
		}
		c.unknown = true // a dependency may be about to make the secret
	}
	if c.properties, err = s.substitute(c, "properties", properties); err != nil {
		return err
	}
	if err := n.growth.add(s.vault.revealedSize(c.properties)); err != nil {
		return Faults{n.fault(CodeConditionNotMet, "properties", "%v", err)}
	}
	c.accessControl, err = s.substitute(c, "accessControl", n.AccessControl)
	return err
}

// declare checks the properties against the type, and derives the identity and the desired body.
func (s *session) declare(ctx context.Context, c *change) error {
	n := c.node
	problems, warnings := c.typ.ValidateConfig(ctx, c.properties)
	faults := append(n.propertyFaults(problems), n.checkIgnoreRules(c.schema())...)
	if n.Action != "" && c.kind == resourceKind {
		faults = append(faults, n.fault(CodeConditionNotMet, "action", "%s is a collection, not a method; write it under type", n.Action))
	}
	faults = append(faults, c.readAccessControl()...)
	for _, warning := range warnings {
		c.warn(warnValidation, "%s", warning)
	}
	c.warnOfRespelling()
	for _, warning := range c.typ.Warnings() {
		if n.Action == "" {
			c.warn(warnType, "%s", warning)
		}
	}

	c.resource = s.address(c.typ, n.Name, c.properties, provider.Identity{})
	declared, err := s.crud.Declare(ctx, c.resource)
	if err == nil && strings.Contains(declared.Identity.String(), secretPrefix) {
		err = errors.New("a secret cannot be part of a resource's name, which is stored and shown")
	}
	if err != nil && len(faults) == 0 {
		faults = n.propertyFaults(err)
	}
	if len(faults) > 0 {
		return faults
	}
	c.desired = declared.Body
	if c.desired == nil {
		c.desired = map[string]any{}
	}
	if err := s.revealSecrets(ctx, c); err != nil {
		return err
	}
	c.resource.Identity, c.declared, c.members = declared.Identity, declared.Identity, declared.Members
	if declared.Grant != nil {
		c.grants.wanted = []crud.Binding{*declared.Grant}
	}
	s.setKey(ctx, c)
	return nil
}

func (s *session) revealSecrets(ctx context.Context, c *change) error {
	if !mentions(c.properties, secretPrefix) {
		return nil
	}
	c.resource.Properties = s.vault.reveal(c.properties)
	revealed, err := s.crud.Declare(ctx, c.resource)
	if err != nil {
		return c.node.propertyFaults(err)
	}
	c.secrets = secretLeaves{}
	c.desired = c.secrets.separate(s.vault, c.desired, revealed.Body).(map[string]any)
	return nil
}

// propertyFaults places problems with a node's properties in the user's file.
func (n *node) propertyFaults(err error) (faults Faults) {
	var problems document.Problems
	if !errors.As(err, &problems) {
		return Faults{n.fault(CodeConditionNotMet, "properties", "%v", err)}
	}
	for _, problem := range problems {
		path := "properties"
		if problem.Path != "" && !strings.HasPrefix(problem.Path, "[") {
			path += "."
		}
		faults = append(faults, n.fault(CodeConditionNotMet, path+problem.Path, "%s", problem.Message))
	}
	return faults
}

// draft is the record as it will be once the change is made, but for what the API answers.
func (c *change) draft() *record {
	n := c.node
	r := record{ID: n.recordID, Created: time.Now().UTC()}
	if c.record != nil {
		r = *c.record
	}
	r.Name, r.Kind, r.Type, r.Acquired, r.Intent = n.Name, c.kind, n.typeName, c.acquired, nil
	r.Identity, r.Key, r.Family, r.Undeclared = c.resource.Identity, c.key, c.family, false
	r.Written, r.Properties, r.AccessControl = nil, c.properties, c.accessControl
	if !sameBody(n.Properties, c.properties) {
		r.Written = n.Properties
	}
	r.DependsOn, r.Ignore, r.RuntimePolicy = n.dependencyNames(), pathTexts(n.ignore), n.runtimePolicy
	if r.Definition = ""; c.definition != nil {
		r.Definition = store.DefinitionHash(c.definition)
	}
	r.Grants, r.Found = slices.Clone(r.Grants), c.found
	return &r
}

// predicted is what references read from a change that has not been made.
func (c *change) predicted() result {
	r := result{changed: c.Action != "" && c.Action != Move, provider: c.provider}
	switch {
	case c.Action == Create && c.kind != providerKind || c.Action == Replace:
		r.created, r.newcomer = true, c.record == nil
	case c.typ == nil || c.Action == Run:
	default:
		r.known, r.record, r.body = true, c.draft(), c.response
		if c.live != nil {
			r.body = c.live.Body
		}
		if len(c.merged.Changes) > 0 {
			r.body = c.merged.Body
		}
	}
	return r
}

// unreadable reports whether a read was refused in a way that Google also uses for what is not
// there: a missing instance, a project not made yet, an API not enabled yet.
func unreadable(err error) bool {
	kind := upstream.KindOf(err)
	return kind == upstream.Denied || kind == upstream.APIDisabled
}

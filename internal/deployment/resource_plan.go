package deployment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
)

func (s *session) assessResource(ctx context.Context, c *change) error {
	n, r := c.node, c.record
	if r.intends(Create) && !r.Identity.Known() && !c.typ.Repeatable() {
		return Faults{n.doubt("an earlier create was sent and never answered, and the server makes this resource's name",
			"look for it in "+r.Identity.String()+"; adopt it with gateway import if it is there, or rename the resource in the config to create it again")}
	}
	if !c.resource.Identity.Known() {
		return s.planCreate(c)
	}
	if r == nil || r.Acquired {
		if err := s.requireUnowned(ctx, c); err != nil {
			return err
		}
	}
	live, err := s.read(ctx, c.resource, r)
	if unreadable(err) && !r.exists() && s.policy.Create != AcquireOnly {
		// Nothing is lost by trying: if it does exist, the create is refused.
		c.unread = true
		return s.planCreate(c)
	}
	if err != nil {
		return s.withWayOut(err, r)
	}
	if live == nil {
		return s.planCreate(c)
	}
	if err := s.planUpdate(ctx, c, live); err != nil {
		return err
	}
	return s.planGrants(ctx, c)
}

func (n *node) doubt(cause, hint string) Fault {
	f := n.fault(CodeOutcomeUnknown, "", "%s", cause)
	f.Hint = hint
	return f
}

// withWayOut tells how to get past a recorded resource that can no longer be reached.
func (s *session) withWayOut(err error, r *record) error {
	if r == nil || !unreadable(err) {
		return err
	}
	f := faultOf(err)
	f.Hint = strings.TrimSpace(f.Hint + " A refused call does not prove that it is gone, so it stays recorded. If it is gone, " +
		"remove it from the config, or delete the deployment, with --delete-policy=ABANDON.")
	return f
}

func (s *session) requireUnowned(ctx context.Context, c *change) error {
	owner, err := s.store.Owner(ctx, c.key)
	if err != nil || owner == nil {
		return err
	}
	return Faults{s.ownedElsewhere(c, owner.Project, owner.Deployment, owner.Resource)}
}

func (s *session) ownedElsewhere(c *change, project, deployment, resource string) Fault {
	owner := "a deployment of another project"
	if project == s.target.Project || s.target.Actor.Reaches(project) {
		owner = fmt.Sprintf("deployment %s of project %s, as %s", deployment, project, resource)
	}
	f := c.node.fault(CodeOwnedElsewhere, "", "%s belongs to %s", c.FullName, owner)
	f.Hint = "remove it there with --delete-policy=ABANDON first"
	return f
}

func (s *session) planCreate(c *change) error {
	n, r := c.node, c.record
	switch {
	case !c.typ.Can(provider.Create):
		return Faults{n.fault(CodeConditionNotMet, "type", "%s does not exist, and %s has no create method; "+
			"a provider's methodMap can name one", c.resource.Identity, c.Type)}
	case s.policy.Create == AcquireOnly && !r.exists() && !c.unknown:
		return Faults{n.fault(CodeConditionNotMet, "", "the create policy is ACQUIRE, but %s does not exist", c.resource.Identity)}
	}
	c.Action, c.acquired, c.live = Create, false, nil
	c.Fields = s.fields(c, merge.Diff(map[string]any{}, c.desired))
	c.grants.addAll()
	if r.exists() && !r.intends(Delete) && (s.planning || !n.followsARemake()) {
		c.Note = "it was deleted outside the gateway"
		s.guardData(c, "was deleted outside the gateway, and would be created again without its data")
	}
	return nil
}

// guardData lets a change lose data only if it applies a preview that showed as much.
func (s *session) guardData(c *change, what string) {
	if c.DataLoss = c.typ.HoldsData(); c.DataLoss && !s.consents(c.record) {
		c.refusals = append(c.refusals, dataLossFault(c.node.fault(CodeDataLoss, "", "%s %s", c.FullName, what)))
	}
}

func dataLossFault(f Fault) Fault {
	f.Hint = "preview this update and then apply the preview; gateway apply --yes also needs --allow-data-loss"
	return f
}

// planUpdate decides what a resource that exists needs, given one read of it.
func (s *session) planUpdate(ctx context.Context, c *change, live *crud.Object) error {
	n, r := c.node, c.record
	c.supplanted = r != nil && replacedOutside(r, live)
	if r == nil {
		if s.policy.Create == CreateOnly {
			return Faults{n.fault(CodeConditionNotMet, "", "the create policy is CREATE, but %s exists already", c.FullName)}
		}
		c.Action, c.acquired = Acquire, s.policy.Create != AcquireOnly
	} else if r.Acquired && !c.acquired {
		c.Action = Acquire
	} else if c.supplanted && s.policy.Create != AcquireOnly {
		c.acquired = true
	}
	if c.acquired && (r == nil || !r.Acquired) {
		c.warn(warnAcquired, "%s was not made by this deployment, so it is acquired and will never be deleted; "+
			"the ACQUIRE create policy takes ownership", c.FullName)
	}

	s.noteFound(ctx, c, live)
	s.readFormerDrift(ctx, c)
	s.compare(ctx, c, live)
	if len(c.merged.Changes) == 0 && live.State == crud.Ready {
		return nil
	}
	if c.Action != Acquire {
		c.Action = Update
	}
	if len(c.merged.Changes) == 0 {
		c.Note = strings.TrimSuffix("it is not ready: "+s.vault.scrub(live.Reason), ": ")
	}
	c.NoPrecondition = !c.typ.HasPrecondition()
	if s.planReplacement(c); c.Action != Replace {
		s.checkUpdate(ctx, c)
	}
	return nil
}

// checkUpdate refuses what the resource cannot take as it now is. Values that are not known yet may well
// turn out the same, so they are checked only when they are written.
func (s *session) checkUpdate(ctx context.Context, c *change) {
	certain := slices.DeleteFunc(changedPaths(c.merged.Changes), func(path document.Path) bool {
		return slices.ContainsFunc(c.Fields, func(f Field) bool { return f.Unknown && f.Path == path.String() })
	})
	if err := s.crud.CheckUpdate(ctx, c.resource, c.live, crud.Write{Body: c.merged.Body, Paths: certain}); err != nil {
		c.refuse(c.node.fault(CodeConditionNotMet, "", "%v", err))
	}
}

// replacedOutside reports whether the live resource is another one under the recorded name.
func replacedOutside(r *record, live *crud.Object) bool {
	field, recorded, _ := strings.Cut(r.Birthmark, "=")
	liveField, now, _ := strings.Cut(birthmark(live.Body), "=")
	return r.Exists && field == liveField && recorded != now
}

// compare merges the declared fields into one read.
func (s *session) compare(ctx context.Context, c *change, live *crud.Object) {
	c.live, c.input = live, s.mergeInput(ctx, c.schema(), c.record, live)
	c.input.Desired, c.input.Ignore, c.input.FixDrift = c.desired, c.node.ignore, s.policy.FixDrift
	c.merged = merge.Merge(c.input)
	c.keepFormerDrift()
	c.Fields, c.drift = s.fields(c, c.merged.Changes), s.fields(c, c.merged.Drift)
}

// mergeInput has what was stored and what is live.
func (s *session) mergeInput(ctx context.Context, schema *provider.Field, r *record, live *crud.Object) merge.Input {
	in := merge.Input{
		Live: live.Body, Schema: crud.SchemaOf(schema), Conceal: s.vault.concealEcho,
		Same: func(declared, live string) bool { return s.sameButForProject(ctx, declared, live) },
	}
	if r != nil {
		in.Applied, in.Observed, in.Unconfirmed = r.Applied, r.Observed, parsePaths(r.Unconfirmed)
		if !r.Exists {
			// Our create made it, but its answer was never recorded.
			in.Observed, _ = s.observeCreate(schema, r.Applied, live)
		}
	}
	return in
}

func (s *session) observeCreate(schema *provider.Field, desired map[string]any, made *crud.Object) (map[string]any, []document.Path) {
	in := merge.Input{Desired: desired, Schema: crud.SchemaOf(schema), Conceal: s.vault.concealEcho}
	return merge.Observe(in, merge.Merge(in), made.Body)
}

// planReplacement turns an update into a replacement if no method can make it.
func (s *session) planReplacement(c *change) {
	n := c.node
	fixed := pathTexts(c.typ.Unchangeable(changedPaths(c.merged.Changes)))
	var forcing []string
	for i, field := range c.Fields {
		// A value that is not known yet may well turn out the same, unless its source is new.
		if _, isFixed := slices.BinarySearch(fixed, field.Path); isFixed && (!field.Unknown || c.followsNewcomer) {
			c.Fields[i].ForcesReplacement, forcing = true, append(forcing, field.Path)
		}
	}
	if len(forcing) == 0 {
		return
	}
	c.Action, c.NoPrecondition = Replace, false
	obstacle := ""
	switch {
	case c.acquired:
		obstacle = "it was only acquired, so it is never deleted"
	case c.record == nil:
		obstacle = "it has first to be acquired as it is"
	case s.policy.Delete == AbandonResources:
		obstacle = "the delete policy is ABANDON"
	case !n.allowReplace:
		obstacle = "it does not have metadata.allowReplace: true"
	}
	for _, path := range forcing {
		if obstacle != "" {
			c.refuse(n.fault(CodeNoUpdateMethod, "properties."+path,
				"no method can update %s, so the resource would have to be deleted and created again, but %s", path, obstacle))
		}
	}
	if c.record != nil {
		s.guardData(c, "would be deleted with its data and created again")
	}
}

// report adds the warnings that follow from the last comparison.
func (s *session) report(c *change) []Warning {
	warnings := slices.Clone(c.warnings)
	add := func(code, message string, fields []Field) {
		if len(fields) == 0 {
			return
		}
		paths := make([]string, len(fields))
		for i, field := range fields {
			paths[i] = field.Path
		}
		text := fmt.Sprintf(message, strings.Join(slices.Compact(paths), ", "))
		warnings = append(warnings, Warning{Code: code, Resource: c.Resource, Message: text})
	}
	add(warnDrift, "drift: %s changed outside the gateway and stays so; --fix-drift puts the config's value back", c.allDrift())
	add(warnHeldBack, "metadata.ignoreChanges holds back the config's change to %s", s.fields(c, c.merged.HeldBack))
	return warnings
}

func (c *change) allDrift() []Field { return slices.Concat(c.drift, c.grants.drift) }

// Package compare holds what a config wants against a record and a live resource, and words the differences for people.
package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/value"
)

// Comparison is the merge of what is wanted into one read.
type Comparison struct {
	merge.Result
	Input merge.Input
	Live  *crud.Object

	reader *cloud.Reader
	want   *engine.Want
	have   *state.Record
}

// New compares. The record is nil at first contact.
func New(ctx context.Context, reader *cloud.Reader, want *engine.Want, have *state.Record, live *crud.Object) Comparison {
	c := Comparison{Live: live, reader: reader, want: want, have: have}
	in := inputOf(reader, want.Type, have, live)
	in.Desired = value.Bare(want.Body)
	in.Applied = withoutOutdatedSecrets(ctx, reader.Secrets, want, have, in.Applied)
	in.Ignore = want.Ignore
	in.Exact = want.Node.Exact
	in.FixDrift = want.Policy.FixDrift
	return c.merged(ctx, in).withFormerDrift(ctx)
}

// withoutOutdatedSecrets makes an edit of each secret that has the name which was applied, and another value. That
// happens when a secret is made again, and numbers its versions anew.
func withoutOutdatedSecrets(ctx context.Context, vault *secret.Vault, want *engine.Want, have *state.Record, applied map[string]any) map[string]any {
	if have == nil || len(have.Echoes) == 0 || want.Recalled || !value.Has[value.Secret](applied) {
		return applied
	}
	desired := value.Bare(want.Body)
	return value.Map(applied, func(leaf any) any {
		sent, isSecret := leaf.(value.Secret)
		if !isSecret || !value.Any(desired, func(wanted any) bool { return wanted == leaf }) {
			return leaf
		}
		if now, err := vault.Text(ctx, sent); err != nil || slices.Contains(have.Echoes, vault.Digest(now).Text) {
			return leaf
		}
		return vault.Seal("")
	})
}

// inputOf has what was stored and what is live.
func inputOf(reader *cloud.Reader, t *provider.Type, have *state.Record, live *crud.Object) merge.Input {
	in := merge.Input{Live: live.Body, Schema: crud.SchemaOf(t.Field()), Conceal: reader.Secrets.Conceal, Project: merge.Project{ID: reader.Target.Project}}
	if have == nil {
		return in
	}
	in.Applied = value.Bare(have.Applied)
	in.Observed = have.Observed
	in.Unconfirmed = state.ParsePaths(have.Unconfirmed)
	if !have.Made() { // our create made it, but its answer was never recorded
		in.Observed = ObserveCreate(reader, t, have.Applied, live.Body)
	}
	return in
}

func (c Comparison) merged(ctx context.Context, in merge.Input) Comparison {
	c.Result = merge.Merge(in)
	if c.NeedsProjectNumber {
		in.Project.Number = c.reader.ProjectNumber(ctx)
		c.Result = merge.Merge(in)
	}
	c.Input = in
	return c
}

// withFormerDrift keeps drift when a resource moves to another version of its API. That may keep the same value
// under another path, where what was applied says nothing about it, so drift looks like an edit. It is known
// again by its values, and the merge is made as if the new body had been applied but for the real edits.
func (c Comparison) withFormerDrift(ctx context.Context) Comparison {
	if !c.have.Made() || c.have.Type == c.want.Node.TypeName || c.Input.FixDrift {
		return c
	}
	former, err := c.reader.Recorded(ctx, c.have)
	if err != nil {
		return c // the move may be the way off a provider that no longer works
	}
	live, err := c.reader.Read(ctx, former, c.have)
	if err != nil || live == nil {
		return c
	}
	in := inputOf(c.reader, former.Type, c.have, live)
	in.Desired = in.Applied
	formerDrift := c.merged(ctx, in).Drift
	edits := slices.DeleteFunc(slices.Clone(c.Changes), func(change merge.Change) bool {
		return slices.ContainsFunc(formerDrift, func(drift merge.Change) bool {
			return fmt.Sprint(drift.From) == fmt.Sprint(change.From) && fmt.Sprint(drift.To) == fmt.Sprint(change.To)
		})
	})
	if len(edits) == len(c.Changes) {
		return c
	}
	in = c.Input
	in.Applied = c.Applied
	in.Observed, _ = merge.Observe(c.Input, c.Result, c.Body)
	in.Unconfirmed = merge.Touched(edits)
	return c.merged(ctx, in)
}

// ObserveCreate returns what to record as observed of a resource that was made from a body.
func ObserveCreate(reader *cloud.Reader, t *provider.Type, applied, made map[string]any) map[string]any {
	in := merge.Input{Desired: value.Bare(applied), Schema: crud.SchemaOf(t.Field()), Conceal: reader.Secrets.Conceal}
	observed, _ := merge.Observe(in, merge.Result{Applied: in.Desired}, made)
	return observed
}

// Echoes returns the digests of the sensitive values that a want sends.
func Echoes(ctx context.Context, reader *cloud.Reader, want *engine.Want) []string {
	return reader.Secrets.Echoes(ctx, sensitive.Rule(want.Type.Properties().Sensitive()).Mark(want.Body))
}

// Written returns a record once the changes, if there are any, have become the given resource.
// It also lists the changes that read back as if they were never made.
func (c *Comparison) Written(ctx context.Context, r state.Record, after map[string]any) (_ state.Record, ineffective []document.Path) {
	r.Observed, ineffective = merge.Observe(c.Input, c.Result, after)
	r.Applied = c.marked(c.Applied)
	r.Unconfirmed = nil
	r.Echoes = Echoes(ctx, c.reader, c.want)
	r.Baseline = c.BaselineAfter(ctx, &r, after)
	return r.Seen(after), slices.DeleteFunc(ineffective, func(path document.Path) bool { return c.holdsSecretAt(ctx, path, after) })
}

// holdsSecretAt is for a change that reads back as before because a secret's new version has the old one's value.
func (c *Comparison) holdsSecretAt(ctx context.Context, path document.Path, after map[string]any) bool {
	sent, _ := value.At(c.Body, path)
	if !value.Has[value.Secret](sent) {
		return false
	}
	revealed, _ := c.reader.Secrets.Reveal(ctx, c.Body) // it was read for the write
	sent, _ = value.At(revealed, path)
	live, _ := value.At(after, path)
	return value.Equal(sent, live)
}

// marked makes a body's leaves Sensitive again where they were before the merge.
func (c *Comparison) marked(body map[string]any) map[string]any {
	sources := []map[string]any{c.want.Body}
	if c.have != nil {
		sources = append(sources, c.have.Applied)
	}
	for _, source := range sources {
		if value.Has[value.Sensitive](source) {
			body = value.Overlay(body, source, func(leaf, was any) any {
				if value.Is[value.Sensitive](was) && value.Bare(was) == leaf {
					return was
				}
				return leaf
			})
		}
	}
	return body
}

// InDoubt returns a record for the time when a write of some changes may or may not have landed: as it was, with
// the written fields counting as declared, and depending on both what it did and what it will.
func (c *Comparison) InDoubt(ctx context.Context, r state.Record, written []merge.Change) state.Record {
	doubted := slices.Concat(c.Input.Unconfirmed, merge.Touched(written))
	r.Baseline = c.formerBaseline(ctx)
	if len(written) > 0 {
		r.Baseline = c.keeper().InDoubt(ctx, r.Baseline, c.before())
		doubted = append(doubted, c.restatedInForce()...)
	}
	r.Applied = c.marked(c.Input.Applied)
	r.Observed = c.Input.Observed
	r.Unconfirmed = state.PathTexts(doubted)
	r.Echoes = Echoes(ctx, c.reader, c.want)
	if c.have != nil {
		r.Echoes = state.Union(r.Echoes, c.have.Echoes)
		r.DependsOn = state.Union(r.DependsOn, c.have.DependsOn)
	}
	return r.Seen(c.Live.Body)
}

// restatedInForce returns the restated fields that are live as declared. The server may take one back in a write
// that then fails, and that is no drift.
func (c *Comparison) restatedInForce() []document.Path {
	return slices.DeleteFunc(c.want.Type.Updates().Restated(), func(path document.Path) bool {
		declared, isDeclared := value.At(c.Input.Desired, path)
		live, _ := value.At(c.Live.Body, path)
		return !isDeclared || !value.Equal(declared, live)
	})
}

// Write is the merged body with its secrets, and the paths that an update must name. With no change, it names
// every declared field, to try a failed rollout again.
func (c *Comparison) Write(ctx context.Context) (crud.Write, error) {
	t := c.want.Type
	// Merge also carries fields that the server hides. Those go only with a change beside them, unless the API forgets them.
	named := slices.DeleteFunc(slices.Clone(c.Paths), func(path document.Path) bool {
		return !t.Updates().Restates(path) && !slices.ContainsFunc(c.Changes, func(change merge.Change) bool { return change.Path[0] == path[0] })
	})
	if len(c.Changes) == 0 {
		for _, key := range slices.Sorted(maps.Keys(c.want.Body)) {
			named = append(named, document.Path{}.Field(key))
		}
	}
	body, err := c.reader.Secrets.Reveal(ctx, c.Body)
	return crud.Write{
		Body:  body,
		Paths: slices.DeleteFunc(named, func(path document.Path) bool { return len(t.Routes().Unchangeable([]document.Path{path})) > 0 }),
	}, err
}

// Paths returns the path of each change.
func Paths(changes []merge.Change) []document.Path {
	paths := make([]document.Path, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// AsIfWritten returns the record that a first write of the declared fields would have left, with no such write. So
// wherever the live resource differs, it has drifted: but for the fields that nobody can have changed, which only
// the server has respelt.
func (c *Comparison) AsIfWritten(ctx context.Context, r state.Record) (_ state.Record, drift []model.Field) {
	after := map[string]any{}
	maps.Copy(after, c.Live.Body)
	drifted := map[string]bool{}
	for _, path := range Paths(c.Changes) {
		if top := path[0].Key; len(c.want.Type.Routes().Unchangeable([]document.Path{path})) == 0 {
			after[top] = c.Body[top]
			drifted[top] = true
		}
	}
	for i, field := range c.Fields(c.Changes) {
		if drifted[c.Changes[i].Path[0].Key] {
			field.Reason = model.ByDrift
			drift = append(drift, field)
		}
	}
	r, _ = c.Written(ctx, r, after)
	r.Applied = c.want.Body
	r.Baseline = c.keeper().Granted(ctx, c.want.Resource, &r, c.want.Grants)
	// A withheld value is not stored from the live resource either. So the first that a config gives is compared
	// with the live one, and if they differ that is drift.
	seen := ObserveCreate(c.reader, c.want.Type, c.want.Body, c.Live.Body)
	seen = value.Overlay(seen, c.want.Body, withheldOr)
	r.Observed = value.Overlay(value.Overlay(r.Observed, c.want.Body, withheldOr), seen, func(observed, live any) any {
		if value.Is[value.Withheld](observed) {
			return live // nothing, if the API hides it
		}
		return observed
	})
	return r.Seen(c.Live.Body), drift
}

func withheldOr(leaf, declared any) any {
	if value.Is[value.Withheld](declared) {
		return declared
	}
	return leaf
}

// AppliedWithAdditions gives a provider's update steps the last body as if it had declared the additions that
// metadata.exact removes. A step that keeps other people's elements would otherwise put them back.
func (c *Comparison) AppliedWithAdditions(applied map[string]any) map[string]any {
	for _, change := range c.Changes {
		if top := change.Path[0].Key; applied != nil && change.Reason == merge.Drift && change.Cleared && len(change.Path) <= 2 {
			if list, isList := c.Live.Body[top].([]any); isList {
				applied = maps.Clone(applied)
				applied[top] = list
			}
		}
	}
	return applied
}

// Package kinds has the ways in which something can be deployed, one to a file. This file chooses among them, and
// has what several share.
package kinds

import (
	"context"
	"iter"

	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/compare"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/grants"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/store"
)

// NewEngine returns an engine that has all the kinds, and reads through a client that is held to the actor's reach.
func NewEngine(ctx context.Context, t model.Target, client *verbs.Client, s *store.Store, catalog *provider.Catalog) (*engine.Engine, error) {
	reader, err := cloud.NewReader(ctx, t, client, s, catalog)
	return &engine.Engine{Cloud: reader, Kinds: kinds{base{reader}}}, err
}

type kinds struct{ base }

func (k kinds) Of(t *provider.Type) engine.Kind {
	if shutdown := t.Traits().Shutdown(); shutdown != nil {
		return shuttingDown{k.whileServed(t), shutdown}
	}
	return k.whileServed(t)
}

func (k kinds) whileServed(t *provider.Type) engine.Kind {
	switch {
	case t.Kind() == binding.Action:
		return action(k)
	case t.Kind() == binding.Grant:
		return grant(k)
	case t.Kind() == binding.Switch:
		return service(k)
	case t.Kind() == binding.TypeProvider:
		return typeProvider(k)
	case t.Traits().Each() != "":
		return recordList{resource(k)}
	case t.Traits().SecretVersion() != nil:
		return secretVersion{resource(k), t.Traits().SecretVersion()}
	}
	return resource(k)
}

// OfRecord needs the type only to tell the sorts of one kind apart, so a record whose type is lost still has a kind.
func (k kinds) OfRecord(ctx context.Context, r *state.Record) engine.Kind {
	if t, err := k.cloud.Types.Recorded(ctx, r); err == nil && k.Of(t).Traits().Name == r.Kind {
		return k.Of(t)
	}
	switch r.Kind {
	case state.KindAction:
		return action(k)
	case state.KindGrant:
		return grant(k)
	case state.KindService:
		return service(k)
	case state.KindProvider:
		return typeProvider(k)
	}
	return resource(k)
}

type base struct{ cloud *cloud.Reader }

// Confirm is for the kinds whose records never have an intent.
func (base) Confirm(_ context.Context, r state.Record, _ *provider.Type, _ map[string]any) state.Record {
	return r.After(state.Succeeded)
}

// requireNoOwner refuses what another deployment owns.
func (b base) requireNoOwner(ctx context.Context, want *engine.Want, fullName string) error {
	owner, err := b.cloud.Owner(ctx, want.Key)
	if err != nil || owner == nil {
		return err
	}
	return engine.OwnedElsewhere(want.Node.Fault("", "", ""), fullName, b.cloud.Target, owner)
}

// planRelease begins the removal of a grant or a service, which may be wanted by others.
func (b base) planRelease(ctx context.Context, removal engine.Removal, key string) (engine.Step, error) {
	step := b.succeeded(removal)
	fate, err := grants.FateOf(ctx, b.cloud, removal.Context, key, removal.Record.ID)
	switch fate {
	case grants.Goes:
		step.Revokes = []string{key}
	case grants.Moves, grants.Moved:
		step.Action = model.Abandon
		step.Note = string(fate)
	default:
		step.Abandon(string(fate))
	}
	return step, err
}

// succeeded begins a deletion that needs no consent, showing the successor's changes if there is one.
func (b base) succeeded(removal engine.Removal) engine.Step {
	step := removal.Step(model.Delete)
	if removal.Successor != nil {
		step.Fields = compare.Properties(b.cloud, removal.Successor, removal.Record)
		for i := range step.Fields {
			step.Fields[i].ForcesReplacement = true
		}
	}
	return step
}

// inDoubt is the error of a write that was never answered, and may not be repeated.
func inDoubt(want *engine.Want, cause, hint string) error {
	f := want.Node.Fault(model.CodeOutcomeUnknown, "", "%s", cause)
	f.Hint = hint
	return model.Faults{f}
}

// A search is one way in which a record can be a resource's.
type search = iter.Seq[engine.Candidate]

// among looks records up only when the search gets that far. A nil test takes them all.
func among(records func() []*state.Record, fits func(*state.Record) bool) search {
	return func(yield func(engine.Candidate) bool) {
		for _, r := range records() {
			if (fits == nil || fits(r)) && !yield(engine.Candidate{Record: r}) {
				return
			}
		}
	}
}

// oneOf is among for records that are alike, of which there may be as many as there are resources to match.
func oneOf(records func() []*state.Record) search {
	return func(yield func(engine.Candidate) bool) {
		if alike := records(); len(alike) > 0 {
			yield(engine.Candidate{Record: alike[0], Alike: alike})
		}
	}
}

func inTurn(searches ...search) search {
	return func(yield func(engine.Candidate) bool) {
		for _, s := range searches {
			for candidate := range s {
				if !yield(candidate) {
					return
				}
			}
		}
	}
}

func byName(want *engine.Want, records *state.Index, fits func(*state.Record) bool) search {
	return among(func() []*state.Record { return records.Named(want.Node.Name) }, fits)
}

func byKey(want *engine.Want, records *state.Index) search {
	return among(func() []*state.Record { return records.WithKey(want.Key) }, nil)
}

// matchClaim matches a grant or a service. Several resources may ask for one, each with a record of its own.
func matchClaim(want *engine.Want, records *state.Index) search {
	switch {
	case want.Key != "":
		return inTurn(
			byName(want, records, func(r *state.Record) bool { return r.Key == want.Key }),
			oneOf(func() []*state.Record { return records.RenamedClaims(want.Key) }))
	case want.Follows.New:
		return inTurn() // it takes its identity from something new, so it is new too
	}
	return byName(want, records, nil) // what it refers to keeps its identity, so it will most likely keep its own
}

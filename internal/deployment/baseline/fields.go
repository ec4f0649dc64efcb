// Package baseline remembers the fields and grants of a resource that no config declares, and finds what someone
// else has changed in them.
package baseline

import (
	"context"
	"slices"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/value"
)

// Keeper keeps the baselines of one type's resources.
type Keeper struct {
	Cloud *cloud.Reader
	Type  *provider.Type
}

// Snapshot is a live resource, with the record that says what was declared of it at the time.
type Snapshot struct {
	Record *state.Record
	Body   map[string]any
}

// keepsFields is false where nothing tells a setting from the server's own state.
func (k Keeper) keepsFields() bool { return k.Type.Can(binding.Get) && k.Type.Field() != nil }

func (k Keeper) input(s Snapshot) merge.Input {
	return merge.Input{
		Applied: value.Bare(s.Record.Applied), Observed: s.Record.Observed, Live: s.Body,
		Ignore: state.ParsePaths(s.Record.Ignore), Unconfirmed: state.ParsePaths(s.Record.Unconfirmed),
		Schema: crud.SchemaOf(k.Type.Field()), Conceal: k.Cloud.Secrets.Conceal,
	}
}

// Created returns the baseline of a resource that we have just made. Its policy is known only if that starts empty.
func (k Keeper) Created(ctx context.Context, made Snapshot) state.Baseline {
	var b state.Baseline
	if k.keepsGrants() && !k.Type.Traits().HasInitialGrants() {
		b.Grants = encodeGrants(nil)
	}
	return k.Taken(ctx, b, made)
}

// Taken returns a baseline whose fields are the resource's as it now is.
func (k Keeper) Taken(ctx context.Context, b state.Baseline, now Snapshot) state.Baseline {
	if k.keepsFields() {
		b.Fields = k.newSeal(ctx, now).close(merge.Remainder(k.input(now)))
		b.FieldsBefore = nil
	}
	return b
}

// InDoubt returns a baseline for the time when a write may or may not have landed. Whatever then differs from the
// resource as it was before counts as that write's doing.
func (k Keeper) InDoubt(ctx context.Context, b state.Baseline, before Snapshot) state.Baseline {
	if b.Fields != nil && b.FieldsBefore == nil {
		b.FieldsBefore = k.newSeal(ctx, before).close(merge.Remainder(k.input(before)))
	}
	return b
}

// Advanced moves a baseline on by what our own write, or a new declaration, has changed. One that is not known or
// cannot be read is taken anew.
func (k Keeper) Advanced(ctx context.Context, b state.Baseline, before, after Snapshot) state.Baseline {
	if b.Fields == nil || !k.keepsFields() {
		return k.Taken(ctx, b, after)
	}
	if b.FieldsBefore == nil && value.Equal(before.Body, after.Body) && value.Equal(before.Record.Applied, after.Record.Applied) {
		return b
	}
	s := k.newSeal(ctx, before, after)
	known, err := s.open(b.Fields)
	was := merge.Remainder(k.input(before))
	if err == nil && b.FieldsBefore != nil {
		was, err = s.open(b.FieldsBefore)
	}
	if err != nil {
		return k.Taken(ctx, b, after)
	}
	in := k.input(after)
	b.Fields = s.close(merge.Advance(in.Schema, known, was, merge.Remainder(in)))
	b.FieldsBefore = nil
	return b
}

// Departures lists the undeclared fields that someone else has changed. What the baseline hides is a Digest in them.
func (k Keeper) Departures(now Snapshot) ([]merge.Departure, error) {
	if now.Record.Baseline.Fields == nil || !k.keepsFields() {
		return nil, nil
	}
	s := k.plainSeal(now)
	known, err := s.open(now.Record.Baseline.Fields)
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(merge.Departures(k.input(now), known), func(d merge.Departure) bool {
		return d.Live != nil && value.Any(d.Baseline, s.isForeign)
	})
	for i, d := range found {
		found[i].Keys = s.hide(d.Keys).([]any)
		found[i].Live = s.hide(d.Live)
		found[i].Baseline = s.hide(d.Baseline)
	}
	return found, nil
}

// Lacks names the part of a record's baseline that is not known, or returns "".
func (k Keeper) Lacks(r *state.Record) string {
	fields := k.keepsFields() && r.Baseline.Fields == nil
	grants := k.keepsGrants() && r.Baseline.Grants == nil
	switch {
	case fields && grants:
		return "fields and grants"
	case fields:
		return "fields"
	case grants:
		return "grants"
	}
	return ""
}

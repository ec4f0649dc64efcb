package compare

import (
	"context"
	"errors"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/baseline"
	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/grants"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/value"
)

func (c *Comparison) keeper() baseline.Keeper {
	return baseline.Keeper{Cloud: c.reader, Type: c.want.Type}
}

// BaselineAfter returns the baseline for a record, once the changes have become the given resource.
func (c *Comparison) BaselineAfter(ctx context.Context, r *state.Record, after map[string]any) state.Baseline {
	return c.keeper().Advanced(ctx, c.formerBaseline(ctx), c.before(), baseline.Snapshot{Record: r, Body: after})
}

// formerBaseline is the part of the record's baseline that still says something of the live resource.
func (c *Comparison) formerBaseline(ctx context.Context) state.Baseline {
	if !c.have.Made() || c.have.Supplanted(c.Live.Body, c.want.Operation, c.want.Type.Traits().Timeout()) {
		return state.Baseline{}
	}
	if c.have.Type != c.want.Node.TypeName {
		former, err := c.reader.Types.Recorded(ctx, c.have)
		if err != nil || !slices.Equal(former.Field().Names(), c.want.Type.Field().Names()) {
			return state.Baseline{Grants: c.have.Baseline.Grants} // this version of the API has other fields
		}
	}
	return c.have.Baseline
}

// before goes by an adopted resource's record as it is stored, where all its fields count as declared.
func (c *Comparison) before() baseline.Snapshot {
	before := baseline.Snapshot{Record: c.have, Body: c.Live.Body}
	if c.have != nil && c.have.Undeclared {
		for _, stored := range c.want.Records.Named(c.have.Name) {
			if stored.ID == c.have.ID {
				before.Record = stored
			}
		}
	}
	return before
}

// AddUndeclared adds to a step's drift what someone has changed beyond all that the record declares.
func (c *Comparison) AddUndeclared(ctx context.Context, step *engine.Step) error {
	keeper := c.keeper()
	if part := keeper.Lacks(c.have); part != "" {
		step.Warnf(model.WarnNoBaseline, "it has no baseline of its undeclared %s, so changes to those are not shown; its next update takes one", part)
	}
	departures, damaged := keeper.Departures(c.before())
	step.Drift = append(step.Drift, c.departedFields(departures)...)

	added, removed, unread := keeper.GrantDepartures(ctx, c.want.Resource, c.have)
	for _, b := range added {
		step.Drift = append(step.Drift, grants.Field(b, false, model.ByUndeclared))
	}
	for _, b := range removed {
		step.Drift = append(step.Drift, grants.Field(b, true, model.ByUndeclared))
	}
	if cloud.IsUnreadable(unread) { // to deploy a resource with no grants takes no right to read its policy
		step.Warnf(model.WarnNoBaseline, "its policy cannot be read, so undeclared grants are not shown: %v", unread)
		return damaged
	}
	return errors.Join(damaged, unread)
}

func (c *Comparison) departedFields(departures []merge.Departure) (fields []model.Field) {
	if len(departures) == 0 {
		return nil
	}
	m := newMasker(c.reader, c.want, c.have, []map[string]any{c.Live.Body})
	scrub := engine.Scrubber(c.reader, c.want, c.have).Func()
	for _, d := range departures {
		was := hideDigests(m.live(d.Baseline, d.Path, nil))
		field := model.Field{
			Path:   d.Path.String(),
			From:   value.Show(hideDigests(m.live(d.Live, d.Path, was))),
			To:     value.Show(was),
			Reason: model.ByUndeclared,
		}
		if label := d.Label(); label != field.Path {
			field.Label = scrub(label)
		}
		fields = append(fields, field)
	}
	return fields
}

func hideDigests(v any) any {
	return value.Map(v, func(leaf any) any {
		if value.Is[value.Digest](leaf) {
			return value.Hide(leaf)
		}
		return leaf
	})
}

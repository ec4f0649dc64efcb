package draws

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// maxProbes bounds the runs that look for what a leaf depends on. A choice of one in two takes several to show.
const maxProbes = 16

// carry puts the values of earlier manifests into a new one.
//
// It runs the earlier config and the new one with the same few seeds. A leaf that differs from seed to seed was
// drawn. If it differs alike in both configs, it is the same draw, and gets the value that the earlier manifest has.
type carry struct {
	now      *runner
	target   model.Target
	manifest *template.Manifest
	leaves   map[position]leaf

	// kept has the leaves that are decided. Doubtful has those that rest on an earlier draw and may not have its value.
	kept     map[position]any
	doubtful map[position]bool
	// unread is set if an earlier config no longer expands.
	unread bool
}

func newCarry(now *runner, manifest *template.Manifest, t model.Target) *carry {
	return &carry{now: now, target: t, manifest: manifest, leaves: leavesOf(manifest), kept: map[position]any{}, doubtful: map[position]bool{}}
}

// from decides the leaves that rest on one manifest's draws, and that no other has decided.
func (c *carry) from(ctx context.Context, earlier Earlier) error {
	then, err := c.runnerOf(ctx, earlier)
	if err != nil {
		return err
	}
	again, err := then.run(ctx)
	// An imported config may never have worked here. Any other failure may pass, and must not cost a password.
	if faults, ok := errors.AsType[model.Faults](err); ok && faults[0].Code == model.CodeExpansion {
		c.unread = true
		return nil
	} else if err != nil {
		return err
	}
	again.Discard(ctx)
	if len(again.Streams) == 0 {
		return nil
	}
	// The manifest, and a plain run and a probe of each config, are held at once.
	held := budget.Leaves(5 * len(c.leaves))
	defer budget.Return(ctx, held)
	if err := budget.Take(ctx, held); err != nil {
		return err
	}
	m, err := recall(ctx, then, again, earlier.Manifest)
	if err != nil {
		return err
	}
	if c.target.Actor.Untrusted {
		m.forgetHidden(earlier.Visible)
	}
	return c.decide(ctx, m)
}

func (c *carry) decide(ctx context.Context, m *memory) error {
	runs := []map[position]leaf{c.leaves}
	for _, name := range m.probes {
		probed, err := c.now.probe(ctx, name, m.streams)
		if err != nil {
			return err
		}
		runs = append(runs, probed)
	}
	for at, l := range c.leaves {
		versions := versionsAt(runs, at)
		if _, decided := c.kept[at]; decided || !varies(versions) {
			continue
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		kept, certain := m.valueFor(l, versions)
		c.kept[at] = kept
		c.doubtful[at] = !certain && m.differs
	}
	return nil
}

// runnerOf expands an earlier config with all that it read then, so that only its draws can come out otherwise.
func (c *carry) runnerOf(ctx context.Context, earlier Earlier) (*runner, error) {
	env, err := c.now.expander.Env(ctx, c.target, earlier.Source, time.Unix(earlier.Draws.Time, 0))
	if earlier.Draws.User != "" {
		env.Username = earlier.Draws.User
	}
	env.Output = func(name reference.OutputName) (any, error) {
		for _, bound := range earlier.Manifest.BoundOutputs {
			if bound.Name == name {
				return bound.Value, nil
			}
		}
		return value.NewUnknown(name.String()), nil
	}
	return &runner{expander: c.now.expander, source: earlier.Source, env: env, seed: c.now.seed}, err
}

// changed reports whether the result has a value that the seed does not give.
func (c *carry) changed() bool {
	for at, kept := range c.kept {
		if kept != c.leaves[at].value {
			return true
		}
	}
	return false
}

func (c *carry) result() *template.Manifest {
	result := mapLeaves(c.manifest, func(at position, l leaf) any {
		if kept, decided := c.kept[at]; decided {
			return kept
		}
		return l.value
	})
	result.Warnings = slices.Concat(result.Warnings, c.doubts())
	return result
}

// doubts has a warning for each resource in which a value may not have been kept.
func (c *carry) doubts() (warnings document.Problems) {
	const message = "%s has a random value that could not be matched with an earlier one, so it may differ from what the deployment has elsewhere"
	if c.unread {
		warnings = append(warnings, document.Problem{Message: "the earlier config no longer expands, so any random values that it drew are drawn anew"})
	}
	owners := map[int]bool{}
	for at, doubtful := range c.doubtful {
		if doubtful {
			owners[at.resource] = true
		}
	}
	for _, index := range slices.Sorted(maps.Keys(owners)) {
		if index == inLayout {
			warnings = append(warnings, document.Problem{Message: fmt.Sprintf(message, "an output, or a template's property,")})
		} else {
			warnings = append(warnings, document.ProblemAt(c.manifest.Resources[index].Position, message, "this resource")...)
		}
	}
	return warnings
}

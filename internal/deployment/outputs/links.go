package outputs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/crud/verbs"
	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// Links implements engine.Links for one config of one deployment.
type Links struct {
	target model.Target
	// values are the present ones. Used has the digests of those that the config is applied with: the templates of
	// an earlier manifest were given earlier values.
	values map[reference.OutputName]any
	used   map[reference.OutputName]string
	own    map[string]any
	// consumers has, by output of its own, who uses that.
	consumers map[string][]string
	mistakes  model.Faults
}

// Link reads the outputs that a config uses, and looks for consumers of those that it lacks. To delete a
// deployment is to give it the empty config.
func (x Exchange) Link(ctx context.Context, t model.Target, c *config.Config) (*Links, error) {
	l := &Links{target: t, values: map[reference.OutputName]any{}, used: map[reference.OutputName]string{}}
	lookUp := x.LookUp(ctx, t)
	for _, m := range mentionsIn(c) {
		name := m.name.In(t.Project)
		found, err := lookUp(name)
		if why, ok := errors.AsType[unavailable](err); ok {
			m.place.Message = fmt.Sprintf("$(out.%s): %s", m.name, why)
			l.mistakes = append(l.mistakes, m.place)
			continue
		} else if err != nil {
			return nil, err
		}
		l.values[name] = found
		l.used[name] = digest(found)
	}
	for _, bound := range c.Manifest.BoundOutputs {
		l.used[bound.Name.In(t.Project)] = digest(bound.Value)
	}
	return l, l.readOwn(ctx, x.Store, c.Manifest.Layout.Shared())
}

// mention is a place in a config that names an output.
type mention struct {
	name  reference.OutputName
	place model.Fault
}

func mentionsIn(c *config.Config) (mentions []mention) {
	const code = model.CodeReferenceNotFound
	for _, n := range c.Nodes {
		for _, ref := range reference.FindOutputs(map[string]any{"properties": n.Properties, "accessControl": n.AccessControl}) {
			mentions = append(mentions, mention{*ref.Output, n.Fault(code, ref.At.String(), "")})
		}
	}
	c.Manifest.Layout.MapOutputs(func(output template.Output, _ bool) any {
		for _, ref := range reference.FindOutputs(output.FinalValue) {
			mentions = append(mentions, mention{*ref.Output, model.Fault{Code: code, Path: "outputs." + output.Name}})
		}
		return nil
	})
	for _, bound := range c.Manifest.BoundOutputs {
		mentions = append(mentions, mention{bound.Name, model.Fault{Code: code}})
	}
	return mentions
}

// readOwn is given the outputs that the deployment is to have.
func (l *Links) readOwn(ctx context.Context, s *store.Store, wanted map[string]any) error {
	d, err := s.Deployment(ctx, l.target.Project, l.target.Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	uses, err := s.UsesOf(ctx, d.Project, d.Name)
	if err != nil {
		return err
	}
	l.consumers = consumersOf(l.target, uses)
	l.mistakes = append(l.mistakes, l.inUse(wanted)...)
	if len(wanted) > 0 {
		l.own, err = present(ctx, s, d)
	}
	return err
}

// consumersOf names those consumers that the actor may see.
func consumersOf(t model.Target, uses []store.Use) map[string][]string {
	consumers := map[string][]string{}
	for _, use := range uses {
		who := use.ConsumerProject + "/" + use.Consumer
		if slices.Contains(t.Assume.Deleted, who) && t.Actor.Sees(use.ConsumerProject) {
			continue
		}
		if use.ConsumerProject == t.Project {
			who = use.Consumer
		} else if !t.Actor.Sees(use.ConsumerProject) {
			who = "a deployment of another project"
		}
		consumers[use.Output] = append(consumers[use.Output], who)
	}
	return consumers
}

func (l *Links) usedBy(output string) string {
	return fmt.Sprintf("the output %s of deployment %s is used by %s", output, l.target.Name, strings.Join(state.Union(l.consumers[output]), ", "))
}

// inUse refuses the removal of outputs that others use.
func (l *Links) inUse(wanted map[string]any) (faults model.Faults) {
	for _, output := range slices.Sorted(maps.Keys(l.consumers)) {
		if _, stays := wanted[output]; stays {
			continue
		}
		faults = append(faults, model.Fault{
			Code:    model.CodeOutputInUse,
			Message: l.usedBy(output),
			Hint:    "apply each of those without it, or destroy them, first",
		})
	}
	return faults
}

// Value implements engine.Links.
func (l *Links) Value(name reference.OutputName) any {
	if found, ok := l.values[name.In(l.target.Project)]; ok {
		return found
	}
	return unknown(name, l.target.Project)
}

// Mistakes implements engine.Links.
func (l *Links) Mistakes() model.Faults { return l.mistakes }

// Permit implements engine.Links.
func (l *Links) Permit(client *verbs.Client) *verbs.Client {
	for name, found := range l.values {
		var texts []string
		value.Each(found, func(leaf any) { texts = append(texts, value.Spell(leaf)) })
		client = client.Permitting(name.Project, texts...)
	}
	return client
}

// Changing implements engine.Links.
func (l *Links) Changing(layout template.Layout) (names []string, warnings []model.Warning) {
	for name, planned := range layout.Shared() {
		if now, exists := l.own[name]; !exists || digest(now) != digest(planned) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if len(l.consumers[name]) > 0 {
			warnings = append(warnings, model.Warnf(model.WarnOutput, "", "%s, and this may give it a new value", l.usedBy(name)))
		}
	}
	return names, warnings
}

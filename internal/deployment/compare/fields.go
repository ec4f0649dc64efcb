package compare

import (
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/deployment/cloud"
	"github.com/dm-gateway/gateway/internal/deployment/engine"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/value"
)

// Fields words some of the comparison's changes.
func (c *Comparison) Fields(changes []merge.Change) []model.Field {
	return word(c.reader, c.want, c.have, changes, c.Input.Desired, c.Input.Applied, c.Input.Live)
}

// Creation words the fields that a create sends.
func Creation(reader *cloud.Reader, want *engine.Want, have *state.Record) []model.Field {
	body := value.Bare(want.Body)
	return word(reader, want, have, merge.Diff(map[string]any{}, body), body)
}

// Properties words what differs between a record's properties, if there is a record, and the wanted ones.
func Properties(reader *cloud.Reader, want *engine.Want, have *state.Record) []model.Field {
	from, to := map[string]any{}, map[string]any{}
	if have != nil && have.Properties != nil {
		from = value.Bare(have.Properties)
	}
	if want.Properties != nil {
		to = value.Bare(want.Properties)
	}
	return word(reader, want, have, merge.Diff(from, to), to, from)
}

// Identity is Properties for a resource that takes a record's name. It marks the fields that make it another resource.
func Identity(reader *cloud.Reader, want *engine.Want, have *state.Record) []model.Field {
	fields := Properties(reader, want, have)
	before, after := have.Identity.String(), ""
	if want.Kind != nil {
		after = want.FullName()
	}
	newType := model.Field{Path: "type", From: have.Type, To: want.Node.TypeName, Reason: model.ByTemplate, ForcesReplacement: true}
	if id := want.Identity; id.Collection != "" && (id.API != have.Identity.API || id.Collection != have.Identity.Collection) && have.Type != want.Node.TypeName {
		return append(fields, newType) // no property could have kept it the same resource
	}
	for i, field := range fields {
		from, _ := field.From.(string)
		to, _ := field.To.(string)
		left := from != "" && strings.Contains(before, from) && !strings.Contains(after, from)
		came := to != "" && strings.Contains(after, to) && !strings.Contains(before, to)
		fields[i].ForcesReplacement = left || came || field.Unknown && after == ""
	}
	switch {
	case slices.ContainsFunc(fields, func(f model.Field) bool { return f.ForcesReplacement }):
		return fields
	case have.Type != want.Node.TypeName:
		return append(fields, newType)
	}
	return append(fields, model.Field{Path: "id", From: before, To: value.Untag(want.Identity.String()), Reason: model.ByTemplate, ForcesReplacement: true})
}

// word gives changes with no sensitive value in them. The bodies are those that their paths lead into, the wanted one first.
func word(reader *cloud.Reader, want *engine.Want, have *state.Record, changes []merge.Change, bodies ...map[string]any) []model.Field {
	if len(changes) == 0 {
		return nil
	}
	m := newMasker(reader, want, have, bodies)
	scrubber := sync.OnceValue(func() sensitive.Scrubber { return engine.Scrubber(reader, want, have) })
	unedited := have != nil && have.Unresolved != nil && value.Equal(have.Unresolved, want.Node.Properties)
	fields := make([]model.Field, len(changes))
	for i, change := range changes {
		to := m.declared(change.To, change.Path)
		fields[i] = model.Field{
			Path:    change.Path.String(),
			From:    value.Show(m.live(change.From, change.Path, to)),
			To:      value.Show(to),
			Reason:  reasonFor(change, want, have, unedited),
			Unknown: value.Has[value.Unknown](change.To),
		}
		if label := change.Label(); label != "" {
			fields[i].Label = scrubber().Scrub(label)
		}
	}
	return fields
}

// reasonFor tells an edit of the config from a new value of a reference or secret.
func reasonFor(change merge.Change, want *engine.Want, have *state.Record, unedited bool) model.Reason {
	switch {
	case change.Reason == merge.Drift:
		return model.ByDrift
	case have == nil || have.Unresolved == nil || want.Recalled:
		return model.ByTemplate
	case unedited:
		return model.ByDependency
	}
	for path := change.Path; len(path) > 0; path = path[:len(path)-1] {
		if written, ok := value.At(want.Node.Properties, path); ok {
			before, _ := value.At(have.Unresolved, path)
			if value.Equal(written, before) && value.Any(written, document.Refers) {
				return model.ByDependency
			}
			break
		}
	}
	return model.ByTemplate
}

// masker makes the leaves of changes Sensitive again: a merge works on bare ones.
type masker struct {
	reader *cloud.Reader
	rule   sensitive.Rule
	bodies []map[string]any
	// carried has the sensitive leaves that references brought, now or at the last update.
	carried map[any]bool
	// echoes has the digests of all sensitive values that the resource was sent.
	echoes map[string]bool
}

func newMasker(reader *cloud.Reader, want *engine.Want, have *state.Record, bodies []map[string]any) masker {
	m := masker{reader: reader, bodies: bodies, carried: map[any]bool{}, echoes: map[string]bool{}}
	if want.Type != nil {
		m.rule = want.Type.Properties().Sensitive()
	}
	known := []any{want.Properties, want.Body}
	if have != nil {
		known = append(known, have.Properties, have.Applied, have.Observed)
		for _, digest := range have.Echoes {
			m.echoes[digest] = true
		}
	}
	value.Each(known, func(leaf any) {
		switch leaf := leaf.(type) {
		case value.Sensitive:
			m.carried[leaf.Leaf] = true
		case value.Digest:
			m.echoes[leaf.Text] = true
		}
	})
	return m
}

func (m masker) declared(v any, at document.Path) any {
	return value.Map(m.rule.MarkAt(v, at, m.bodies...), func(leaf any) any {
		if m.carried[leaf] {
			return value.Hide(leaf)
		}
		return leaf
	})
}

// live also hides what a sensitive value replaces, and what an earlier write sent.
func (m masker) live(v any, at document.Path, replacement any) any {
	return value.Overlay(m.declared(v, at), replacement, func(leaf, replacement any) any {
		if value.IsTyped(leaf) {
			return leaf
		}
		if value.Is[value.Sensitive](replacement) || m.reader.WasSent(leaf) || len(m.echoes) > 0 && m.echoes[m.reader.Secrets.Digest(leaf).Text] {
			return value.Hide(leaf)
		}
		return leaf
	})
}

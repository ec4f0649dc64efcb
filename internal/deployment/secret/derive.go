package secret

import (
	"context"
	"strings"

	"github.com/dm-gateway/gateway/internal/value"
)

// Derive follows typed leaves through a mapping. It is given the properties, the body that the mapping made of
// their placeholders, and the body that it made of their real values. A leaf in which the two bodies differ came
// from a typed one, however it was transformed.
func (v *Vault) Derive(ctx context.Context, properties, fromPlaceholders, fromValues map[string]any) map[string]any {
	d := deriver{v, ctx, properties}
	derived, _ := d.derive(fromPlaceholders, fromValues).(map[string]any)
	return derived
}

type deriver struct {
	vault      *Vault
	ctx        context.Context
	properties map[string]any
}

func (d deriver) derive(probe, plain any) any {
	switch probe := probe.(type) {
	case map[string]any:
		if plain, ok := plain.(map[string]any); ok && len(plain) == len(probe) {
			fields := make(map[string]any, len(probe))
			for key, field := range plain {
				fields[key] = d.derive(probe[key], field)
			}
			return fields
		}
	case []any:
		if plain, ok := plain.([]any); ok && len(plain) == len(probe) {
			items := make([]any, len(probe))
			for i, item := range plain {
				items[i] = d.derive(probe[i], item)
			}
			return items
		}
	}
	if value.Equal(probe, plain) {
		return plain
	}
	if text, ok := probe.(string); ok {
		if leaf, tagged := value.FromPlaceholder(text); tagged {
			return d.carried(leaf, plain)
		}
	}
	return value.Overlay(plain, probe, func(leaf, other any) any {
		if value.Equal(leaf, other) {
			return leaf
		}
		return d.transformed(leaf)
	})
}

// carried types a leaf whose placeholder came through the mapping.
func (d deriver) carried(leaf, plain any) any {
	switch leaf := leaf.(type) {
	case value.Sensitive:
		return value.Map(plain, func(leaf any) any {
			if text, _ := leaf.(string); d.holdsSecret(text) {
				return value.Hide(d.vault.Seal(leaf))
			}
			return value.Hide(leaf)
		})
	case value.Secret:
		if revealed, err := d.vault.Text(d.ctx, leaf); err != nil || !value.Equal(revealed, plain) {
			return d.vault.Seal(plain)
		}
	}
	return leaf
}

// transformed types a leaf that bears no trace of its source, as the most guarded source that it may have.
func (d deriver) transformed(leaf any) any {
	switch {
	case value.Has[value.Unknown](d.properties):
		return value.NewUnknown("$(ref.…)")
	case value.Has[value.Secret](d.properties):
		return d.vault.Seal(leaf)
	case value.Has[value.Sensitive](d.properties):
		return value.Hide(leaf)
	}
	return value.Withheld{Text: value.Redacted}
}

func (d deriver) holdsSecret(text string) bool {
	for _, version := range Versions(d.properties) {
		if plain, err := d.vault.Value(d.ctx, version); err == nil && strings.Contains(text, value.Spell(plain)) {
			return true
		}
	}
	return false
}

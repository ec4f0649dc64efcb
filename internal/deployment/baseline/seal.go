package baseline

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/value"
)

// storedFields is a released format.
type storedFields struct {
	Body  map[string]any `json:"body,omitempty"`
	Marks value.Marks    `json:"marks,omitzero"`
}

// A seal puts digests in the place of sensitive values, and knows them again in live resources.
type seal struct {
	vault *secret.Vault
	rule  sensitive.Rule
	// bodies are the live resources in which stored digests are looked for.
	bodies []any
	// hidden has the values that are known to be sensitive, and echoes the vault's digests of more.
	hidden  map[any]bool
	echoes  map[string]bool
	wasSent func(leaf any) bool
}

// plainSeal goes by places and digests, and so reads no secret.
func (k Keeper) plainSeal(snapshots ...Snapshot) *seal {
	s := &seal{vault: k.Cloud.Secrets, rule: k.Type.Properties().Sensitive(), hidden: map[any]bool{}, echoes: map[string]bool{}, wasSent: k.Cloud.WasSent}
	for _, snapshot := range snapshots {
		s.bodies = append(s.bodies, snapshot.Body)
		for _, digest := range snapshot.Record.Echoes {
			s.echoes[digest] = true
		}
	}
	return s
}

// newSeal also finds the secrets that a server has built into longer text.
func (k Keeper) newSeal(ctx context.Context, snapshots ...Snapshot) *seal {
	s := k.plainSeal(snapshots...)
	for _, snapshot := range snapshots {
		r := snapshot.Record
		// A record whose write is in doubt has the new properties and the old body.
		sent := secret.Sent{Properties: map[string]any{"new": r.Properties, "old": r.Applied}, Body: r.Applied, Name: r.Identity.String()}
		if !value.Any(sent.Properties, value.IsTyped) {
			continue
		}
		for _, path := range value.Paths(s.vault.Recognize(ctx, snapshot.Body, sent), value.IsTyped) {
			for _, leaf := range path.Lookup(snapshot.Body) {
				s.hidden[leaf] = true
			}
		}
	}
	return s
}

// keyID tells digests that were made with this gateway's key from those that an export has brought.
func (s *seal) keyID() string {
	text := s.vault.Digest("").Text
	return text[len(text)-6:] + "."
}

func (s *seal) digest(leaf any) value.Digest {
	text := s.vault.Digest(leaf).Text
	return value.Digest{Text: s.keyID() + text[len(text)-16:]}
}

func (s *seal) isForeign(leaf any) bool {
	digest, isDigest := leaf.(value.Digest)
	return isDigest && !strings.HasPrefix(digest.Text, s.keyID())
}

func (s *seal) hide(v any) any {
	return value.Map(v, func(leaf any) any {
		switch {
		case leaf == nil || value.Is[value.Digest](leaf):
			return value.Bare(leaf)
		case value.Is[value.Sensitive](leaf), s.hidden[leaf], s.wasSent(leaf), len(s.echoes) > 0 && s.echoes[s.vault.Digest(leaf).Text]:
			return s.digest(value.Bare(leaf))
		}
		return leaf
	})
}

func (s *seal) close(fields map[string]any) json.RawMessage {
	body := s.hide(s.rule.Mark(fields)).(map[string]any)
	return value.Encode(storedFields{Body: body, Marks: value.MarksOf(body)})
}

// open gives back the values of the digests that a live resource still has. The other digests stay.
func (s *seal) open(data json.RawMessage) (map[string]any, error) {
	stored, err := state.Decode[storedFields](data)
	if err != nil || len(stored.Marks.Digest) == 0 {
		return stored.Body, err
	}
	live := map[any]any{}
	value.Each(s.bodies, func(leaf any) { live[s.digest(leaf)] = leaf })
	return value.Map(value.Marked(stored.Body, value.Marks{Digest: stored.Marks.Digest}), func(leaf any) any {
		plain, found := live[leaf]
		if !found {
			return leaf
		}
		s.hidden[plain] = true
		return plain
	}), nil
}

package secret

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

// shortestEmbedded is the length below which a secret is looked for only as a whole leaf: shorter ones turn up by chance.
const shortestEmbedded = 8

// Sent is what one resource has given its API.
type Sent struct {
	// Properties and Body have typed leaves. Body is in the shape that a read returns.
	Properties, Body map[string]any
	// Name is the resource's full name.
	Name string
	Rule sensitive.Rule
}

// Recognize gives types to the leaves of an API's answer about a resource, so that a reference can carry them on.
// Only what that resource was sent can have come back in it, so other resources' secrets play no part.
func (v *Vault) Recognize(ctx context.Context, answer map[string]any, sent Sent) map[string]any {
	if value.Any(sent.Properties, value.IsTyped) {
		secrets := v.private(ctx, sent)
		hidden := sensitive.Scrubber{}
		hidden.AddLeaves(sent.Properties)
		hidden.AddLeaves(sent.Body)
		answer = value.Overlay(answer, sent.Body, func(leaf, declared any) any {
			return v.recognize(ctx, leaf, declared, secrets, hidden)
		})
	}
	return sent.Rule.Mark(answer)
}

func (v *Vault) recognize(ctx context.Context, leaf, declared any, secrets []version, hidden sensitive.Scrubber) any {
	if value.IsTyped(leaf) {
		if value.Is[value.Sensitive](declared) {
			return value.Hide(leaf)
		}
		return leaf
	}
	if secret, ok := value.Bare(declared).(value.Secret); ok {
		if plain, err := v.Text(ctx, secret); err == nil && value.Equal(plain, leaf) {
			return declared
		}
		return v.Seal(leaf) // it may be an older version
	}
	if text, ok := leaf.(string); ok {
		leaf = repin(text, secrets)
	}
	if value.Is[value.Sensitive](declared) || hidden[value.Spell(leaf)] != "" {
		return value.Hide(leaf)
	}
	return leaf
}

type version struct {
	secret value.Secret
	text   string
}

// private returns the secrets that were sent, longest first. It leaves out one whose value the resource also has
// in the open, as when a user's name is part of the service's: the API need not have had that from the secret.
func (v *Vault) private(ctx context.Context, sent Sent) (secrets []version) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(Versions(sent.Properties)))) {
		plain, _ := v.Value(ctx, name) // one that cannot be read was not sent
		text, _ := plain.(string)
		isOpen := func(leaf any) bool {
			open, _ := leaf.(string)
			return strings.Contains(open, text)
		}
		if text != "" && !isOpen(sent.Name) && !value.Any(sent.Properties, isOpen) {
			secrets = append(secrets, version{value.NewSecret(string(name)), text})
		}
	}
	slices.SortStableFunc(secrets, func(a, b version) int { return len(b.text) - len(a.text) })
	return secrets
}

// repin puts Secrets in the place of their values, so that revealing the result gives the text back.
func repin(text string, secrets []version) any {
	for i, s := range secrets {
		if text == s.text {
			return s.secret
		}
		if len(s.text) < shortestEmbedded || !strings.Contains(text, s.text) {
			continue
		}
		var pieces []any
		for _, around := range strings.Split(text, s.text) {
			pieces = append(pieces, s.secret, repin(around, secrets[i+1:]))
		}
		return value.Join(pieces[1:]...)
	}
	return text
}

// Echoes returns the digests by which the sensitive leaves of a body are known when an API returns them.
func (v *Vault) Echoes(ctx context.Context, body map[string]any) (digests []string) {
	value.Each(body, func(leaf any) {
		plain := value.Bare(leaf)
		switch secret := plain.(type) {
		case value.Secret:
			plain, _ = v.Text(ctx, secret) // one that cannot be read was not sent
		case value.Unknown, value.Withheld:
			return
		}
		if value.IsTyped(leaf) && plain != nil {
			digests = append(digests, v.Digest(plain).Text)
		}
	})
	slices.Sort(digests)
	return slices.Compact(digests)
}

// SentTo returns a test for the sensitive values that deployments have ever sent to a project's resources.
func SentTo(ctx context.Context, s *store.Store, project string) (isSecret func(leaf any) bool, err error) {
	if address.IsNumber(project) {
		project = store.AnyProject
	}
	digests, err := s.Echoes(ctx, project)
	if err != nil || len(digests) == 0 {
		return func(any) bool { return false }, err
	}
	sent := make(map[string]bool, len(digests))
	for _, digest := range digests {
		sent[digest] = true
	}
	key, err := s.HashKey(ctx)
	return func(leaf any) bool { return sent[Digest(key, leaf).Text] }, err
}

// Package secret reads the secrets that a config names, and keeps their values for the length of one plan or
// operation. Outside it, a secret is a value.Secret.
package secret

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/crud/lookup"
	"github.com/dm-gateway/gateway/internal/deployment/parallel"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/store"
	"github.com/dm-gateway/gateway/internal/value"
)

const digestPrefix = "hmac-sha256:"

// Vault is safe for concurrent use.
type Vault struct {
	manager lookup.Secrets
	project string
	hashKey []byte
	pins    parallel.Memo[value.SecretName, value.Secret]

	mu     sync.RWMutex
	values map[value.SecretName]any // by version
}

// NewVault reads the secrets of a project, unless their names give another.
func NewVault(ctx context.Context, s *store.Store, manager lookup.Secrets, project string) (*Vault, error) {
	key, err := s.HashKey(ctx)
	return &Vault{manager: manager, project: project, hashKey: key, values: map[value.SecretName]any{}}, err
}

// Pin reads a secret, and returns the version that it found.
func (v *Vault) Pin(ctx context.Context, name value.SecretName) (value.Secret, error) {
	return v.pins.Get(name, func() (value.Secret, error) {
		text, version, err := v.manager.Read(ctx, v.project, string(name))
		if err != nil {
			return value.Secret{}, fmt.Errorf("cannot read $(secret.%s): %w", name, err)
		}
		return v.keep(version, text), nil
	})
}

// ForgetFailures lets secrets that could not be read be tried again.
func (v *Vault) ForgetFailures() { v.pins.ForgetFailures() }

// Seal makes a Secret of a value that came from one. No later run can reveal it.
func (v *Vault) Seal(plain any) value.Secret { return v.keep(v.Digest(plain).Text, plain) }

// Learn notes the value of a version that was just added. A secret that is made again numbers its versions anew, so this
// run may have read another value under that name.
func (v *Vault) Learn(version, text string) { v.keep(version, text) }

func (v *Vault) keep(version string, plain any) value.Secret {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.values[value.SecretName(version)] = plain
	return value.NewSecret(version)
}

// Value returns the value of a version, reading it if this run has not.
func (v *Vault) Value(ctx context.Context, version value.SecretName) (any, error) {
	v.mu.RLock()
	plain, known := v.values[version]
	v.mu.RUnlock()
	if known {
		return plain, nil
	}
	if strings.HasPrefix(string(version), digestPrefix) {
		return nil, fmt.Errorf("a value that was worked out from a secret is not stored; update the deployment to work it out again")
	}
	pinned, err := v.Pin(ctx, version)
	if err != nil {
		return nil, err
	}
	return v.Value(ctx, pinned.Pieces()[0].(value.SecretName))
}

// Reveal returns a body as an API is to get it, with no typed leaf. It tells of the first secret that it could
// not read, and leaves that one as it is stored.
func (v *Vault) Reveal(ctx context.Context, body map[string]any) (revealed map[string]any, failure error) {
	if !value.Any(body, value.IsTyped) {
		return body, nil
	}
	return value.Map(value.Bare(body), func(leaf any) any {
		switch leaf := leaf.(type) {
		case value.Unknown:
			return leaf.StandIn()
		case value.Secret:
			plain, err := v.Text(ctx, leaf)
			if err == nil {
				return plain
			}
			if failure == nil {
				failure = err
			}
		}
		return value.Plain(leaf)
	}), failure
}

// Text returns what a Secret stands for. It is a string unless the Secret was sealed.
func (v *Vault) Text(ctx context.Context, secret value.Secret) (any, error) {
	pieces := secret.Pieces()
	for i, piece := range pieces {
		if version, ok := piece.(value.SecretName); ok {
			var err error
			if pieces[i], err = v.Value(ctx, version); err != nil {
				return nil, err
			}
		}
	}
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	return value.Join(pieces...), nil
}

// Size is what revealing a value would add to it, as far as its secrets have been read.
func (v *Vault) Size(body any) (size int) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, version := range Versions(body) {
		text, _ := v.values[version].(string)
		size += len(text)
	}
	return size
}

// Versions lists each use of a secret in a value.
func Versions(body any) (versions []value.SecretName) {
	value.Each(body, func(leaf any) {
		if secret, ok := value.Bare(leaf).(value.Secret); ok {
			for _, piece := range secret.Pieces() {
				if version, ok := piece.(value.SecretName); ok {
					versions = append(versions, version)
				}
			}
		}
	})
	return versions
}

// Digest is a keyed hash of a value.
func (v *Vault) Digest(plain any) value.Digest { return Digest(v.hashKey, plain) }

// Digest is Vault.Digest for a caller that has the store's hash key, and reads no secret.
func Digest(hashKey []byte, plain any) value.Digest {
	mac := hmac.New(sha256.New, hashKey)
	mac.Write(value.Encode(plain))
	return value.Digest{Text: digestPrefix + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))}
}

// Conceal is merge's view of a live value: a digest wherever a secret was declared.
func (v *Vault) Conceal(declared, live any) any {
	if live == nil || !value.Has[value.Secret](declared) {
		return live
	}
	return v.Digest(live)
}

// Scrubber hides every secret that this run has read.
func (v *Vault) Scrubber() sensitive.Scrubber {
	v.mu.RLock()
	values := maps.Clone(v.values)
	v.mu.RUnlock()
	scrubber := sensitive.Scrubber{}
	for version, plain := range values {
		scrubber[value.Spell(plain)] = value.NewSecret(string(version)).String()
	}
	return scrubber
}

// IsSealed reports whether a leaf was made by Seal.
func IsSealed(leaf any) bool {
	return slices.ContainsFunc(Versions(leaf), func(version value.SecretName) bool { return strings.HasPrefix(string(version), digestPrefix) })
}

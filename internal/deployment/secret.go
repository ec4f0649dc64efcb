package deployment

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	secretPrefix = "$(secret."
	digestPrefix = "hmac-sha256:"
	// secretMask stands for a secret's value that an API echoes.
	secretMask = "(secret)"
	// shortestEmbedded is the length below which a value is looked for only as a whole string:
	// shorter ones turn up by chance.
	shortestEmbedded = 4
)

var secretPattern = document.LazyPattern(`\$\(secret\.([^()\s]+)\s*\)`)

// vault holds the secrets of one run. Outside it a secret is its pinned form,
// $(secret.FULL_VERSION_NAME), which is safe to store and changes when the secret is rotated.
type vault struct {
	read    func(ctx context.Context, name string) (value, version string, err error)
	hashKey []byte
	pins    memo[string, string]

	mu           sync.RWMutex
	values       map[string]string // by pinned form
	longestFirst []string          // the pinned forms, by their values
	echoes       map[string]bool   // digests of what APIs made of secrets in earlier runs
}

func (s *Service) newVault(ctx context.Context, client *crud.Client, project string) (*vault, error) {
	key, err := s.store.HashKey(ctx)
	return &vault{
		hashKey: key, values: map[string]string{}, echoes: map[string]bool{},
		read: func(ctx context.Context, name string) (string, string, error) {
			return client.ReadSecret(ctx, project, name)
		},
	}, err
}

// pin reads each secret that the properties name, and writes it in its pinned form.
func (v *vault) pin(ctx context.Context, properties map[string]any) (map[string]any, error) {
	if !mentions(properties, secretPrefix) {
		return properties, nil
	}
	var failure error
	pinned := rewriteStrings(properties, func(text string) string {
		return secretPattern().ReplaceAllStringFunc(text, func(match string) string {
			name := secretPattern().FindStringSubmatch(match)[1]
			form, err := v.pins.get(name, func() (string, error) { return v.fetch(ctx, name) })
			if err != nil {
				failure = fmt.Errorf("cannot read %s: %w", match, err)
				return match
			}
			return form
		})
	})
	if v.revealedSize(pinned) > maxGrowth {
		return properties, tooMuchGrowth()
	}
	return pinned, failure
}

// revealedSize is what reveal would add.
func (v *vault) revealedSize(properties map[string]any) (size int) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	if len(v.values) > 0 {
		eachString(properties, func(text string) {
			for _, form := range secretPattern().FindAllString(text, -1) {
				size += len(v.values[form])
			}
		})
	}
	return size
}

func (v *vault) fetch(ctx context.Context, name string) (string, error) {
	value, version, err := v.read(ctx, name)
	if err != nil {
		return "", err
	}
	form := secretPrefix + version + ")"
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, known := v.values[form]; !known {
		v.values[form] = value
		at, _ := slices.BinarySearchFunc(v.longestFirst, value, func(other, value string) int {
			return upstream.LongestFirst(v.values[other], value)
		})
		v.longestFirst = slices.Insert(v.longestFirst, at, form)
	}
	return form, nil
}

// reveal puts the values of pinned secrets in, for a call.
func (v *vault) reveal(properties map[string]any) map[string]any {
	if !mentions(properties, secretPrefix) {
		return properties
	}
	return rewriteStrings(properties, func(text string) string {
		return v.revealIn(text, func(value string) string { return value })
	})
}

func (v *vault) revealIn(text string, escape func(string) string) string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return secretPattern().ReplaceAllStringFunc(text, func(form string) string {
		if value, ok := v.values[form]; ok {
			return escape(value)
		}
		return form
	})
}

// scrub takes secrets out of a message, however it spells them.
func (v *vault) scrub(message string) string {
	message = v.repin(message)
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, form := range v.longestFirst {
		message = hideSpellings(message, v.values[form], form)
	}
	return message
}

func hideSpellings(message, secret, shown string) string {
	if len(strings.TrimSpace(secret)) < shortestEmbedded {
		return message
	}
	var pairs []string
	for _, spelling := range upstream.Spellings(secret) {
		pairs = append(pairs, spelling, shown)
	}
	return strings.NewReplacer(append([]string{shown, shown}, pairs...)...).Replace(message)
}

// repin replaces the values of secrets in a text by their pinned forms, so that reveal gives it back.
func (v *vault) repin(text string) string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	if len(v.echoes) > 0 && v.echoes[v.digest(text)] && !v.holds(text) {
		return secretMask
	}
	for _, form := range v.longestFirst {
		value := v.values[form]
		if value != "" && text == value {
			return form
		}
		if len(value) >= shortestEmbedded {
			text = strings.ReplaceAll(text, value, form)
		}
	}
	return text
}

// holds reports whether a text contains a secret that this run has read.
func (v *vault) holds(text string) bool {
	for _, value := range v.values {
		if len(value) >= shortestEmbedded && strings.Contains(text, value) {
			return true
		}
	}
	return false
}

// conceal repins every string of a value that came from an API.
func conceal[T any](v *vault, value T) T {
	v.mu.RLock()
	empty := len(v.values)+len(v.echoes) == 0
	v.mu.RUnlock()
	if empty {
		return value
	}
	return rewriteStrings(value, v.repin)
}

// remember notes the digests in a record, so that repin knows the values of
// versions that are no longer read.
func (v *vault) remember(r *record) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, digest := range r.Echoes {
		v.echoes[digest] = true
	}
	eachString(r.Observed, func(text string) {
		if strings.HasPrefix(text, digestPrefix) {
			v.echoes[text] = true
		}
	})
}

// digest is a keyed hash of a JSON value.
func (v *vault) digest(value any) string {
	mac := hmac.New(sha256.New, v.hashKey)
	mac.Write(encode(value))
	return digestPrefix + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// concealEcho is merge's view of a live value: a digest wherever a secret was declared.
func (v *vault) concealEcho(declared, live any) any {
	if live == nil || !mentions(declared, secretPrefix) {
		return live
	}
	return v.digest(live)
}

// secretLeaves maps the strings of a body that stand for secrets to what the API must get.
type secretLeaves map[string]any

// separate compares a body made from pinned properties with the same body made from revealed
// ones. It returns the first, with every leaf that differs marked as a secret even if a mapping
// has transformed it.
func (leaves secretLeaves) separate(v *vault, pinned, revealed any) any {
	switch pinned := pinned.(type) {
	case map[string]any:
		other, _ := revealed.(map[string]any)
		marked := make(map[string]any, len(pinned))
		for key, value := range pinned {
			marked[key] = leaves.separate(v, value, other[key])
		}
		return marked
	case []any:
		if other, ok := revealed.([]any); ok && len(other) == len(pinned) {
			marked := make([]any, len(pinned))
			for i, value := range pinned {
				marked[i] = leaves.separate(v, value, other[i])
			}
			return marked
		}
	}
	if sameJSON(pinned, revealed) {
		return pinned
	}
	form, _ := pinned.(string)
	if !strings.Contains(form, secretPrefix) {
		form = secretPrefix + v.digest(revealed) + ")"
	}
	leaves[form] = revealed
	return form
}

// digests returns what the vault knows these secrets by, once it no longer reads them.
func (leaves secretLeaves) digests(v *vault) (digests []string) {
	for _, value := range leaves {
		digests = append(digests, v.digest(value))
	}
	slices.Sort(digests)
	return digests
}

// reveal turns a merged body into the one to send.
func (leaves secretLeaves) reveal(body map[string]any) map[string]any {
	if len(leaves) == 0 {
		return body
	}
	return rewrite(body, func(text string) any {
		if value, ok := leaves[text]; ok {
			return value
		}
		return text
	}).(map[string]any)
}

package value

import (
	"encoding/json"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// Secret is text that holds versions of secrets. It has their names and not their values, so it is safe to store
// and show, and it changes when a secret is rotated.
type Secret struct {
	// form has $(secret.VERSION) for each version. In the text around them, "$(" is written as escapedOpening.
	form string
}

const escapedOpening = "$($)("

var secretPattern = document.LazyPattern(`\$\(secret\.([^()\s]+)\s*\)`)

// NewSecret stands for the value of one version.
func NewSecret(version string) Secret { return Secret{document.SecretOpening + version + ")"} }

// SecretName is a $(secret.NAME) within text.
type SecretName string

// SplitSecrets cuts text that a config wrote into strings and SecretNames.
func SplitSecrets(text string) (pieces []any) {
	if !strings.Contains(text, document.SecretOpening) {
		return []any{text}
	}
	end := 0
	for _, match := range secretPattern().FindAllStringSubmatchIndex(text, -1) {
		if match[0] > end {
			pieces = append(pieces, text[end:match[0]])
		}
		pieces = append(pieces, SecretName(text[match[2]:match[3]]))
		end = match[1]
	}
	if end < len(text) {
		pieces = append(pieces, text[end:])
	}
	return pieces
}

// Pieces cuts a Secret into strings and the SecretNames of its versions.
func (s Secret) Pieces() []any {
	return Map(SplitSecrets(s.form), func(piece any) any {
		if text, ok := piece.(string); ok {
			return strings.ReplaceAll(text, escapedOpening, "$(")
		}
		return piece
	})
}

// joinSecret escapes each run of text whole, so that no two pieces add up to the name of a secret.
func joinSecret(pieces []any) Secret {
	var form, run strings.Builder
	endRun := func() {
		form.WriteString(strings.ReplaceAll(run.String(), "$(", escapedOpening))
		run.Reset()
	}
	for _, piece := range pieces {
		parts := []any{piece}
		if secret, ok := piece.(Secret); ok {
			parts = secret.Pieces()
		}
		for _, part := range parts {
			if version, ok := part.(SecretName); ok {
				endRun()
				form.WriteString(NewSecret(string(version)).form)
			} else {
				run.WriteString(Spell(part))
			}
		}
	}
	endRun()
	return Secret{form.String()}
}

func (s Secret) text() any      { return s.form }
func (s Secret) String() string { return s.form }

// MarshalJSON implements json.Marshaler.
func (s Secret) MarshalJSON() ([]byte, error) { return json.Marshal(s.form) }

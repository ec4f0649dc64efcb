package upstream

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sensitive"
)

const mask = "***"

// maskSecrets keeps the call's credentials, and those given, out of an error's text.
func (c *call) maskSecrets(text string, more ...string) string {
	secrets := slices.Concat(c.Secrets, more)
	if c.BasicAuth != nil {
		secrets = append(secrets, c.BasicAuth.Password)
	}
	scrubber := sensitive.Scrubber{}
	for _, secret := range secrets {
		scrubber[secret] = mask
		scrubber[secret[strings.LastIndexByte(secret, ' ')+1:]] = mask // a server may quote a header without its scheme
	}
	return scrubber.Scrub(text)
}

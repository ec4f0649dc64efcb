package sandbox

import (
	"encoding/base64"
	"strings"
	"time"
)

// impersonationPrefix begins an access token that names its account, so that any process can tell whose it is.
const impersonationPrefix = "ya29.sandbox."

func credentialsBehaviour() *behaviour {
	return &behaviour{methods: map[string]handler{"serviceAccounts.generateAccessToken": generateAccessToken}}
}

func generateAccessToken(c *call) (any, error) {
	email := strings.ToLower(lastSegment(c.path))
	if known := c.store.note("account", email); known != nil {
		email = text(known)
	}
	lifetime, err := time.ParseDuration(text(c.body, "lifetime"))
	if err != nil {
		lifetime = time.Hour
	}
	switch {
	case c.project() != "-":
		return nil, invalid("Request contains an invalid argument: the project of the account's name must be '-'.")
	case len(list(c.body, "scope")) == 0:
		return nil, invalid("Scope required.")
	case lifetime > time.Hour:
		return nil, invalid("The lifetime of an access token is at most 3600s, unless an organisation's policy extends it.")
	case !strings.HasSuffix(email, ".gserviceaccount.com") || !c.accountUsable(email, "token"):
		return nil, failure(codeNotFound, "Not found; Gaia id not found for email %s", email)
	}
	return object{
		"accessToken": impersonationPrefix + base64.RawURLEncoding.EncodeToString([]byte(email)),
		"expireTime":  c.now.Add(lifetime).UTC().Format(time.RFC3339),
	}, nil
}

// impersonated returns the account whose token a call carries, or "" if generateAccessToken did not make it.
func (c *call) impersonated() string {
	encoded, ok := strings.CutPrefix(c.request.Header.Get("Authorization"), "Bearer "+impersonationPrefix)
	email, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil {
		return ""
	}
	return string(email)
}

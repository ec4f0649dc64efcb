package iam

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// impersonationPrefix begins an access token that names its account, so that any process can tell whose it is.
const impersonationPrefix = "ya29.sandbox."

// Credentials is the behaviour of the API that makes access tokens for service accounts.
func Credentials() *api.Behaviour {
	return &api.Behaviour{Methods: map[string]api.Handler{"serviceAccounts.generateAccessToken": generateAccessToken}}
}

func generateAccessToken(c *api.Call) (any, error) {
	email := strings.ToLower(respath.Last(c.Path))
	if known := c.Store.Note("account", email); known != nil {
		email = obj.Text(known)
	}
	lifetime, err := time.ParseDuration(obj.Text(c.Body, "lifetime"))
	if err != nil {
		lifetime = time.Hour
	}
	switch {
	case c.Project() != "-":
		return nil, apierr.Invalid("Request contains an invalid argument: the project of the account's name must be '-'.")
	case len(obj.List(c.Body, "scope")) == 0:
		return nil, apierr.Invalid("Scope required.")
	case lifetime > time.Hour:
		return nil, apierr.Invalid("The lifetime of an access token is at most 3600s, unless an organisation's policy extends it.")
	case !strings.HasSuffix(email, ".gserviceaccount.com") || !principal.AccountUsable(c, email, "token"):
		return nil, apierr.New(apierr.NotFound, "Not found; Gaia id not found for email %s", email)
	}
	return obj.Map{
		"accessToken": impersonationPrefix + base64.RawURLEncoding.EncodeToString([]byte(email)),
		"expireTime":  c.Now.Add(lifetime).UTC().Format(time.RFC3339),
	}, nil
}

// Impersonated returns the account whose token a call carries, or "" if generateAccessToken did not make it.
func Impersonated(c *api.Call) string {
	encoded, ok := strings.CutPrefix(c.Request.Header.Get("Authorization"), "Bearer "+impersonationPrefix)
	email, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil {
		return ""
	}
	return string(email)
}

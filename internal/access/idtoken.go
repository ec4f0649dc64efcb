package access

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	googleIssuer   = "https://accounts.google.com"
	signingKeysURL = "https://www.googleapis.com/oauth2/v3/certs"
	keysKeptFor    = 5 * time.Minute
)

func isJWT(token string) bool {
	return strings.HasPrefix(token, "eyJ") && strings.Count(token, ".") == 2
}

func (g *googleCheck) verifyIDToken(ctx context.Context, token string) (*Caller, time.Duration, error) {
	switch {
	case len(g.policy.audiences) == 0:
		return nil, 0, reject("ID tokens are not accepted, because the access file lists no audiences")
	case strings.HasSuffix(token, ".SIGNATURE_REMOVED_BY_GOOGLE"):
		return nil, 0, reject("Cloud Run removed the ID token's signature; send that token in X-Serverless-Authorization, and an access token in Authorization")
	}
	keys, err := g.keys.get(ctx, signingKeysURL, g.fetchKeys)
	if err != nil {
		return nil, 0, err
	}
	// The library takes one audience, so the list is checked below.
	verified, err := oidc.NewVerifier(googleIssuer, keys, &oidc.Config{SkipClientIDCheck: true}).Verify(ctx, token)
	if err != nil {
		return nil, 0, reject("the ID token is not valid: " + err.Error())
	}
	if !slices.ContainsFunc(verified.Audience, func(audience string) bool { return slices.Contains(g.policy.audiences, audience) }) {
		return nil, 0, reject("the ID token was made for another audience: " + strings.Join(verified.Audience, ", "))
	}
	var claims tokenInfo
	if verified.Claims(&claims) != nil || claims.Email == "" || !isTrue(claims.EmailVerified) {
		return nil, 0, reject("the ID token has no verified e-mail address; with gcloud, add --include-email")
	}
	return g.callerWithEmail(claims), time.Until(verified.Expiry), nil
}

// fetchKeys stands in for the library's remote key set, which fetches for every bad signature and never
// lets a withdrawn key expire.
func (g *googleCheck) fetchKeys(ctx context.Context) answer[*oidc.StaticKeySet] {
	var published jose.JSONWebKeySet
	response, err := g.upstream.Do(ctx, upstream.Request{URL: signingKeysURL, MethodID: "oauth2.certs"})
	if err == nil {
		err = json.Unmarshal(response.Body, &published)
	}
	if err == nil && len(published.Keys) == 0 {
		err = errors.New("the list of Google's signing keys is empty") // which is no verdict on any token
	}
	if err != nil {
		return answer[*oidc.StaticKeySet]{err: err}
	}
	keys := &oidc.StaticKeySet{}
	for _, key := range published.Keys {
		keys.PublicKeys = append(keys.PublicKeys, key.Key)
	}
	return answer[*oidc.StaticKeySet]{value: keys, expires: time.Now().Add(keysKeptFor)}
}

package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"

	"github.com/dm-gateway/gateway/internal/upstream"
)

const googleGrants = `
audiences: [https://gateway.example]
grants:
- {role: admin, projects: [a], members: ["user:Ada@example.com"]}
- {role: viewer, projects: [c], members: ["serviceAccount:ci@example.com"]}
- {role: editor, projects: [a, b], permission: run.services.update}
- {role: viewer, projects: [a, b], permission: run.services.get}
`

// fakeGoogle answers as Google's documentation says that its token endpoints do.
type fakeGoogle struct {
	t     *testing.T
	key   *rsa.PrivateKey
	info  map[string]string // token information, by token
	holds map[string]string // a permission, by token and project
	calls atomic.Int32
	down  atomic.Bool
}

func newFakeGoogle(t *testing.T) *fakeGoogle {
	info := func(scope, rest string) string {
		return fmt.Sprintf(`{"azp": "107", "expires_in": "3000", "scope": "openid %s"%s}`, scope, rest)
	}
	return &fakeGoogle{
		t: t,
		info: map[string]string{
			"ya29.ada":        info(cloudPlatformScope, `, "email": "ada@Example.com", "email_verified": "true"`),
			"ya29.ci":         info(cloudPlatformScope, `, "email": "ci@example.com", "email_verified": "true"`),
			"ya29.unverified": info(cloudPlatformScope, `, "email": "ada@example.com", "email_verified": "false"`),
			"ya29.sign-in":    info("email", `, "email": "ada@example.com", "email_verified": "true"`),
			"ya29.no-email":   info(cloudPlatformScope, ""),
		},
		holds: map[string]string{
			"ya29.ci a": "run.services.get", "ya29.ci b": "run.services.update",
			"ya29.no-email a": "run.services.update", "ya29.federated b": "run.services.update",
		},
	}
}

func (g *fakeGoogle) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.calls.Add(1)
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if r.URL.RawQuery != "" || token == "gateways-own" {
		g.t.Errorf("%s was called with %q", r.URL, token)
	}
	project, isTest := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/cloudresourcemanager.googleapis.com/v1/projects/"), ":testIamPermissions")
	switch {
	case g.down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/www.googleapis.com/oauth2/v3/certs":
		_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &g.key.PublicKey, KeyID: "k"}}})
	case r.URL.Path == "/oauth2.googleapis.com/tokeninfo":
		if g.info[token] == "" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, cmp.Or(g.info[token], `{"error": "invalid_token"}`))
	case !isTest || g.info[token] == "" && token != "ya29.federated":
		http.Error(w, `{"error": {"status": "UNAUTHENTICATED"}}`, http.StatusUnauthorized)
	case g.holds[token+" "+project] == "":
		_, _ = io.WriteString(w, "{}")
	default:
		_ = json.NewEncoder(w).Encode(permissionList{[]string{g.holds[token+" "+project]}})
	}
}

func checkerFor(t *testing.T, opts upstream.Options) *Checker {
	opts.TokenSource, opts.FirstPause = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "gateways-own"}), time.Millisecond
	client, err := upstream.New(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return mustNew(t, Options{File: writeFile(t, googleGrants), Upstream: client})
}

func onLoopback(t *testing.T, google *fakeGoogle) *Checker {
	server := httptest.NewServer(google)
	t.Cleanup(server.Close)
	return checkerFor(t, upstream.Options{Upstream: server.URL})
}

func TestAccessTokens(t *testing.T) {
	checker := onLoopback(t, newFakeGoogle(t))
	federated := digestOf("ya29.federated")
	for token, want := range map[string]string{
		"ya29.ada":        "ada@Example.com admin none none true []",
		"ya29.ci":         "ci@example.com viewer editor viewer false [b]",
		"ya29.unverified": "account:107 none none none false []",
		"ya29.no-email":   "account:107 editor none none false [a]",
		"ya29.federated":  fmt.Sprintf("federated:%x none editor none false [b]", federated[:6]),
		"ya29.sign-in":    "refused",
		"ya29.made-up":    "refused",
		"two\nlines":      "refused",
	} {
		if got := rights(t, checker, token); got != want {
			t.Errorf("%s: got %s, want %s", token, got, want)
		}
	}
}

func TestOnlyATokenWithAnAddressNamesItsHolder(t *testing.T) {
	checker := onLoopback(t, newFakeGoogle(t))
	for token, named := range map[string]bool{"ya29.ada": true, "ya29.no-email": false, "ya29.federated": false} {
		caller, err := checker.Authenticate(t.Context(), token)
		if err != nil {
			t.Fatal(err)
		}
		if names := caller.Names(); (names != nil) != named || named && !slices.Contains(names, "account:107") {
			t.Errorf("%s has the names %q", token, names)
		}
	}
}

func newKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func idToken(t *testing.T, key *rsa.PrivateKey, changes map[string]any) string {
	claims := map[string]any{
		"iss": googleIssuer, "aud": "https://gateway.example", "exp": time.Now().Add(time.Hour).Unix(),
		"email": "ci@example.com", "email_verified": true,
	}
	maps.Copy(claims, changes)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
	if err != nil {
		t.Fatal(err)
	}
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestIDTokens(t *testing.T) {
	google := newFakeGoogle(t)
	google.key = newKey(t)
	checker, good := onLoopback(t, google), idToken(t, google.key, nil)
	for _, token := range []string{good, idToken(t, google.key, map[string]any{"iss": "accounts.google.com"})} {
		if got := rights(t, checker, token); got != "ci@example.com none none viewer false []" {
			t.Errorf("got %s", got)
		}
	}
	unsigned := good[:strings.LastIndex(good, ".")+1]
	for flaw, token := range map[string]string{
		"key":        idToken(t, newKey(t), nil),
		"audience":   idToken(t, google.key, map[string]any{"aud": "https://other.example"}),
		"issuer":     idToken(t, google.key, map[string]any{"iss": "https://other.example"}),
		"expiry":     idToken(t, google.key, map[string]any{"exp": time.Now().Add(-time.Minute).Unix()}),
		"unverified": idToken(t, google.key, map[string]any{"email_verified": false}),
		"no e-mail":  idToken(t, google.key, map[string]any{"email": ""}),
		"unsigned":   unsigned,
		"stripped":   unsigned + "SIGNATURE_REMOVED_BY_GOOGLE",
	} {
		if got := rights(t, checker, token); got != "refused" {
			t.Errorf("%s: got %s", flaw, got)
		}
	}
	if google.calls.Load() != 1 {
		t.Errorf("%d calls, want one for the keys", google.calls.Load())
	}
}

func TestAnswersAreKeptBrieflyAndOutagesNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		google := newFakeGoogle(t)
		checker := checkerFor(t, upstream.Options{Handler: google})
		google.down.Store(true)
		if got := rights(t, checker, "ya29.ci"); got != "unchecked" {
			t.Errorf("in an outage: %s", got)
		}
		google.down.Store(false)
		google.calls.Store(0)
		before := rights(t, checker, "ya29.ci")
		delete(google.holds, "ya29.ci b")
		if again := rights(t, checker, "ya29.ci"); again != before || google.calls.Load() != 3 {
			t.Errorf("%s, then %s, in %d calls", before, again, google.calls.Load())
		}
		time.Sleep(acceptedFor)
		if got := rights(t, checker, "ya29.ci"); got != "ci@example.com viewer none viewer false []" {
			t.Errorf("after the permission went: %s", got)
		}
		delete(google.info, "ya29.ci")
		time.Sleep(acceptedFor)
		if got := rights(t, checker, "ya29.ci"); got != "refused" {
			t.Errorf("after the token was revoked: %s", got)
		}
	})
}

func TestTheCacheIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache[int]
		for i := range maxCached + 100 {
			_, _ = c.get(t.Context(), fmt.Sprint(i), func(context.Context) answer[int] {
				return answer[int]{expires: time.Now().Add(time.Second)}
			})
		}
		size := func() int {
			c.mu.RLock()
			defer c.mu.RUnlock()
			return len(c.answers)
		}
		full := size()
		if time.Sleep(2 * time.Second); full != maxCached || size() != 0 {
			t.Errorf("%d answers, then %d", full, size())
		}
	})
}

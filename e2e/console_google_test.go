package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/dm-gateway/gateway/e2e/recording"
	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/console"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

const consoleGoogleAccess = `
audiences: [https://gateway.example]
grants:
- {role: editor, projects: [test-project], members: ["user:ada@example.com", "serviceAccount:ci@example.com"]}
- {role: editor, projects: [test-project], permission: run.services.update}
projects:
  test-project: {approvals: 2}
`

// signInStandIn answers on loopback as Google's documentation says that its token endpoints do. The sandbox has the rest.
// The result sends a gateway's calls there.
func signInStandIn(t *testing.T, key *rsa.PrivateKey) http.Handler {
	const cloud = `"azp": "107", "expires_in": "3000", "scope": "https://www.googleapis.com/auth/cloud-platform"`
	tokens := map[string]string{
		"Bearer ya29.ada":      `{` + cloud + `, "email": "ada@example.com", "email_verified": "true"}`,
		"Bearer ya29.no-email": `{"sub": "211", ` + cloud + `}`,
		"Bearer ya29.lesser":   `{"expires_in": "3000", "scope": "email", "email": "ada@example.com", "email_verified": "true"}`,
	}
	mux := http.NewServeMux()
	mux.Handle("/", gatewaytest.NewSandbox(t, sandbox.Options{}))
	mux.HandleFunc("/www.googleapis.com/oauth2/v3/certs", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &key.PublicKey, KeyID: "k"}}})
	})
	mux.HandleFunc("/oauth2.googleapis.com/tokeninfo", func(w http.ResponseWriter, r *http.Request) {
		if info, known := tokens[r.Header.Get("Authorization")]; known {
			fmt.Fprint(w, info)
		} else {
			http.Error(w, `{"error": "invalid_token"}`, http.StatusBadRequest)
		}
	})
	mux.HandleFunc("/cloudresourcemanager.googleapis.com/v1/projects/test-project:testIamPermissions", func(w http.ResponseWriter, r *http.Request) {
		switch bearer := r.Header.Get("Authorization"); {
		case tokens[bearer] == "":
			http.Error(w, `{"error": {"code": 401, "status": "UNAUTHENTICATED"}}`, http.StatusUnauthorized)
		case bearer == "Bearer ya29.no-email":
			fmt.Fprint(w, `{"permissions": ["run.services.update"]}`)
		default:
			fmt.Fprint(w, `{}`)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Listener.Addr().String()})
}

func signedIDToken(t *testing.T, key *rsa.PrivateKey, audience string, life time.Duration) string {
	t.Helper()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
	if err != nil {
		t.Fatal(err)
	}
	token, err := jwt.Signed(signer).Claims(map[string]any{
		"iss": "https://accounts.google.com", "aud": audience, "sub": "305", "exp": time.Now().Add(life).Unix(),
		"email": "ci@example.com", "email_verified": true,
	}).Serialize()
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestConsoleSignsInWithGooglesTokens(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{
		Console: console.Handler(), AccessFile: tempFile(t, "access.yaml", consoleGoogleAccess),
		Sandbox: signInStandIn(t, key),
	}})
	_, plan := savePlan(g.Client, planOf("resources:\n"+consoleTopic, ""))
	idToken := signedIDToken(t, key, "https://gateway.example", time.Hour)

	tab := openConsole(t, g)
	tab.visit("/" + plan)
	for _, refused := range []string{
		"ya29.made-up", "ya29.lesser", idToken[:strings.LastIndex(idToken, ".")] + ".AAAA",
		signedIDToken(t, key, "https://other.example", time.Hour), signedIDToken(t, key, "https://gateway.example", -time.Hour),
	} {
		tab.want("h1", "Sign in")
		consoleRun(tab, chromedp.Evaluate[string](`document.querySelector("[role=alert]").textContent = ""`))
		tab.paste(refused)
		tab.press("\r")
		tab.want("[role=alert]", "The gateway does not accept this token.")
	}

	tab.signInWith("ya29.no-email")
	tab.wantPart(".verdict", "Your token does not say who you are")
	tab.want("#account .muted, .review button", "account:211")

	tab.switchTo("Bearer ya29.ada")
	tab.click("#approve")
	tab.click("#confirm")
	tab.want("#account .muted, .verdict, .review button", "ada@example.com", "This plan waits for 1 more approval. You have approved it.")

	tab.switchTo(idToken)
	tab.click("#approve")
	tab.click("#confirm")
	tab.want("#account .muted, .review button", "ci@example.com", "Apply…")
	tab.wantWrites("POST "+plan+":approve", "POST "+plan+":approve")
	g.OK(http.MethodGet, plan, nil).Has("approvals[*].by", "ada@example.com,ci@example.com")
}

// The log has a job whose update named an image that does not exist. Cloud Run accepted the write, and failed later.
func TestConsoleShowsARecordedFailureOfCloudRun(t *testing.T) {
	const cause = "Image 'us-docker.pkg.dev/cloudrun/container/job:v2' not found."
	life := recording.Lives(replayLog(t, filepath.Join(testenv.Shared(t, "recordings"), "run-v1-job.log")))[0]
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{Console: console.Handler(), Sandbox: life.Upstream(false)}})
	g.Project = recording.Project
	configOf := func(resource recording.Resource) string {
		config, _ := json.Marshal(map[string]any{"resources": []recording.Resource{resource}})
		return string(config)
	}
	g.Deploy("shop", configOf(life.Created()))
	updated, _ := life.Updated()
	_, plan := savePlan(g.Client, planOf(configOf(updated), "Use the second version"))

	tab := openConsole(t, g)
	tab.signIn()
	tab.visit("/" + plan)
	tab.wantPart(".change ins", "job:v2")
	tab.click("#apply")
	tab.click("#confirm")
	tab.want(".title .badge, .step .badge", "Failed", "Failed")
	tab.wantPart(".message", cause)
	tab.wantWrites("POST deployments/shop:apply")

	tab.visit("/deployments/shop")
	tab.want(".title .badge, .node[data-tone=bad] .state", "Failed", "Failed")
	tab.click(".node")
	tab.wantPart(".panel .message", cause)
	tab.click("#nav-resources")
	tab.want("tbody .badge", "Failed")
	tab.click("#nav-operations")
	tab.wantPart("tbody .clipped", cause)
	tab.click("#nav-estate")
	tab.want(".tile[data-tone=bad] strong, tbody .badge[data-tone=bad]", "1", "Failed")
}

package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"golang.org/x/oauth2"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

// RoundTrip takes a call for any of Google's hosts to the sandbox.
func (c cloud) RoundTrip(r *http.Request) (*http.Response, error) {
	moved := httptest.NewRequest(r.Method, "/"+r.URL.Host+r.URL.RequestURI(), r.Body)
	moved.Header = r.Header
	recorder := httptest.NewRecorder()
	c.ServeHTTP(recorder, moved)
	return recorder.Result(), nil
}

func TestImpersonation(t *testing.T) {
	const email = "deployer@demo.iam.gserviceaccount.com"
	const generate = "iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/" + email + ":generateAccessToken"
	c := newCloud(t, sandbox.Options{Record: true})
	c.ok("POST", accounts, `{"accountId": "deployer"}`)
	c.ResetCalls()
	config := impersonate.CredentialsConfig{TargetPrincipal: email, Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}}
	tokens := must(impersonate.CredentialsTokenSource(t.Context(), config, option.WithHTTPClient(&http.Client{Transport: c})))
	client := &http.Client{Transport: &oauth2.Transport{Source: tokens, Base: c}}
	must(0, must(client.Get("https://"+accounts)).Body.Close()) //nolint:bodyclose // it is closed here

	calls := c.Calls()
	equal(t, len(calls), 2)
	equal(t, calls[0].Account, "")
	equal(t, calls[0].Write, false)
	equal(t, calls[1].Account, email)

	c.refuses("POST", generate, `{}`, 400, "Scope required")
	c.refuses("POST", generate, `{"scope": ["s"], "lifetime": "7200s"}`, 400, "3600s")
	c.ok("DELETE", accounts+"/"+email, "")
	c.refuses("POST", generate, `{"scope": ["s"]}`, 404, "not found")
}

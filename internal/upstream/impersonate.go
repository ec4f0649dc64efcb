package upstream

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"
)

// earlyRenewal leaves time to ride out a short outage of the token service.
const earlyRenewal = 3 * time.Minute

// As returns a client that signs its calls as a service account, which the gateway's own credentials impersonate.
// With no account it returns c. All of an account's clients share its token.
func (c *Client) As(account string) *Client {
	if account == "" {
		return c
	}
	known, ok := c.accounts.Load(account)
	if !ok {
		acting := *c.own
		acting.credentials = &credentials{source: &impersonation{own: c.own, account: account}}
		known, _ = c.accounts.LoadOrStore(account, &acting)
	}
	return known.(*Client)
}

// impersonation gets an account's tokens. Its credentials ask for one at a time.
type impersonation struct {
	own     *Client
	account string
	tokens  oauth2.TokenSource
	// failure is the last call's, since the library passes on only an error's text.
	failure *Error
}

// Token implements oauth2.TokenSource.
func (i *impersonation) Token() (*oauth2.Token, error) {
	if i.tokens == nil {
		config := impersonate.CredentialsConfig{TargetPrincipal: i.account, Scopes: []string{cloudPlatformScope, emailScope}}
		tokens, err := impersonate.CredentialsTokenSource(context.Background(), config, option.WithHTTPClient(&http.Client{Transport: i}))
		if err != nil {
			return nil, err
		}
		i.tokens = oauth2.ReuseTokenSourceWithExpiry(nil, tokens, earlyRenewal)
	}
	i.failure = nil
	token, err := i.tokens.Token()
	if i.failure != nil {
		return nil, i.explain(i.failure)
	}
	return token, err
}

// RoundTrip sends the library's request as the gateway. It makes one attempt: the call that needs the token repeats.
func (i *impersonation) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	asking := &call{Request: Request{Method: request.Method, URL: request.URL.String(), Body: body, Sign: true}}
	if i.failure = i.own.hosts.admit(asking); i.failure != nil {
		return nil, i.failure
	}
	ctx, cancel := context.WithTimeout(request.Context(), tokenTimeout)
	defer cancel()
	response, failure := i.own.send(ctx, asking)
	if failure != nil {
		i.failure = failure
		return nil, failure
	}
	return &http.Response{StatusCode: response.Status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(response.Body))}, nil
}

// explain keeps a refusal of the token, such as "not found", from passing for an answer about the resource.
func (i *impersonation) explain(failure *Error) *Error {
	message := fmt.Sprintf("the gateway cannot act as %s: %s", i.account, failure.Message)
	switch {
	case failure.transient || failure.Kind == Unavailable:
		return &Error{Kind: Unavailable, Status: http.StatusServiceUnavailable, Message: message, transient: true}
	case failure.Kind == Unauthenticated:
		return &Error{Kind: Unauthenticated, Status: failure.Status, Message: message, Hint: failure.Hint}
	}
	return &Error{
		Kind: Unauthenticated, Status: http.StatusForbidden, Message: message,
		Hint: "The gateway's own account needs roles/iam.serviceAccountTokenCreator on it, and iamcredentials.googleapis.com enabled.",
	}
}

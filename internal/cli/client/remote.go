package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"golang.org/x/oauth2"

	"github.com/dm-gateway/gateway/internal/upstream"
)

// Dial returns a client of the gateway at a URL.
func Dial(server, project string) (*Client, error) {
	address, err := url.Parse(server)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" ||
		address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return nil, errors.New("the server must be a plain URL, such as https://gateway.example.com or http://127.0.0.1:8080")
	}
	signer := &signer{next: http.DefaultTransport, token: strings.TrimSpace(os.Getenv("GATEWAY_TOKEN"))}
	return &Client{Base: strings.TrimRight(address.String(), "/"), Project: project, Transport: signer}, nil
}

// signer sends GATEWAY_TOKEN or, to a server that asks for a token, the user's Google credentials.
type signer struct {
	next  http.RoundTripper
	token string

	mu     sync.Mutex
	google oauth2.TokenSource
}

// signInError is a failure that trying again cannot mend.
type signInError struct{ error }

func (e signInError) Unwrap() error { return e.error }

func (s *signer) RoundTrip(request *http.Request) (*http.Response, error) {
	if s.token != "" {
		return s.send(request, s.token, isGoogleToken(s.token))
	}
	s.mu.Lock()
	known := s.google != nil
	s.mu.Unlock()
	if !known {
		response, err := s.next.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		_ = response.Body.Close()
	}
	token, err := s.googleToken(request)
	if err != nil {
		return nil, signInError{err}
	}
	return s.send(request, token, true)
}

func (s *signer) googleToken(request *http.Request) (string, error) {
	if err := requirePrivate(request.URL); err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var (
		token *oauth2.Token
		err   error
	)
	if s.google == nil {
		s.google, err = upstream.UserCredentials(request.Context())
	}
	if err == nil {
		token, err = s.google.Token()
	}
	if err != nil {
		return "", WithHint(fmt.Errorf("the server asks who you are, and no Google credentials work here: %w", err),
			"Set GATEWAY_TOKEN, or run: gcloud auth application-default login")
	}
	return token.AccessToken, nil
}

func (s *signer) send(request *http.Request, token string, fromGoogle bool) (_ *http.Response, err error) {
	if err := requirePrivate(request.URL); fromGoogle && err != nil {
		return nil, signInError{err}
	}
	signed := request.Clone(request.Context())
	signed.Header.Set("Authorization", "Bearer "+token)
	if request.GetBody != nil {
		if signed.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return s.next.RoundTrip(signed)
}

// isGoogleToken knows access tokens and ID tokens by how they begin.
func isGoogleToken(token string) bool {
	return strings.HasPrefix(token, "ya29.") || strings.HasPrefix(token, "eyJ") && strings.Count(token, ".") == 2
}

func requirePrivate(address *url.URL) error {
	if address.Scheme == "https" || upstream.IsLoopback(address.Hostname()) {
		return nil
	}
	return WithHint(fmt.Errorf("a Google token is not sent to %s over plain HTTP", address.Host),
		"Use an https URL, or set GATEWAY_TOKEN to one of the gateway's own tokens.")
}

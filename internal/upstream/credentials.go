package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/sync/singleflight"

	"github.com/dm-gateway/gateway/internal/sensitive"
)

const (
	cloudPlatformScope = "https://www.googleapis.com/auth/cloud-platform"
	emailScope         = "https://www.googleapis.com/auth/userinfo.email"
	tokenTimeout       = 20 * time.Second
	shortestLife       = 5 * time.Second
)

// SignInHint says how to get Application Default Credentials.
const SignInHint = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a credentials file"

// ErrNoCredentials means that no usable Application Default Credentials were found.
var ErrNoCredentials = errors.New("no Google credentials")

// credentials signs requests. Reading a valid token takes no lock.
type credentials struct {
	source       oauth2.TokenSource
	quotaProject string
	// origin says whose they are. secrets are what a token service is sent, and may quote when it fails.
	origin  string
	secrets sensitive.Scrubber
	current atomic.Pointer[signature]
	renewal singleflight.Group
}

type signature struct {
	token  *oauth2.Token
	header []string
}

func findCredentials(ctx context.Context, opts Options) (*credentials, error) {
	switch {
	case opts.TokenSource != nil:
		return &credentials{source: opts.TokenSource}, nil
	case opts.Anonymous:
		return &credentials{source: noTokens{}}, nil
	case opts.Handler != nil:
		// Errors mask the token, so it must not be a word that the stand-in's messages use.
		return &credentials{source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "stand-in-token"})}, nil
	}
	found, err := defaultCredentials(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w. %s; or add --sandbox to try the gateway with no Google account (%w)", ErrNoCredentials, SignInHint, err)
	}
	return found, nil
}

type noTokens struct{}

func (noTokens) Token() (*oauth2.Token, error) { return nil, ErrNoCredentials }

// UserCredentials are Application Default Credentials whose tokens also tell a gateway who is calling.
func UserCredentials(ctx context.Context) (oauth2.TokenSource, error) {
	found, err := defaultCredentials(ctx, emailScope)
	if err != nil {
		return nil, err
	}
	return found.source, nil
}

func defaultCredentials(ctx context.Context, moreScopes ...string) (*credentials, error) {
	if err := checkCredentialsFile(); err != nil {
		return nil, err
	}
	// The token source keeps this context for every renewal.
	lasting := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	found, err := google.FindDefaultCredentials(lasting, append(moreScopes, cloudPlatformScope)...)
	if err != nil {
		return nil, err
	}
	var file struct {
		Type         string `json:"type"`
		Account      string `json:"client_email"`
		QuotaProject string `json:"quota_project_id"`
		ClientSecret string `json:"client_secret"`
		RefreshToken string `json:"refresh_token"`
	}
	if found.JSON == nil {
		// A metadata server may have no service account, which shows only when it is asked for a token.
		_, err = found.TokenSource.Token()
	} else {
		err = json.Unmarshal(found.JSON, &file)
	}
	quotaProject := cmp.Or(os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), file.QuotaProject)
	return &credentials{
		source:       found.TokenSource,
		quotaProject: quotaProject,
		origin:       cmp.Or(file.Account, file.Type, "metadata server"),
		secrets:      sensitive.Scrubber{file.ClientSecret: mask, file.RefreshToken: mask},
	}, err
}

// checkCredentialsFile is for a variable that was given a key in place of its path. Google's library would quote it.
func checkCredentialsFile() error {
	path := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")
	if path == "" {
		return nil
	}
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("GOOGLE_APPLICATION_CREDENTIALS is not the path of a file: %w", errors.Unwrap(err))
	}
	return nil
}

// CheckCredentials gets a token with Application Default Credentials, and says whose or of what kind they are.
func CheckCredentials(ctx context.Context) (origin string, err error) {
	found, err := defaultCredentials(ctx)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNoCredentials, err)
	}
	if failure := found.sign(ctx, http.Header{}, false); failure != nil {
		return "", failure
	}
	return found.origin, nil
}

func (c *credentials) sign(ctx context.Context, header http.Header, toGoogle bool) *Error {
	current := c.current.Load()
	if current == nil || !current.token.Valid() {
		select {
		case <-ctx.Done():
			failure := interrupted(ctx)
			failure.Message = "Google's token service did not answer in time"
			return failure
		case result := <-c.renewal.DoChan("", c.renew):
			current = c.current.Load()
			if result.Err != nil {
				// A metadata server's token is renewed minutes early, and outlasts a short outage.
				if failure := c.tokenFailure(result.Err); !failure.transient || current == nil || time.Until(current.token.Expiry) < shortestLife {
					return failure
				}
			}
		}
	}
	header["Authorization"] = current.header
	if toGoogle && c.quotaProject != "" && header["X-Goog-User-Project"] == nil {
		header["X-Goog-User-Project"] = []string{c.quotaProject}
	}
	return nil
}

func (c *credentials) renew() (any, error) {
	token, err := c.source.Token()
	if err == nil {
		c.current.Store(&signature{token: token, header: []string{"Bearer " + token.AccessToken}})
	}
	return nil, err
}

func (c *credentials) tokenFailure(err error) *Error {
	if explained, ok := errors.AsType[*Error](err); ok {
		return new(*explained) // each call that waited completes its own
	}
	cause := summarize(c.secrets.Scrub(err.Error()))
	if status := refusalStatus(err); status >= http.StatusBadRequest && status < http.StatusInternalServerError &&
		status != http.StatusTooManyRequests && status != http.StatusRequestTimeout {
		return &Error{
			Kind: Unauthenticated, Status: http.StatusUnauthorized, Hint: SignInHint + ", and start the gateway again.",
			Message: "the gateway's Google credentials have expired or were revoked: " + cause,
		}
	}
	return &Error{
		Kind: Unavailable, Status: http.StatusServiceUnavailable, transient: true,
		Message: "cannot get a token with the gateway's Google credentials: " + cause,
		Hint:    "Check the network, and that the credentials are still valid.",
	}
}

// refusalStatus is what a token service answered, or 0. For workload identity and impersonation the library
// gives it only in the error's text.
func refusalStatus(err error) (status int) {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	_, rest, _ := strings.Cut(err.Error(), ": status code ")
	_, _ = fmt.Sscanf(rest, "%d:", &status)
	return status
}

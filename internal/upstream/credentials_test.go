package upstream

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// isolate hides this machine's credentials, and stands in for its metadata server.
func isolate(t *testing.T, metadata http.HandlerFunc) {
	t.Setenv("GCE_METADATA_HOST", serve(t, metadata).Listener.Addr().String())
	for _, name := range []string{"HOME", "APPDATA", "CLOUDSDK_CONFIG"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "")
	t.Setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "")
}

func clientWithUserCredentials(t *testing.T, tokenEndpoint http.HandlerFunc) *Client {
	isolate(t, http.NotFound)
	path := filepath.Join(t.TempDir(), "credentials.json")
	file := fmt.Sprintf(`{"type": "authorized_user", "client_id": "id", "client_secret": "s", "refresh_token": "r",
		"quota_project_id": "billed", "token_uri": %q}`, serve(t, tokenEndpoint).URL)
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	google := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization")+" "+r.Header.Get("X-Goog-User-Project"))
	})
	client, err := New(t.Context(), Options{Upstream: google.URL})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestMissingCredentialsOfferTheSandbox(t *testing.T) {
	isolate(t, http.NotFound)
	for _, file := range []string{"", filepath.Join(t.TempDir(), "absent.json")} {
		t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
		if _, err := New(t.Context(), Options{}); !errors.Is(err, ErrNoCredentials) || !strings.Contains(err.Error(), "--sandbox") {
			t.Errorf("got %v", err)
		}
	}
}

func TestATokenIsSharedUntilItExpires(t *testing.T) {
	var issued atomic.Int32
	client := clientWithUserCredentials(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		serial := issued.Add(1)
		fmt.Fprintf(w, `{"access_token": "t%d", "expires_in": %d}`, serial, 1+3600*(serial-1))
	})
	expect := func(want string) {
		if response, err := client.Do(t.Context(), Request{URL: serviceURL, Sign: true}); err != nil || string(response.Body) != want {
			t.Errorf("got %+v, %v; want %s", response, err, want)
		}
	}
	expect("Bearer t1 billed")
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { expect("Bearer t2 billed") })
	}
	calls.Wait()
}

func TestRevokedCredentialsSayWhatToDo(t *testing.T) {
	client := clientWithUserCredentials(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, `{"error": "invalid_grant"}`)
	})
	_, err := client.Do(t.Context(), Request{Method: http.MethodPost, URL: serviceURL, Sign: true})
	if failureOf(t, err, Unauthenticated, "application-default login").OutcomeUnknown {
		t.Error("nothing was sent")
	}
}

package upstream

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google/externalaccount"
)

type fixedSubject struct{}

func (fixedSubject) SubjectToken(context.Context, externalaccount.SupplierOptions) (string, error) {
	return "subject", nil
}

func TestARefusalOfWorkloadIdentityIsNoOutage(t *testing.T) {
	for status, want := range map[int]Kind{400: Unauthenticated, 403: Unauthenticated, 408: Unavailable, 429: Unavailable, 503: Unavailable} {
		exchange := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "{}", status) })
		source, err := externalaccount.NewTokenSource(t.Context(), externalaccount.Config{
			Audience: "pool", SubjectTokenType: "jwt", TokenURL: exchange.URL, SubjectTokenSupplier: fixedSubject{},
		})
		if err != nil {
			t.Fatal(err)
		}
		if failure := (&credentials{source: source}).sign(t.Context(), http.Header{}, true); failure == nil || failure.Kind != want {
			t.Errorf("%d gave %v, want %s", status, failure, want)
		}
	}
}

type downSource struct{}

func (downSource) Token() (*oauth2.Token, error) { return nil, errors.New("connection refused") }

func TestATokenThatIsDueOutlastsAnOutage(t *testing.T) {
	for life, works := range map[time.Duration]bool{9 * time.Second: true, 0: false} {
		c := &credentials{source: downSource{}}
		c.current.Store(&signature{token: &oauth2.Token{AccessToken: "old", Expiry: time.Now().Add(life)}, header: []string{"Bearer old"}})
		if failure := c.sign(t.Context(), http.Header{}, true); (failure == nil) != works {
			t.Errorf("with %s left: %v", life, failure)
		}
	}
}

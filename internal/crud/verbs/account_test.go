package verbs

import (
	"net/http"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud/guard"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func TestAccountsShareNothing(t *testing.T) {
	calls, err := upstream.New(t.Context(), upstream.Options{Handler: http.NotFoundHandler()})
	if err != nil {
		t.Fatal(err)
	}
	all := NewPool(Options{Upstream: calls})
	a, b, own := all.For(model.Actor{ActAs: "a"}), all.For(model.Actor{ActAs: "b"}), all.For(guard.Everywhere{})
	if a.pool == b.pool || a.pool == own.pool {
		t.Error("two identities share their batches and look-ups")
	}
	if another := all.For(model.Actor{Name: "another", ActAs: "a"}); a.pool != another.pool || a.Projects != another.Projects {
		t.Error("an account's shared work is done as someone else")
	}
}

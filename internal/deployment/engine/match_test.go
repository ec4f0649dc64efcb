package engine

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/config"
	"github.com/dm-gateway/gateway/internal/deployment/state"
)

func TestAlikeRecordsAreHandedOutOnceEach(t *testing.T) {
	alike := []*state.Record{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	var byKey, first, second, third config.Node
	p := newPairing()
	takes := func(n *config.Node, want *state.Record) {
		t.Helper()
		if got := p.takeOneOf(n, alike); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
	p.take(&byKey, alike[1])
	takes(&first, alike[0])
	takes(&second, alike[2])
	takes(&third, nil)
	if p.taken[alike[0]] != len(alike) {
		t.Error("the next node would try every record again")
	}
	p = p.clone()
	takes(&second, alike[2])
	takes(&first, alike[0])
	p.take(&byKey, nil)
	takes(&third, alike[1])
}

package transport

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/crud/guard"
	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func TestSharedWorkKeepsItsIdentity(t *testing.T) {
	own := New(&upstream.Client{}, &recent.Memory{}, nil)
	callers := own.Guarded(guard.New(guard.Limits{Reach: model.Actor{ActAs: "a"}}, nil, nil))
	if shared, _ := callers.Detached(t.Context()); shared.upstream != own.upstream || shared.recent != own.recent || shared.flights != own.flights {
		t.Error("an account's shared work is done as someone else")
	}
}

// Package transport sends one call: past the guard, not at all in a dry run, and again for as long as its refusal will pass.
package transport

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/guard"
	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Sender makes calls as one Google identity, for one caller.
type Sender struct {
	upstream *upstream.Client
	recent   *recent.Memory
	log      *zap.Logger
	// flights are shared by all the senders of the identity.
	flights *singleflight.Group
	guard   *guard.Guard
}

// New returns the sender for an identity's own work. Those for its callers come from Guarded.
func New(calls *upstream.Client, memory *recent.Memory, log *zap.Logger) *Sender {
	open := guard.New(guard.Limits{Reach: guard.Everywhere{}}, nil, nil)
	return &Sender{upstream: calls, recent: memory, log: log, flights: &singleflight.Group{}, guard: open}
}

// Guarded returns a sender of the same identity that puts each call to g.
func (s *Sender) Guarded(g *guard.Guard) *Sender {
	guarded := *s
	guarded.guard = g
	return &guarded
}

// Admit tells whether the guard lets a call through. A caller asks before it joins work that is shared.
func (s *Sender) Admit(ctx context.Context, r crud.Resource, request *wire.Request) error {
	return s.guard.Admit(ctx, r, request)
}

// Send makes a call for r, and repeats it for as long as its failure is a symptom that will pass.
func (s *Sender) Send(ctx context.Context, r crud.Resource, request *wire.Request) ([]byte, error) {
	if err := s.Admit(ctx, r, request); err != nil {
		return nil, err
	}
	if dry := dryRunOf(ctx); dry != nil {
		if err := dry.intercept(s.upstream, request); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	var pauses *backoff.ExponentialBackOff
	overlapped := false
	newcomers := s.recent.Hold(s.upstream, r, request)
	for {
		missed, err := newcomers.Await(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w while waiting for a new resource to show", err)
		}
		sent := time.Now()
		if missed { // each kind of patience is for what a read does not explain
			start = sent
		}
		response, err := s.upstream.Do(ctx, request.Request)
		tooNew := newcomers.Ended(sent, err)
		if err == nil {
			if overlapped {
				s.recent.NoteGotThrough(r)
			}
			return response.Body, nil
		}
		overlapped = recent.MetOverlap(request, err)
		if !s.recent.WillPass(r, request, err, time.Since(start)) {
			return nil, err
		}
		if pauses == nil {
			pauses = NewBackOff(50*time.Millisecond, 5*time.Second)
			s.log.Info("waiting for a refusal to pass", zap.String("method", request.MethodID),
				zap.Stringer("resource", r.Identity), zap.Stringer("refusal", upstream.KindOf(err)))
		}
		if tooNew {
			continue // the wait for the newcomer is the pause
		}
		if interrupted := upstream.Pause(ctx, pauses.NextBackOff()); interrupted != nil {
			// The refusal is only quoted: a "not found" that was in doubt must not count as gone.
			return nil, fmt.Errorf("%w while waiting out: %s", interrupted, err.Error())
		}
	}
}

// Call is Send for an answer that is an object, or nothing.
func (s *Sender) Call(ctx context.Context, r crud.Resource, request *wire.Request) (map[string]any, error) {
	text, err := s.Send(ctx, r, request)
	if err != nil {
		return nil, err
	}
	return decodeAnswer(request, text)
}

// Poll reads an operation on r, and returns as much of it as the caller may see.
func (s *Sender) Poll(ctx context.Context, r crud.Resource, request *wire.Request, begunHere bool) (map[string]any, error) {
	screen, err := s.guard.AdmitPoll(ctx, r, request, begunHere)
	if err != nil {
		return nil, err
	}
	operation, err := s.Guarded(s.guard.Unlimited()).Call(ctx, r, request)
	if err != nil || !screen {
		return operation, err
	}
	return s.guard.Screen(ctx, operation), nil
}

func decodeAnswer(request *wire.Request, text []byte) (map[string]any, error) {
	var answer any
	// An empty answer to a read would pass for a resource with no fields, or a policy with no members.
	if len(bytes.TrimSpace(text)) > 0 || request.ReadsOne() {
		var err error
		if answer, err = document.DecodeValue(text); err != nil {
			return nil, &upstream.Error{
				Status: http.StatusBadGateway, Code: "UNKNOWN", Message: "the answer is not JSON: " + err.Error(),
				MethodID: request.MethodID, HTTPMethod: request.Method, URL: wire.WithoutQuery(request.URL),
				OutcomeUnknown: request.Writes(),
			}
		}
	}
	switch answer := answer.(type) {
	case map[string]any:
		return answer, nil
	case []any:
		return map[string]any{"items": answer}, nil
	}
	return map[string]any{}, nil
}

// Package sandbox is a strict offline stand-in for Google's APIs. A call for https://HOST/PATH is served
// at /HOST/PATH. Any described collection is served from its description; the APIs named in apis.go
// also have the defaults and refusals that a description cannot tell.
//
// This package is the HTTP front, with its delays, faults and hooks for tests. The packages below it are its
// parts, and nothing else imports them.
package sandbox

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/catalog"
	"github.com/dm-gateway/gateway/internal/sandbox/services/run"
	"github.com/dm-gateway/gateway/internal/sandbox/services/serviceusage"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Options configures a Sandbox. The zero value answers at once and keeps everything in memory.
type Options struct {
	// Latency delays every answer.
	Latency time.Duration
	// Rollout is how long an operation takes. At zero, one is unfinished in its own answer and done by the next call.
	Rollout time.Duration
	// StateFile keeps resources between runs. Several processes may share it.
	StateFile string
	// WritesPerMinute is Cloud Run's write quota for each project and region; zero means none.
	WritesPerMinute int
	// EventualConsistency makes new service accounts, new subscriptions and newly enabled APIs flap, as Google's do.
	EventualConsistency bool
	// AccountDelay is how long a new service account can be neither read nor used.
	AccountDelay time.Duration
	// MonitoringWrite is how long a write to Monitoring takes. Another write in that project is ABORTED meanwhile.
	MonitoringWrite time.Duration
	// GrantDelay, if set, is how old a grant must be before a Cloud Run workload can read a secret by it.
	GrantDelay time.Duration
	// DenyDeleted makes Cloud SQL answer 403, not 404, for an instance that was deleted.
	DenyDeleted bool
	// RequireToken answers 401 to an API call without a bearer token.
	RequireToken bool
	// Record keeps every call for Calls.
	Record bool
}

// Sandbox is an http.Handler.
type Sandbox struct {
	options      Options
	timing       api.Timing
	descriptions *catalog.Catalog
	store        *store.Store
	hooks        hooks
}

// New returns a sandbox. Descriptions and saved resources are read on first use.
func New(options Options) (*Sandbox, error) {
	records, err := store.Open(options.StateFile, run.FinishRollout)
	if err != nil {
		return nil, err
	}
	return &Sandbox{
		options: options,
		timing: api.Timing{
			Rollout: options.Rollout, AccountDelay: options.AccountDelay, GrantDelay: options.GrantDelay, Flapping: options.EventualConsistency,
		},
		descriptions: catalog.New(indexer(options)),
		store:        records,
	}, nil
}

// Close releases the state file. Every answered write is in it already.
func (s *Sandbox) Close() error { return s.store.Close() }

// ServeHTTP answers a call for https://HOST/PATH at /HOST/PATH.
func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := api.NewCall(w, r, &s.timing)
	s.descriptions.Route(c)
	fault := s.hooks.begin(c)
	reply, err := s.answer(r.Context(), c, fault)
	if err != nil {
		reply = c.Refusal(err)
	}
	if s.options.Record {
		s.hooks.keep(c, reply.Status)
	}
	if !sleep(r.Context(), s.options.Latency) {
		return
	}
	header := w.Header()
	header.Set("Content-Type", "application/json; charset=UTF-8")
	header.Set("Content-Length", strconv.Itoa(len(reply.Body)))
	if fault != nil && fault.Cut {
		reply.Body = reply.Body[:len(reply.Body)/2]
	}
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // a caller that left needs no answer
}

func (s *Sandbox) answer(ctx context.Context, c *api.Call, fault *Fault) (api.Answer, error) {
	switch {
	case fault != nil && fault.Hang:
		<-ctx.Done()
		return api.Answer{}, apierr.New(apierr.Unavailable, "The caller stopped waiting.")
	case fault != nil && fault.Status != 0 && !fault.AfterActing:
		return faultAnswer(fault, c), nil
	case c.Unreadable != nil:
		return api.Answer{}, c.Unreadable
	case c.Route == nil:
		return s.descriptions.Serve(c)
	case s.options.RequireToken && !c.Authorized():
		return api.Answer{}, apierr.New(apierr.Unauthenticated, "Request is missing required authentication credential.")
	}
	reply, err := s.perform(ctx, c)
	if fault != nil && fault.Status != 0 {
		return faultAnswer(fault, c), nil
	}
	return reply, err
}

func (s *Sandbox) perform(ctx context.Context, c *api.Call) (api.Answer, error) {
	if err := c.Parse(); err != nil {
		return api.Answer{}, err
	}
	c.Store = s.store.Section(c.API.Service)
	for {
		var result any
		err := s.store.Transact(func(now time.Time) (err error) {
			c.Now = now
			result, err = dispatch(c)
			return err
		})
		if wait, ok := errors.AsType[*api.NotYet](err); ok && sleep(ctx, time.Until(wait.Until)) {
			continue
		}
		if err != nil {
			return api.Answer{}, err
		}
		return c.Encode(result)
	}
}

func dispatch(c *api.Call) (any, error) {
	if err := c.Admit(); err != nil {
		return nil, err
	}
	if err := serviceusage.RefuseJustEnabled(c); err != nil {
		return nil, err
	}
	return c.Handle()
}

// sleep reports false if the caller left first.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

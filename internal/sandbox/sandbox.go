// Package sandbox is a strict offline stand-in for Google's APIs. A call for https://HOST/PATH is served
// at /HOST/PATH. Any described collection is served from its description; the APIs named in behaviour.go
// also have the defaults and refusals that a description cannot tell.
package sandbox

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"
)

const maxRequestBytes = 32 << 20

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
	timing       timing
	descriptions *descriptions
	store        *store
	hooks        hooks
}

// New returns a sandbox. Descriptions and saved resources are read on first use.
func New(options Options) (*Sandbox, error) {
	records, err := openStore(options.StateFile, finishRollout)
	if err != nil {
		return nil, err
	}
	return &Sandbox{
		options: options,
		timing: timing{
			Rollout: options.Rollout, AccountDelay: options.AccountDelay, GrantDelay: options.GrantDelay, Flapping: options.EventualConsistency,
		},
		descriptions: newDescriptions(indexer(options)),
		store:        records,
	}, nil
}

// Close releases the state file. Every answered write is in it already.
func (s *Sandbox) Close() error { return s.store.close() }

// answer is an HTTP status and a JSON body.
type answer struct {
	status int
	body   []byte
}

func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := newCall(w, r, &s.timing)
	s.descriptions.route(c)
	fault := s.hooks.begin(c)
	reply, err := s.answer(r.Context(), c, fault)
	if err != nil {
		reply = c.refusal(err)
	}
	if s.options.Record {
		s.hooks.keep(c, reply.status)
	}
	if !sleep(r.Context(), s.options.Latency) {
		return
	}
	header := w.Header()
	header.Set("Content-Type", "application/json; charset=UTF-8")
	header.Set("Content-Length", strconv.Itoa(len(reply.body)))
	if fault != nil && fault.Cut {
		reply.body = reply.body[:len(reply.body)/2]
	}
	w.WriteHeader(reply.status)
	_, _ = w.Write(reply.body) // a caller that left needs no answer
}

func (s *Sandbox) answer(ctx context.Context, c *call, fault *Fault) (answer, error) {
	switch {
	case fault != nil && fault.Hang:
		<-ctx.Done()
		return answer{}, failure(codeUnavailable, "The caller stopped waiting.")
	case fault != nil && fault.Status != 0 && !fault.AfterActing:
		return faultAnswer(fault, c), nil
	case c.unreadable != nil:
		return answer{}, c.unreadable
	case c.route == nil:
		return s.descriptions.serve(c)
	case s.options.RequireToken && !c.authorized():
		return answer{}, failure(codeUnauthenticated, "Request is missing required authentication credential.")
	}
	reply, err := s.perform(ctx, c)
	if fault != nil && fault.Status != 0 {
		return faultAnswer(fault, c), nil
	}
	return reply, err
}

func (s *Sandbox) perform(ctx context.Context, c *call) (answer, error) {
	if err := c.parse(); err != nil {
		return answer{}, err
	}
	c.store = s.store.section(c.api.service)
	for {
		var result any
		err := s.store.transact(func(now time.Time) (err error) {
			c.now = now
			result, err = dispatch(c)
			return err
		})
		if wait, ok := errors.AsType[*notYet](err); ok && sleep(ctx, time.Until(wait.until)) {
			continue
		}
		if err != nil {
			return answer{}, err
		}
		return c.encode(result)
	}
}

func dispatch(c *call) (any, error) {
	if err := c.admit(); err != nil {
		return nil, err
	}
	if err := c.refuseJustEnabled(); err != nil {
		return nil, err
	}
	return c.handle()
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

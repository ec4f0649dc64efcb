package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func TestRecovery(t *testing.T) {
	for name, c := range map[string]struct {
		doubt
		want recovery
	}{
		"a read tells of a create with a name":     {doubt{state: state.Creating, named: true, repeatable: true}, leaveToPlan},
		"a repeat tells the server's name":         {doubt{state: state.Creating, repeatable: true}, sendAgain},
		"a repeat might make a second one":         {doubt{state: state.Creating}, leaveToPlan},
		"an action is for its kind to repeat":      {doubt{state: state.Running, repeatable: true}, leaveToPlan},
		"a read tells of an unanswered update":     {doubt{state: state.Updating, named: true}, leaveToPlan},
		"a read tells of an unanswered delete":     {doubt{state: state.Deleting, named: true}, leaveToPlan},
		"an accepted create is not repeated":       {doubt{state: state.Creating, accepted: true, repeatable: true}, waitForIt},
		"an accepted update is waited for":         {doubt{state: state.Updating, accepted: true, named: true}, waitForIt},
		"a stopped first rollout holds nothing up": {doubt{state: state.Creating, accepted: true, named: true, rollingOut: true}, stopWaiting},
		"nor does a stopped later one":             {doubt{state: state.Updating, accepted: true, named: true, rollingOut: true}, stopWaiting},
		"a delete is always waited for":            {doubt{state: state.Deleting, accepted: true, named: true, rollingOut: true}, waitForIt},
	} {
		if got := c.recovery(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestClassify(t *testing.T) {
	const inDoubt = state.Event("")
	invalid := &upstream.Error{Kind: upstream.Invalid}
	for name, c := range map[string]struct {
		err      error
		accepted bool
		want     state.Event
	}{
		"done":                             {nil, true, state.Succeeded},
		"done at once":                     {nil, false, state.Succeeded},
		"turned down":                      {invalid, false, state.Refused},
		"never sent":                       {errors.New("no such host is allowed"), false, state.Refused},
		"its operation failed":             {errors.Join(crud.ErrFailed, invalid), true, state.Failed},
		"its operation found the name":     {errors.Join(crud.ErrFailed, &upstream.Error{Kind: upstream.AlreadyExists}), true, state.Refused},
		"its operation cannot be read":     {&upstream.Error{Kind: upstream.Denied}, true, inDoubt},
		"unanswered":                       {&upstream.Error{Kind: upstream.Unavailable, OutcomeUnknown: true}, false, inDoubt},
		"turned down after a lost attempt": {&upstream.Error{Kind: upstream.AlreadyExists, OutcomeUnknown: true}, false, inDoubt},
		"cancelled":                        {fmt.Errorf("sending: %w", context.Canceled), false, inDoubt},
		"timed out":                        {context.DeadlineExceeded, false, inDoubt},
	} {
		if got := classify(c.err, c.accepted); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRetry(t *testing.T) {
	cause := errors.New("the cause")
	outdated := func(times int) []error { return slices.Repeat([]error{Outdated(cause)}, times) }
	for name, c := range map[string]struct {
		// failures are the first attempts'. Any later one succeeds.
		failures []error
		attempts int
		want     error
	}{
		"success":                        {nil, 1, nil},
		"any other failure is final":     {[]error{cause}, 1, cause},
		"the last attempt succeeds":      {outdated(maxAttempts - 1), maxAttempts, nil},
		"the attempts run out":           {outdated(maxAttempts), maxAttempts, cause},
		"a stale etag uses none of them": {append(slices.Repeat([]error{Conflict(cause)}, 20), outdated(maxAttempts-1)...), 20 + maxAttempts, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			err := retry(t.Context(), func(first bool) error {
				attempts++
				if first != (attempts == 1) {
					t.Errorf("%s: attempt %d has first = %v", name, attempts, first)
				}
				if attempts > len(c.failures) {
					return nil
				}
				return c.failures[attempts-1]
			})
			if attempts != c.attempts || !errors.Is(err, c.want) {
				t.Errorf("%s: got %v after %d attempts, want %v after %d", name, err, attempts, c.want, c.attempts)
			}
		})
	}
}

func TestEndlessConflictsEndWithPatienceOrAStop(t *testing.T) {
	cause := errors.New("stale")
	for stopAfter, want := range map[time.Duration]time.Duration{time.Hour: conflictPatience, 7 * time.Second: 7 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), stopAfter)
			defer cancel()
			began := time.Now()
			err := retry(ctx, func(bool) error { return Conflict(cause) })
			if took := time.Since(began); !errors.Is(err, cause) || took < want || took > want+3*time.Second {
				t.Errorf("got %v after %v, want the cause after %v", err, took, want)
			}
		})
	}
}

func TestStillNeeded(t *testing.T) {
	record := func(name, collection string, dependsOn ...string) *state.Record {
		r := state.Record{Name: name, Kind: state.KindResource, Type: "v1:" + collection, Identity: address.Identity{Collection: collection}, DependsOn: dependsOn}
		return new(r.After(state.Found))
	}
	web, job := record("web", "services", "db"), record("job", "jobs", "queue")
	untaken := []*state.Record{record("db", "instances", "net"), record("net", "networks", "db"), record("queue", "queues")}
	index := state.NewIndex(append([]*state.Record{web, job}, untaken...), func(string) bool { return true })
	for name, c := range map[string]struct {
		stuck stuckNode
		moved *state.Record
		want  string
	}{
		"what it used, and what that uses":    {stuckNode{name: "web", record: web}, job, "db net web"},
		"the same under its old name":         {stuckNode{name: "site", record: web}, job, "db net site web"},
		"nothing for what has moved on":       {stuckNode{name: "job", typeKnown: true, identified: true}, job, "job"},
		"what it was to replace":              {stuckNode{name: "queue", typeKnown: true, identified: true}, nil, "queue"},
		"what it may be, by type":             {stuckNode{name: "new", typeName: "v1:queues", typeKnown: true}, nil, "new queue"},
		"what it may be, in another version":  {stuckNode{name: "new", typeName: "v2:queues", collection: "queues", typeKnown: true}, nil, "new queue"},
		"what it may succeed":                 {stuckNode{name: "new", collection: "queues", typeKnown: true, identified: true, exclusive: true}, nil, "new queue"},
		"nothing for a claim":                 {stuckNode{name: "new", collection: "queues", typeKnown: true, identified: true}, nil, "new"},
		"everything if its type is not known": {stuckNode{name: "new"}, nil, "db net new queue"},
	} {
		needed := stillNeeded([]stuckNode{c.stuck}, index, untaken, map[*state.Record]bool{c.moved: true})
		if got := strings.Join(slices.Sorted(maps.Keys(needed)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

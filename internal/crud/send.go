package crud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const (
	// flapPatience bounds the wait of a read or delete for a new resource to show, since it may really be gone.
	// Other calls, which can only fail without it, wait for namePatience, as does a create for its name.
	flapPatience = 8 * time.Second
	namePatience = 45 * time.Second
	// lingerTime is how long the name of a resource that goes slowly may stay taken.
	lingerTime = 2 * time.Minute
	// enableTime is how long an API may still say that it is disabled.
	enableTime = 5 * time.Minute
	// spreadTime is how long a new grant may go unheeded. Google says that two minutes are typical.
	spreadTime       = 3 * time.Minute
	conflictPatience = 2 * time.Minute
)

// send makes a call for r, and repeats it for as long as its failure is a symptom that will pass.
func (c *Client) send(ctx context.Context, r Resource, request *wire.Request) ([]byte, error) {
	if err := c.admit(ctx, r, request); err != nil {
		return nil, err
	}
	if dry := dryRunOf(ctx); dry != nil {
		if err := dry.intercept(c, request); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	var pauses *backoff.ExponentialBackOff
	overlapped := false
	newcomers := newcomerWait{client: c, resource: r, request: request}
	for {
		missed, err := newcomers.await(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w while waiting for a new resource to show", err)
		}
		sent := time.Now()
		if missed { // each kind of patience is for what a read does not explain
			start = sent
		}
		response, err := c.upstream.Do(ctx, request.Request)
		tooNew := newcomers.ended(sent, err)
		if err == nil {
			if overlapped {
				c.recent.note(gotThrough, queueOf(r), conflictPatience)
			}
			return response.Body, nil
		}
		overlapped = metOverlap(request, err)
		if !c.willPass(r, request, err, time.Since(start)) {
			return nil, err
		}
		if pauses == nil {
			pauses = newBackOff(50*time.Millisecond, 5*time.Second)
			c.log.Info("waiting for a refusal to pass", zap.String("method", request.MethodID),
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

// call is send for an answer that is an object, or nothing.
func (c *Client) call(ctx context.Context, r Resource, request *wire.Request) (map[string]any, error) {
	text, err := c.send(ctx, r, request)
	if err != nil {
		return nil, err
	}
	return decodeAnswer(request, text)
}

func decodeAnswer(request *wire.Request, text []byte) (map[string]any, error) {
	var answer any
	// An empty answer to a read would pass for a resource with no fields, or a policy with no members.
	if len(bytes.TrimSpace(text)) > 0 || request.ReadsOne() {
		var err error
		if answer, err = document.DecodeValue(text); err != nil {
			return nil, &upstream.Error{
				Status: http.StatusBadGateway, Code: "UNKNOWN", Message: "the answer is not JSON: " + err.Error(),
				MethodID: request.MethodID, HTTPMethod: request.Method, URL: withoutQuery(request.URL),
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

func withoutQuery(url string) string {
	path, _, _ := strings.Cut(url, "?")
	return path
}

var absence = document.LazyPattern(`(?i)not exist|not found|not be found|unknown|denied`)

func (c *Client) willPass(r Resource, request *wire.Request, err error, waited time.Duration) bool {
	refusal, ok := errors.AsType[*upstream.Error](err)
	if !ok || refusal.OutcomeUnknown || waited > r.Type.Traits().Timeout() {
		return false
	}
	switch refusal.Kind {
	case upstream.Busy:
		return true
	case upstream.Conflict:
		// The other write may have been to this resource, so an update starts again from the read.
		update, _ := r.Type.Binding().Method(binding.Update)
		return request.Source != update && metOverlap(request, err) &&
			(waited < conflictPatience || c.recent.has(gotThrough, queueOf(r).Key()))
	case upstream.APIDisabled:
		return c.recent.any(enabled, func(key string, service recentWrite) bool {
			return strings.Contains(key, "/"+request.Project+"/") &&
				(strings.Contains(request.URL, service.id) || strings.Contains(refusal.Message, service.id))
		})
	case upstream.AlreadyExists:
		return waited < namePatience && c.recent.has(deleted, r.Identity.Key())
	case upstream.NotFound, upstream.Denied, upstream.Invalid:
		if c.recent.grantMayLift(err, r.Identity, request) {
			return true
		}
		own := r.Identity.Key()
		if refusal.Kind != upstream.Invalid && c.recent.has(created, own) {
			return waited < flapPatience || waited < namePatience && !absenceAnswers(request)
		}
		// Something that this client has just made is named as missing.
		if len(request.Body) == 0 && !request.Writes() || !absence().MatchString(refusal.Message) {
			return false
		}
		named := wordsOf(refusal.Message)
		return c.recent.any(created, func(key string, made recentWrite) bool {
			return named[made.id] && key != own &&
				(bytes.Contains(request.Body, []byte(made.id)) || request.Writes() && strings.Contains(request.URL, made.id))
		})
	}
	return false
}

var preconditionName = document.LazyPattern(`(?i)(etag|fingerprint|resourceVersion|generationMatch)(=|":)`)

// metOverlap reports a write that was aborted because of another. Where the request has a precondition,
// that may be stale instead, and only a new read can help.
func metOverlap(request *wire.Request, err error) bool {
	refusal, ok := errors.AsType[*upstream.Error](err)
	if !ok || !refusal.Aborted || !request.Writes() {
		return false
	}
	return request.Header.Get("If-Match") == "" &&
		!preconditionName().MatchString(request.URL) && !preconditionName().Match(request.Body)
}

// queueOf names the writes that may overlap with those of r. While some get through, the others keep trying.
func queueOf(r Resource) address.Identity {
	return address.Identity{API: r.Identity.API, Project: r.Identity.Project}
}

// wordsOf splits a message into whatever may be an id.
func wordsOf(message string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return strings.ContainsRune(" \t\n/:,'\"`()[]=", r) }) {
		words[strings.TrimSuffix(word, ".")] = true
	}
	delete(words, "")
	return words
}

func newBackOff(first, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 1.6, RandomizationFactor: 0.5}
}

// RetryConflicts runs attempt again, after a jittered pause, for as long as it meets a stale etag.
func (c *Client) RetryConflicts(ctx context.Context, attempt func() error) error {
	pauses, start := newBackOff(20*time.Millisecond, 2*time.Second), time.Now()
	for {
		err := attempt()
		if upstream.KindOf(err) != upstream.Conflict || time.Since(start) > conflictPatience {
			return err
		}
		if err := upstream.Pause(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
}

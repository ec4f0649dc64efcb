package recent

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// A Hold keeps one call back for the newcomers that it names.
type Hold struct {
	memory   *Memory
	upstream *upstream.Client
	resource crud.Resource
	request  *wire.Request

	// blamed are those over which the last try, at lastTry, was refused.
	blamed  []*newcomer
	lastTry time.Time
	// awaited are those for which the present try has waited, and gotThrough tells other calls of its success.
	awaited    []*newcomer
	gotThrough func()
}

// Hold returns the hold on a call for r. It reads the newcomers through calls.
func (m *Memory) Hold(calls *upstream.Client, r crud.Resource, request *wire.Request) Hold {
	return Hold{memory: m, upstream: calls, resource: r, request: request}
}

// late lists the newcomers that the next try should wait for.
func (h *Hold) late() []*newcomer {
	project := h.resource.Project
	if !h.request.Writes() || !h.memory.has(lagged, anyLagKey(project)) {
		return h.blamed
	}
	return slices.DeleteFunc(h.memory.newcomersIn(project, h.request), func(n *newcomer) bool {
		suspect := !n.used.Load() && !n.is(h.resource) && h.memory.has(lagged, n.lagKey())
		return !suspect && !slices.Contains(h.blamed, n)
	})
}

// Await returns when the call is worth sending. It reports whether a read found a newcomer still missing.
func (h *Hold) Await(ctx context.Context) (missed bool, err error) {
	h.gotThrough = nil
	h.awaited = h.late()
	if len(h.awaited) == 0 {
		return false, nil
	}
	var anyMissed atomic.Bool
	var reads errgroup.Group
	for _, n := range h.awaited {
		reads.Go(func() error { return h.awaitReadable(ctx, n, &anyMissed) })
	}
	if err := reads.Wait(); err != nil {
		return false, err
	}
	youngest := slices.MaxFunc(h.awaited, func(a, b *newcomer) int { return a.born.Compare(b.born) })
	h.gotThrough, err = h.memory.lagOf(youngest).writes.await(ctx, youngest.born, h.lastTry)
	return anyMissed.Load(), err
}

// Ended takes in how a try that was sent then has ended, and reports whether a newcomer is to blame.
func (h *Hold) Ended(sent time.Time, err error) (blames bool) {
	h.lastTry = sent
	h.blamed = h.culprits(err)
	for _, n := range h.blamed {
		h.memory.noteLag(n)
	}
	if len(h.blamed) > 0 {
		return true
	}
	if h.gotThrough != nil { // a call that failed for another reason must not leave the others to take turns
		h.gotThrough()
	}
	if err == nil {
		for _, n := range h.awaited {
			n.used.Store(true)
		}
	}
	return false
}

// culprits lists the newcomers that a refusal says are missing. To a read or delete of one, that may be the answer.
func (h *Hold) culprits(err error) []*newcomer {
	refusal, ok := errors.AsType[*upstream.Error](err)
	if !ok || !slices.Contains([]upstream.Kind{upstream.NotFound, upstream.Denied, upstream.Invalid}, refusal.Kind) {
		return nil
	}
	named := wordsOf(refusal.Message)
	return slices.DeleteFunc(h.memory.newcomersIn(h.resource.Project, h.request), func(n *newcomer) bool {
		if n.is(h.resource) {
			return refusal.Kind == upstream.Invalid || absenceAnswers(h.request)
		}
		return !named[n.resource.Identity.ID] || !absence().MatchString(refusal.Message)
	})
}

// awaitReadable returns once a read shows the newcomer, or cannot tell, or has missed it for too long.
func (h *Hold) awaitReadable(ctx context.Context, n *newcomer, missed *atomic.Bool) error {
	patience := unseenPatience * n.resource.Type.Traits().SettleTime()
	for lastTry := (time.Time{}); !n.read.Load() && time.Since(n.born) < patience; {
		gotThrough, err := h.memory.lagOf(n).reads.await(ctx, n.born, lastTry)
		if err != nil {
			return err
		}
		lastTry = time.Now()
		if n.read.Load() || !h.isMissing(ctx, n.resource) {
			n.read.Store(true)
			gotThrough()
			break
		}
		missed.Store(true)
		h.memory.noteNewcomer(n)
		h.memory.noteLag(n)
	}
	return context.Cause(ctx)
}

// isMissing makes one read, whose answer no caller sees.
func (h *Hold) isMissing(ctx context.Context, r crud.Resource) bool {
	if r.Type.Binding().ReadsByList() {
		return false
	}
	request, err := r.Type.Requests().Get(ctx, r.Subject())
	if err != nil || r.MayWrite(request) {
		return false
	}
	_, err = h.upstream.Do(ctx, request.Request)
	return crud.IsNotFound(err) || ctx.Err() != nil
}

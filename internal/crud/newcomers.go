package crud

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/wire"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// A newcomer is a resource that this process has just made, of a type that takes time to settle. Nothing waits for one
// until a call is refused over it. From then on, calls that name any newcomer of that type wait until a read shows it.
// A read does not prove that a write will work, so they then take turns to try.
type newcomer struct {
	resource Resource
	born     time.Time
	// read is set once more reads would tell nothing, and used once a write that names it has got through.
	read, used atomic.Bool
}

// A lag is what the calls of one project have learnt of how late a type's resources are.
type lag struct{ reads, writes *pace }

const (
	// Reads are cheap. A write costs quota even when it is refused, and that may be three a second.
	readGap, readShare   = 50 * time.Millisecond, 0.1
	writeGap, writeShare = 500 * time.Millisecond, 0.15
	// unseenPatience is how many times its type's settling time a newcomer is waited for while reads do not show it.
	unseenPatience = 5
)

// The keys hold the caller's project, so that no project's provider can hold up another's calls.
func newcomerKey(project, id string) string { return "newcomer " + project + " " + id }
func anyLagKey(project string) string       { return "lag " + project }

func (n *newcomer) lagKey() string {
	return anyLagKey(n.resource.Project) + " " + n.resource.Identity.API + " " + n.resource.Identity.Collection
}

func (w *recentWrites) newcomer(project, id string) *newcomer {
	return w.get(arrived, newcomerKey(project, id)).newcomer
}

// noteNewcomer starts a resource's settling time, or starts it again.
func (w *recentWrites) noteNewcomer(n *newcomer) {
	r := n.resource
	w.note(created, r.Identity, r.Type.Traits().SettleTime())
	w.put(newcomerKey(r.Project, r.Identity.ID), recentWrite{event: arrived, settles: time.Now().Add(r.Type.Traits().SettleTime()), newcomer: n})
}

// forgetNewcomer ends all waits for a resource that has been deleted.
func (w *recentWrites) forgetNewcomer(r Resource) {
	if n := w.newcomer(r.Project, r.Identity.ID); n != nil && n.is(r) {
		n.read.Store(true)
		n.used.Store(true)
	}
}

func (n *newcomer) is(r Resource) bool { return n.resource.Identity.Key() == r.Identity.Key() }

// noteLag makes calls wait for the newcomers of this one's type.
func (w *recentWrites) noteLag(n *newcomer) *lag {
	settles := time.Now().Add(n.resource.Type.Traits().SettleTime())
	w.extend(anyLagKey(n.resource.Project), recentWrite{event: lagged, settles: settles})
	fresh := &lag{reads: newPace(readGap, readShare), writes: newPace(writeGap, writeShare)}
	return w.extend(n.lagKey(), recentWrite{event: lagged, settles: settles, lag: fresh}).lag
}

// newcomersIn finds the newcomers that a request names.
func (w *recentWrites) newcomersIn(project string, request *wire.Request) (found []*newcomer) {
	path, _ := url.PathUnescape(withoutQuery(request.URL)) // it was escaped here
	for word := range wordsOf(path + " " + string(request.Body)) {
		if n := w.newcomer(project, word); n != nil {
			found = append(found, n)
		}
	}
	return found
}

// A newcomerWait holds one call back for the newcomers that it names.
type newcomerWait struct {
	client   *Client
	resource Resource
	request  *wire.Request

	// blamed are those over which the last try, at lastTry, was refused.
	blamed  []*newcomer
	lastTry time.Time
	// awaited are those for which the present try has waited, and gotThrough tells other calls of its success.
	awaited    []*newcomer
	gotThrough func()
}

// late lists the newcomers that the next try should wait for.
func (w *newcomerWait) late() []*newcomer {
	recent, project := &w.client.recent, w.resource.Project
	if !w.request.Writes() || !recent.has(lagged, anyLagKey(project)) {
		return w.blamed
	}
	return slices.DeleteFunc(recent.newcomersIn(project, w.request), func(n *newcomer) bool {
		suspect := !n.used.Load() && !n.is(w.resource) && recent.has(lagged, n.lagKey())
		return !suspect && !slices.Contains(w.blamed, n)
	})
}

// await returns when the call is worth sending. It reports whether a read found a newcomer still missing.
func (w *newcomerWait) await(ctx context.Context) (missed bool, err error) {
	w.gotThrough = nil
	w.awaited = w.late()
	if len(w.awaited) == 0 {
		return false, nil
	}
	var anyMissed atomic.Bool
	var reads errgroup.Group
	for _, n := range w.awaited {
		reads.Go(func() error { return w.client.awaitReadable(ctx, n, &anyMissed) })
	}
	if err := reads.Wait(); err != nil {
		return false, err
	}
	youngest := slices.MaxFunc(w.awaited, func(a, b *newcomer) int { return a.born.Compare(b.born) })
	w.gotThrough, err = w.client.recent.lagOf(youngest).writes.await(ctx, youngest.born, w.lastTry)
	return anyMissed.Load(), err
}

// lagOf is for a newcomer that is waited for, whose type's lag may have lapsed meanwhile.
func (w *recentWrites) lagOf(n *newcomer) *lag {
	if known := w.get(lagged, n.lagKey()).lag; known != nil {
		return known
	}
	return w.noteLag(n)
}

// ended takes in how a try that was sent then has ended, and reports whether a newcomer is to blame.
func (w *newcomerWait) ended(sent time.Time, err error) (blames bool) {
	w.lastTry = sent
	w.blamed = w.culprits(err)
	for _, n := range w.blamed {
		w.client.recent.noteLag(n)
	}
	if len(w.blamed) > 0 {
		return true
	}
	if w.gotThrough != nil { // a call that failed for another reason must not leave the others to take turns
		w.gotThrough()
	}
	if err == nil {
		for _, n := range w.awaited {
			n.used.Store(true)
		}
	}
	return false
}

// culprits lists the newcomers that a refusal says are missing. To a read or delete of one, that may be the answer.
func (w *newcomerWait) culprits(err error) []*newcomer {
	refusal, ok := errors.AsType[*upstream.Error](err)
	if !ok || !slices.Contains([]upstream.Kind{upstream.NotFound, upstream.Denied, upstream.Invalid}, refusal.Kind) {
		return nil
	}
	named := wordsOf(refusal.Message)
	return slices.DeleteFunc(w.client.recent.newcomersIn(w.resource.Project, w.request), func(n *newcomer) bool {
		if n.is(w.resource) {
			return refusal.Kind == upstream.Invalid || absenceAnswers(w.request)
		}
		return !named[n.resource.Identity.ID] || !absence().MatchString(refusal.Message)
	})
}

func absenceAnswers(request *wire.Request) bool {
	return request.Source.Name == string(binding.Get) || request.Method == http.MethodDelete
}

// awaitReadable returns once a read shows the newcomer, or cannot tell, or has missed it for too long.
func (c *Client) awaitReadable(ctx context.Context, n *newcomer, missed *atomic.Bool) error {
	patience := unseenPatience * n.resource.Type.Traits().SettleTime()
	for lastTry := (time.Time{}); !n.read.Load() && time.Since(n.born) < patience; {
		gotThrough, err := c.recent.lagOf(n).reads.await(ctx, n.born, lastTry)
		if err != nil {
			return err
		}
		lastTry = time.Now()
		if n.read.Load() || !c.isMissing(ctx, n.resource) {
			n.read.Store(true)
			gotThrough()
			break
		}
		missed.Store(true)
		c.recent.noteNewcomer(n)
		c.recent.noteLag(n)
	}
	return context.Cause(ctx)
}

// isMissing makes one read, whose answer no caller sees.
func (c *Client) isMissing(ctx context.Context, r Resource) bool {
	if r.Type.Binding().ReadsByList() {
		return false
	}
	request, err := r.Type.Requests().Get(ctx, r.subject())
	if err != nil || mayWrite(r.Type, request) {
		return false
	}
	_, err = c.upstream.Do(ctx, request.Request)
	return isNotFound(err) || ctx.Err() != nil
}

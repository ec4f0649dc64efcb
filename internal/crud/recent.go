package crud

import (
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/provider"
)

// An event is a write whose effect takes time to reach all of an API's servers.
type event int

const (
	created event = iota
	deleted
	enabled
	granted
	// gotThrough is the success of a write that had overlapped with others.
	gotThrough
)

// recentWrites remembers events until they have settled. It is what tells a refusal that will pass from
// one that will not.
type recentWrites struct {
	mu     sync.Mutex
	writes map[string]recentWrite
	// sweepAt is the size at which settled writes are next removed.
	sweepAt int
}

type recentWrite struct {
	event   event
	id      string
	settles time.Time
	// grant is set for the event granted.
	grant *grant
}

func (w *recentWrites) note(e event, id provider.Identity, settleTime time.Duration) {
	w.put(id.Key(), recentWrite{event: e, id: id.ID, settles: time.Now().Add(settleTime)})
}

func (w *recentWrites) put(key string, write recentWrite) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if len(w.writes) >= w.sweepAt {
		live := map[string]recentWrite{}
		for key, write := range w.writes {
			if write.settles.After(now) {
				live[key] = write
			}
		}
		w.writes, w.sweepAt = live, 2*len(live)+64
	}
	w.writes[key] = write
}

func (w *recentWrites) has(e event, key string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	write := w.writes[key]
	return write.event == e && time.Now().Before(write.settles)
}

func (w *recentWrites) any(e event, matches func(key string, write recentWrite) bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	for key, write := range w.writes {
		if write.event == e && now.Before(write.settles) && matches(key, write) {
			return true
		}
	}
	return false
}

// remember notes an accepted write of r.
func (c *Client) remember(r Resource, verb provider.Verb) {
	switch t := r.Type; {
	case !r.Identity.Known():
	case verb == provider.Create && t.Kind() == provider.Switch:
		c.recent.note(enabled, r.Identity, enableTime)
	case verb == provider.Create:
		c.recent.note(created, r.Identity, t.SettleTime())
	case verb == provider.Delete && t.DeletesSlowly():
		c.recent.note(deleted, r.Identity, lingerTime)
	case verb == provider.Delete:
		c.recent.note(deleted, r.Identity, 0)
	}
}

package crud

import (
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/provider/binding"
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
	// arrived is a create as found by its id alone, and lagged a refusal over something that was too new.
	arrived
	lagged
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
	// These are set for the events granted, arrived and lagged.
	grant    *grant
	newcomer *newcomer
	lag      *lag
}

func (w *recentWrites) note(e event, id address.Identity, settleTime time.Duration) {
	w.put(id.Key(), recentWrite{event: e, id: id.ID, settles: time.Now().Add(settleTime)})
}

func (w *recentWrites) put(key string, write recentWrite) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.store(key, write)
}

// extend puts a write, or makes the one that is there last at least as long. It returns the one that is then there.
func (w *recentWrites) extend(key string, write recentWrite) recentWrite {
	w.mu.Lock()
	defer w.mu.Unlock()
	if known := w.writes[key]; time.Now().Before(known.settles) {
		if write.settles.After(known.settles) {
			known.settles = write.settles
		}
		write = known
	}
	w.store(key, write)
	return write
}

// store is called under the lock.
func (w *recentWrites) store(key string, write recentWrite) {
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

// get returns the zero value once the event has settled.
func (w *recentWrites) get(e event, key string) recentWrite {
	w.mu.Lock()
	defer w.mu.Unlock()
	if write := w.writes[key]; write.event == e && time.Now().Before(write.settles) {
		return write
	}
	return recentWrite{}
}

func (w *recentWrites) has(e event, key string) bool { return !w.get(e, key).settles.IsZero() }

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
func (c *Client) remember(r Resource, verb binding.Verb) {
	switch t := r.Type; {
	case !r.Identity.Known():
	case verb == binding.Create && t.Kind() == binding.Switch:
		c.recent.note(enabled, r.Identity, enableTime)
	case verb == binding.Create:
		c.recent.noteCreate(r)
	case verb == binding.Delete:
		c.recent.noteDelete(r)
	}
}

// noteCreate is told of a create when it is accepted, and again when it has finished.
func (w *recentWrites) noteCreate(r Resource) {
	if r.Type.Traits().SettleTime() == 0 {
		w.note(created, r.Identity, 0)
		return
	}
	w.noteNewcomer(&newcomer{resource: r, born: time.Now()})
}

func (w *recentWrites) noteDelete(r Resource) {
	w.forgetNewcomer(r)
	if r.Type.Binding().DeletesSlowly() {
		w.note(deleted, r.Identity, lingerTime)
	} else {
		w.note(deleted, r.Identity, 0)
	}
}

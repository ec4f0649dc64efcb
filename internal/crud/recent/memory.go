// Package recent remembers the writes of this process until their effects have reached all of an API's servers. By that
// it tells which refusals will pass, and holds back the calls that name something too new.
package recent

import (
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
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

// Memory remembers events until they have settled. It is what tells a refusal that will pass from
// one that will not. The zero value is ready for use.
type Memory struct {
	mu     sync.Mutex
	writes map[string]entry
	// sweepAt is the size at which settled writes are next removed.
	sweepAt int
}

type entry struct {
	event   event
	id      string
	settles time.Time
	// These are set for the events granted, arrived and lagged.
	grant    *grant
	newcomer *newcomer
	lag      *lag
}

func (m *Memory) note(e event, id address.Identity, settleTime time.Duration) {
	m.put(id.Key(), entry{event: e, id: id.ID, settles: time.Now().Add(settleTime)})
}

func (m *Memory) put(key string, write entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store(key, write)
}

// extend puts a write, or makes the one that is there last at least as long. It returns the one that is then there.
func (m *Memory) extend(key string, write entry) entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.writes[key]; time.Now().Before(known.settles) {
		if write.settles.After(known.settles) {
			known.settles = write.settles
		}
		write = known
	}
	m.store(key, write)
	return write
}

// store is called under the lock.
func (m *Memory) store(key string, write entry) {
	now := time.Now()
	if len(m.writes) >= m.sweepAt {
		live := map[string]entry{}
		for key, write := range m.writes {
			if write.settles.After(now) {
				live[key] = write
			}
		}
		m.writes, m.sweepAt = live, 2*len(live)+64
	}
	m.writes[key] = write
}

// get returns the zero value once the event has settled.
func (m *Memory) get(e event, key string) entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	if write := m.writes[key]; write.event == e && time.Now().Before(write.settles) {
		return write
	}
	return entry{}
}

func (m *Memory) has(e event, key string) bool { return !m.get(e, key).settles.IsZero() }

func (m *Memory) any(e event, matches func(key string, write entry) bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	for key, write := range m.writes {
		if write.event == e && now.Before(write.settles) && matches(key, write) {
			return true
		}
	}
	return false
}

// Note takes in an accepted write of r.
func (m *Memory) Note(r crud.Resource, verb binding.Verb) {
	switch t := r.Type; {
	case !r.Identity.Known():
	case verb == binding.Create && t.Kind() == binding.Switch:
		m.note(enabled, r.Identity, enableTime)
	case verb == binding.Create:
		m.noteCreate(r)
	case verb == binding.Delete:
		m.noteDelete(r)
	}
}

// noteCreate is told of a create when it is accepted, and again when it has finished.
func (m *Memory) noteCreate(r crud.Resource) {
	if r.Type.Traits().SettleTime() == 0 {
		m.note(created, r.Identity, 0)
		return
	}
	m.noteNewcomer(&newcomer{resource: r, born: time.Now()})
}

func (m *Memory) noteDelete(r crud.Resource) {
	m.forgetNewcomer(r)
	if r.Type.Binding().DeletesSlowly() {
		m.note(deleted, r.Identity, lingerTime)
	} else {
		m.note(deleted, r.Identity, 0)
	}
}

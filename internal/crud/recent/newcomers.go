package recent

import (
	"net/url"
	"sync/atomic"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider/wire"
)

// A newcomer is a resource that this process has just made, of a type that takes time to settle. Nothing waits for one
// until a call is refused over it. From then on, calls that name any newcomer of that type wait until a read shows it.
// A read does not prove that a write will work, so they then take turns to try.
type newcomer struct {
	resource crud.Resource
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

func anyLagKey(project string) string { return "lag " + project }

func (n *newcomer) lagKey() string {
	return anyLagKey(n.resource.Project) + " " + n.resource.Identity.API + " " + n.resource.Identity.Collection
}

func (m *Memory) newcomer(project, id string) *newcomer {
	return m.get(arrived, newcomerKey(project, id)).newcomer
}

// noteNewcomer starts a resource's settling time, or starts it again.
func (m *Memory) noteNewcomer(n *newcomer) {
	r := n.resource
	m.note(created, r.Identity, r.Type.Traits().SettleTime())
	m.put(newcomerKey(r.Project, r.Identity.ID), entry{event: arrived, settles: time.Now().Add(r.Type.Traits().SettleTime()), newcomer: n})
}

// forgetNewcomer ends all waits for a resource that has been deleted.
func (m *Memory) forgetNewcomer(r crud.Resource) {
	if n := m.newcomer(r.Project, r.Identity.ID); n != nil && n.is(r) {
		n.read.Store(true)
		n.used.Store(true)
	}
}

func (n *newcomer) is(r crud.Resource) bool { return n.resource.Identity.Key() == r.Identity.Key() }

// noteLag makes calls wait for the newcomers of this one's type.
func (m *Memory) noteLag(n *newcomer) *lag {
	settles := time.Now().Add(n.resource.Type.Traits().SettleTime())
	m.extend(anyLagKey(n.resource.Project), entry{event: lagged, settles: settles})
	fresh := &lag{reads: newPace(readGap, readShare), writes: newPace(writeGap, writeShare)}
	return m.extend(n.lagKey(), entry{event: lagged, settles: settles, lag: fresh}).lag
}

// lagOf is for a newcomer that is waited for, whose type's lag may have lapsed meanwhile.
func (m *Memory) lagOf(n *newcomer) *lag {
	if known := m.get(lagged, n.lagKey()).lag; known != nil {
		return known
	}
	return m.noteLag(n)
}

// newcomersIn finds the newcomers that a request names.
func (m *Memory) newcomersIn(project string, request *wire.Request) (found []*newcomer) {
	path, _ := url.PathUnescape(wire.WithoutQuery(request.URL)) // it was escaped here
	for word := range wordsOf(path + " " + string(request.Body)) {
		if n := m.newcomer(project, word); n != nil {
			found = append(found, n)
		}
	}
	return found
}

package state

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/value"
)

// State is where a record is in its life.
type State string

// The states. In all but the first two, a write may have gone out and is not known to have ended.
const (
	// Absent is for what is recorded and not made: an action that has not run, a resource just deleted.
	Absent   State = "absent"
	Present  State = "present"
	Creating State = "creating"
	Updating State = "updating"
	Deleting State = "deleting"
	Running  State = "running"

	// earlier is no state, but a transition's way to say "Present or Absent, as it was before the write".
	earlier State = "earlier"
)

// Event is what moves a record from one state to another.
type Event string

// The events.
const (
	Found Event = "found" // a read or an answer shows it
	Lost  Event = "lost"  // it is known not to be there

	BeginCreate Event = Event(model.Create)
	BeginUpdate Event = Event(model.Update)
	BeginDelete Event = Event(model.Delete)
	BeginRun    Event = Event(model.Run)

	Succeeded Event = "succeeded"
	Refused   Event = "refused" // the API turned the write down
	Failed    Event = "failed"  // the API accepted the write, and it ended badly
	// Untracked means that the API's operation is followed no further, so only a read can tell what it did.
	Untracked Event = "untracked"
)

// transitions is the whole life of a record. Any other pair is a fault of the gateway's own.
var transitions = map[State]map[Event]State{
	Absent:   {Found: Present, Lost: Absent, BeginCreate: Creating, BeginDelete: Deleting, BeginRun: Running},
	Present:  {Found: Present, Lost: Absent, BeginCreate: Creating, BeginUpdate: Updating, BeginDelete: Deleting, BeginRun: Running},
	Creating: {Found: Present, Lost: Absent, BeginCreate: Creating, BeginDelete: Deleting, Succeeded: Present, Refused: Absent, Failed: Creating, Untracked: Creating},
	Updating: {Found: Present, Lost: Absent, BeginCreate: Creating, BeginDelete: Deleting, Succeeded: Present, Refused: Present, Failed: Present, Untracked: Present},
	Deleting: {Found: Present, Lost: Absent, BeginCreate: Creating, BeginDelete: Deleting, BeginRun: Running, Succeeded: Absent, Refused: earlier, Failed: earlier, Untracked: Deleting},
	Running:  {Found: Present, BeginDelete: Deleting, BeginRun: Running, Succeeded: Present, Refused: earlier, Failed: Absent, Untracked: Running},
}

// Intent is a write that may have gone out and is not known to have ended. It is a released format.
type Intent struct {
	Action    model.Action `json:"action"`
	Operation string       `json:"operation"`
	RequestID string       `json:"requestId"`
	// Pending is set once the API has accepted the write.
	Pending *await.Pending `json:"pending,omitempty"`
}

var stateDuring = map[model.Action]State{model.Create: Creating, model.Update: Updating, model.Delete: Deleting, model.Run: Running}

// State returns the record's state. With no record, a resource is Absent.
func (r *Record) State() State {
	switch {
	case r == nil:
		return Absent
	case r.intent != nil:
		return stateDuring[r.intent.Action]
	case r.made:
		return Present
	}
	return Absent
}

// Made reports whether the resource is known to have been made, or the action to have run.
func (r *Record) Made() bool { return r != nil && r.made }

// Unfinished reports whether its last step failed, or left a write that is not known to have ended.
func (r *Record) Unfinished() bool { return r.Failed || r.intent != nil }

// Intent returns the write that is in doubt, or the zero value.
func (r *Record) Intent() Intent {
	if r == nil || r.intent == nil {
		return Intent{}
	}
	return *r.intent
}

// After returns the record in the state that the event leads to.
func (r Record) After(event Event) Record {
	switch r.next(event) {
	case Absent:
		r.made = false
		r.intent = nil
	case Present:
		r.made = true
		r.intent = nil
	case earlier:
		r.intent = nil
	default:
		open := r.Intent()
		open.Pending = nil
		if event == Failed {
			open.RequestID = uuid.NewString() // the API would answer the old one with the same failure
		}
		r.intent = &open
	}
	return r
}

func (r *Record) next(event Event) State {
	next, legal := transitions[r.State()][event]
	if !legal {
		panic(fmt.Sprintf("the record %s cannot be %s while it is %s", r.Name, event, r.State()))
	}
	return next
}

// Begin returns the record with the intent to write. If the same write was in doubt before, the request id is
// the same, so that the API can tell that it is a repeat.
func (r Record) Begin(action model.Action, operation string, before *Record) Record {
	next := r.next(Event(action))
	intent := Intent{Action: action, Operation: operation, RequestID: uuid.NewString()}
	if next != Updating && before.State() == next && value.Equal(before.Applied, r.Applied) && before.intent.RequestID != "" {
		intent.RequestID = before.intent.RequestID
	}
	r.intent = &intent
	if next == Creating {
		r.made = false
	}
	return r
}

// Accepted returns the record with the API's operation, so that any process can take the wait over.
func (r Record) Accepted(pending *await.Pending) Record {
	intent := r.Intent()
	intent.Pending = pending
	r.intent = &intent
	return r
}

// Conclude returns the record to keep once a write has ended, or nil for none. Before is what was stored
// when the write began, and during is what the write stored.
func Conclude(before *Record, during Record, event Event) *Record {
	switch state := during.State(); {
	case event == Refused && state != Updating:
		return before // nothing has happened; only an update may have taken several calls
	case event == Failed && state == Creating && !during.Identity.Known():
		return nil // it named nothing, so it left nothing
	}
	after := during.After(event)
	return &after
}

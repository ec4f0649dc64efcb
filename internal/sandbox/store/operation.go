package store

import (
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Operation is a change that takes time. Key and Target are the store's keys of itself and of its resource.
type Operation struct {
	Key    string    `json:"key"`
	Region string    `json:"region,omitempty"` // of the host that must be polled
	Target string    `json:"target"`
	Due    time.Time `json:"due"`
	Done   bool      `json:"done,omitempty"`
	Effect Effect    `json:"effect,omitzero"`
	// Answer is what a poll returns now, and Ending what changes in it when the operation is due.
	Answer obj.Map `json:"answer"`
	Ending obj.Map `json:"ending,omitempty"`
}

// Effect is what happens to a resource when its operation ends.
type Effect struct {
	Changes obj.Map `json:"changes,omitempty"`
	Remove  bool    `json:"remove,omitempty"`
	// Rollout is the Cloud Run resource as this operation wrote it. It decides the operation's outcome.
	Rollout *Rollout `json:"rollout,omitempty"`
}

// Rollout is a Cloud Run resource as one write left it.
type Rollout struct {
	Body     obj.Map `json:"body"`
	Revision string  `json:"revision,omitempty"`
	// Denial says which secret the workload could not read.
	Denial string `json:"denial,omitempty"`
}

// rolloutFinisher updates the resource at path when its rollout is due, and returns the end of the operation.
type rolloutFinisher func(s Section, path string, op *Operation) obj.Map

type dueOperation struct {
	due time.Time
	key string
}

// TargetPath returns the path of the operation's resource.
func (op *Operation) TargetPath() string {
	_, path, _ := strings.Cut(op.Target, "/")
	return path
}

// Begin keeps an operation until it is due. Its resource is busy meanwhile.
func (s Section) Begin(op *Operation) {
	s.store.put(op.Key, &Record{Operation: op})
	if s.store.resource(op.Target) != nil {
		s.store.edit(op.Target, func(r *Record) { r.BusyUntil = op.Due })
	}
}

// Apply makes an operation's effect happen.
func (s Section) Apply(op *Operation) {
	path := op.TargetPath()
	if op.Effect.Rollout != nil {
		op.Ending = s.store.finishRollout(s, path, op)
	}
	if op.Effect.Changes != nil {
		s.Amend(path, op.Effect.Changes)
	}
	if op.Effect.Remove {
		s.Remove(path)
	}
}

// finishDue ends the operations whose time has come. Nothing runs between calls.
func (s *Store) finishDue(now time.Time) {
	for len(s.due) > 0 && !s.due[0].due.After(now) {
		r := s.records[s.due[0].key]
		s.due = s.due[1:]
		if r == nil || r.Operation.Done {
			continue
		}
		op := *r.Operation
		service, _, _ := strings.Cut(op.Target, "/")
		s.Section(service).Apply(&op)
		op.Answer, op.Done, op.Ending, op.Effect = obj.With(op.Answer, op.Ending), true, nil, Effect{}
		s.put(op.Key, &Record{Operation: &op})
	}
}

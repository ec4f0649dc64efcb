package sandbox

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// record is what the store keeps under one key, SERVICE/PATH. A stored record is replaced, never changed.
type record struct {
	// Body is the resource. It is nil in operations, in tombstones and in the sandbox's own notes.
	Body   object `json:"body,omitzero"`
	Policy object `json:"policy,omitempty"`
	// Notes is what the server knows and never returns.
	Notes object `json:"notes,omitempty"`
	// Implied marks a resource that no caller made.
	Implied bool `json:"implied,omitempty"`
	// Gone marks a tombstone. What the sandbox never saw may exist beforehand; what it deleted does not.
	Gone bool `json:"gone,omitempty"`
	// BusyUntil is when the resource's last operation ends.
	BusyUntil time.Time  `json:"busyUntil,omitzero"`
	Operation *operation `json:"operation,omitempty"`

	encoded []byte // the answer to a plain read, kept from the first one
}

// edited returns a changed copy of r, which may be nil.
func (r *record) edited(edit func(*record)) *record {
	var next record
	if r != nil {
		next = *r
	}
	next.encoded = nil
	edit(&next)
	return &next
}

// asStored shows a resource as the store has it.
func asStored(r *record) object { return r.Body }

// encode returns the resource's JSON. It keeps the result, so every caller must pass the same view.
func (r *record) encode(view func(object) object) (encoded []byte, err error) {
	if r.encoded == nil {
		r.encoded, err = json.Marshal(view(r.Body))
	}
	return r.encoded, err
}

type dueOperation struct {
	due time.Time
	key string
}

// rolloutFinisher updates the resource at path when its rollout is due, and returns the end of the operation.
type rolloutFinisher func(s section, path string, op *operation) object

// store keeps the records of every API. Its sections are used only inside transact.
type store struct {
	finishRollout rolloutFinisher

	mu      sync.Mutex // held while a call reads or changes the fields below
	records map[string]*record
	below   map[string]map[string]struct{} // the keys one segment longer than a key
	due     []dueOperation                 // unfinished operations, soonest first
	journal *journal
	changed map[string]*record // not in the journal yet; nil means removed
}

// openStore returns a store that is kept in stateFile, or in memory alone if that is "".
func openStore(stateFile string, finishRollout rolloutFinisher) (*store, error) {
	s := &store{finishRollout: finishRollout}
	s.clear()
	if stateFile == "" {
		return s, nil
	}
	var err error
	if s.journal, err = openJournal(stateFile); err != nil {
		return nil, err
	}
	return s, nil
}

// close releases the state file.
func (s *store) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal == nil {
		return nil
	}
	return s.journal.close()
}

// section returns the part of the store that belongs to a service, such as run.googleapis.com.
func (s *store) section(service string) section { return section{storeView{s, service}} }

func (s *store) clear() {
	s.records, s.below, s.due = map[string]*record{}, map[string]map[string]struct{}{}, nil
	s.changed = map[string]*record{}
}

// transact runs work alone on the store, after finishing the operations that are due.
func (s *store) transact(work func(now time.Time) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := func() error {
		now := time.Now()
		s.finishDue(now)
		return work(now)
	}
	if s.journal == nil {
		return run()
	}
	return s.journal.transact(s, run)
}

// made yields what callers made and did not delete, by key and in no order.
func (s *store) made(yield func(key string, r *record) bool) {
	for key, r := range s.records {
		if r.Body != nil && !r.Implied && !yield(key, r) {
			return
		}
	}
}

// resource returns the record of a resource that exists, or nil.
func (s *store) resource(key string) *record {
	if r := s.records[key]; r != nil && r.Body != nil {
		return r
	}
	return nil
}

// put stores r, or forgets the key if r is nil.
func (s *store) put(key string, r *record) {
	s.load(key, r)
	if s.journal != nil {
		s.changed[key] = r
	}
}

func (s *store) edit(key string, edit func(*record)) { s.put(key, s.records[key].edited(edit)) }

func (s *store) load(key string, r *record) {
	if r == nil {
		delete(s.records, key)
		return
	}
	s.records[key] = r
	for parent := parentPath(key); parent != ""; key, parent = parent, parentPath(parent) {
		if _, linked := s.below[parent][key]; linked {
			break
		}
		if s.below[parent] == nil {
			s.below[parent] = map[string]struct{}{}
		}
		s.below[parent][key] = struct{}{}
	}
	if op := r.Operation; op != nil && !op.Done {
		i := len(s.due)
		for i > 0 && s.due[i-1].due.After(op.Due) {
			i--
		}
		s.due = slices.Insert(s.due, i, dueOperation{op.Due, r.Operation.Key})
	}
}

// walk visits the resources below key, at any depth and in no order.
func (s *store) walk(key string, visit func(key string, r *record)) {
	for next := range s.below[key] {
		if r := s.resource(next); r != nil {
			visit(next, r)
		}
		s.walk(next, visit)
	}
}

// keysIn returns the sorted keys in a collection, in whose path "-" stands for any id.
func (s *store) keysIn(collection string) []string {
	before, after, wild := strings.Cut(collection, "/-/")
	if !wild {
		return slices.Sorted(maps.Keys(s.below[collection]))
	}
	var keys []string
	for _, parent := range s.keysIn(before) {
		keys = append(keys, s.keysIn(parent+"/"+after)...)
	}
	return keys
}

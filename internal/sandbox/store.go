package sandbox

import (
	"maps"
	"slices"
	"strings"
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

type dueOperation struct {
	due time.Time
	key string
}

type store struct {
	records map[string]*record
	below   map[string]map[string]struct{} // the keys one segment longer than a key
	due     []dueOperation                 // unfinished operations, soonest first
	journal *journal
	changed map[string]*record // not in the journal yet; nil means removed
}

func newStore() *store {
	s := &store{}
	s.clear()
	return s
}

func (s *store) clear() {
	s.records, s.below, s.due = map[string]*record{}, map[string]map[string]struct{}{}, nil
	s.changed = map[string]*record{}
}

func (s *store) transact(work func() error) error {
	if s.journal == nil {
		return work()
	}
	return s.journal.transact(s, work)
}

// resource returns the record of a resource that exists, or nil.
func (s *store) resource(key string) *record {
	if r := s.records[key]; r != nil && r.Body != nil {
		return r
	}
	return nil
}

func (s *store) deleted(key string) bool { return s.records[key] != nil && s.records[key].Gone }

// put stores r, or forgets the key if r is nil.
func (s *store) put(key string, r *record) {
	s.load(key, r)
	if s.journal != nil {
		s.changed[key] = r
	}
}

func (s *store) edit(key string, edit func(*record)) { s.put(key, s.records[key].edited(edit)) }

// amend changes top-level fields of a resource, if it exists.
func (s *store) amend(key string, changes object) {
	if s.resource(key) != nil {
		s.edit(key, func(r *record) { r.Body = with(r.Body, changes) })
	}
}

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

// remove deletes a resource, its policy and the resources below it.
func (s *store) remove(key string) {
	s.walk(key, func(below string, _ *record) { s.put(below, nil) })
	s.put(key, &record{Gone: true})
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

// members returns the sorted keys of a collection's resources.
func (s *store) members(collection string) []string {
	return slices.DeleteFunc(s.keysIn(collection), func(key string) bool { return s.resource(key) == nil })
}

// bodies returns the resources of a collection.
func (s *store) bodies(collection string) []object {
	var bodies []object
	for _, key := range s.members(collection) {
		bodies = append(bodies, s.records[key].Body)
	}
	return bodies
}

// note returns a fact that is not part of any resource.
func (s *store) note(kind, name string) any {
	if r := s.records[kind+":"+oneSegment(name)]; r != nil {
		return r.Notes["value"]
	}
	return nil
}

func (s *store) setNote(kind, name string, value any) {
	s.put(kind+":"+oneSegment(name), &record{Notes: object{"value": value}})
}

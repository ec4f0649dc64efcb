// Package store keeps the sandbox's resources and unfinished operations, in memory and in the state file.
// A call sees a Section: it can change its own service's records, and read those of others.
package store

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// Store keeps the records of every API. Its sections are used only inside Transact.
type Store struct {
	finishRollout rolloutFinisher

	mu      sync.Mutex // held while a call reads or changes the fields below
	records map[string]*Record
	below   map[string]map[string]struct{} // the keys one segment longer than a key
	due     []dueOperation                 // unfinished operations, soonest first
	journal *journal
	changed map[string]*Record // not in the journal yet; nil means removed
}

// Open returns a store that is kept in stateFile, or in memory alone if that is "".
func Open(stateFile string, finishRollout rolloutFinisher) (*Store, error) {
	s := &Store{finishRollout: finishRollout}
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

// Close releases the state file.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal == nil {
		return nil
	}
	return s.journal.close()
}

// Section returns the part of the store that belongs to a service, such as run.googleapis.com.
func (s *Store) Section(service string) Section { return Section{View{s, service}} }

func (s *Store) clear() {
	s.records, s.below, s.due = map[string]*Record{}, map[string]map[string]struct{}{}, nil
	s.changed = map[string]*Record{}
}

// Transact runs work alone on the store, after finishing the operations that are due.
func (s *Store) Transact(work func(now time.Time) error) error {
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

// Made yields what callers made and did not delete, by key and in no order.
func (s *Store) Made(yield func(key string, r *Record) bool) {
	for key, r := range s.records {
		if r.Body != nil && !r.Implied && !yield(key, r) {
			return
		}
	}
}

// resource returns the record of a resource that exists, or nil.
func (s *Store) resource(key string) *Record {
	if r := s.records[key]; r != nil && r.Body != nil {
		return r
	}
	return nil
}

// put stores r, or forgets the key if r is nil.
func (s *Store) put(key string, r *Record) {
	s.load(key, r)
	if s.journal != nil {
		s.changed[key] = r
	}
}

func (s *Store) edit(key string, edit func(*Record)) { s.put(key, s.records[key].Edited(edit)) }

func (s *Store) load(key string, r *Record) {
	if r == nil {
		delete(s.records, key)
		return
	}
	s.records[key] = r
	for parent := respath.Parent(key); parent != ""; key, parent = parent, respath.Parent(parent) {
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
func (s *Store) walk(key string, visit func(key string, r *Record)) {
	for next := range s.below[key] {
		if r := s.resource(next); r != nil {
			visit(next, r)
		}
		s.walk(next, visit)
	}
}

// keysIn returns the sorted keys in a collection, in whose path "-" stands for any id.
func (s *Store) keysIn(collection string) []string {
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

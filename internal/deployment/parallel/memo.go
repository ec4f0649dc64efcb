package parallel

import (
	"errors"
	"sync"
)

var errLookUpPanicked = errors.New("a shared look-up did not finish")

// Memo shares the result of a look-up among all who ask for the same key.
type Memo[K comparable, T any] struct {
	mu      sync.Mutex
	entries map[K]*memoEntry[T]
}

type memoEntry[T any] struct {
	// loaded is a channel and no sync.Once, since a test's fake clock stands still while anything waits for a mutex.
	loaded chan struct{}
	value  T
	err    error
}

// Get loads the key's value, unless someone has or is doing so.
func (m *Memo[K, T]) Get(key K, load func() (T, error)) (T, error) {
	entry, isNew := m.entry(key)
	if isNew {
		defer close(entry.loaded)
		entry.value, entry.err = load()
	} else {
		<-entry.loaded
	}
	return entry.value, entry.err
}

func (m *Memo[K, T]) entry(key K) (entry *memoEntry[T], isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.entries[key]; known != nil {
		return known, false
	}
	if m.entries == nil {
		m.entries = map[K]*memoEntry[T]{}
	}
	entry = &memoEntry[T]{loaded: make(chan struct{}), err: errLookUpPanicked} // a zero result would read as "gone"
	m.entries[key] = entry
	return entry, true
}

// Forget makes the next Get load again.
func (m *Memo[K, T]) Forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}

// ForgetFailures lets failed look-ups be tried again. None may be under way.
func (m *Memo[K, T]) ForgetFailures() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, entry := range m.entries {
		if entry.err != nil {
			delete(m.entries, key)
		}
	}
}

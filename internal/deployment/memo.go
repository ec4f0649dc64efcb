package deployment

import (
	"errors"
	"sync"
)

var errLookUpPanicked = errors.New("a shared look-up did not finish")

// memo shares the result of a look-up among all who ask for the same key.
type memo[K comparable, T any] struct {
	mu      sync.Mutex
	entries map[K]*memoEntry[T]
}

type memoEntry[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (m *memo[K, T]) get(key K, load func() (T, error)) (T, error) {
	m.mu.Lock()
	entry := m.entries[key]
	if entry == nil {
		if m.entries == nil {
			m.entries = map[K]*memoEntry[T]{}
		}
		entry = &memoEntry[T]{err: errLookUpPanicked} // a zero result would read as "gone"
		m.entries[key] = entry
	}
	m.mu.Unlock()
	entry.once.Do(func() { entry.value, entry.err = load() })
	return entry.value, entry.err
}

func (m *memo[K, T]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}

// forgetFailures lets failed look-ups be tried again. None may be under way.
func (m *memo[K, T]) forgetFailures() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, entry := range m.entries {
		if entry.err != nil {
			delete(m.entries, key)
		}
	}
}

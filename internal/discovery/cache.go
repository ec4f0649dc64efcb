package discovery

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	cacheLifetime = time.Hour
	// refreshInterval keeps a config full of misspelt fields from fetching once for each.
	refreshInterval = 10 * time.Second
	fetchTimeout    = time.Minute
	maxCached       = 128
	maxCachedBytes  = 128 << 20
)

// Cache holds fetched descriptions by URL. Concurrent requests for one URL share a fetch.
type Cache struct {
	fetch   func(ctx context.Context, url string) ([]byte, error)
	flights singleflight.Group

	mu      sync.Mutex
	entries map[string]*cached
}

type cached struct {
	document *Document
	digest   [sha256.Size]byte
	size     int
	used     time.Time
	expires  time.Time

	refreshed  time.Time
	refreshErr error
}

// NewCache returns an empty cache that gets descriptions with fetch.
func NewCache(fetch func(ctx context.Context, url string) ([]byte, error)) *Cache {
	return &Cache{fetch: fetch, entries: map[string]*cached{}}
}

// Get returns the description at url. While its source is down, the last copy is used.
func (c *Cache) Get(ctx context.Context, url string) (*Document, error) {
	known := c.lookup(url)
	if known.document != nil && time.Now().Before(known.expires) {
		return known.document, nil
	}
	document, err := c.load(ctx, url, false)
	if err != nil && known.document != nil {
		return known.document, nil
	}
	return document, err
}

// Refresh fetches the description again, unless it was refreshed moments ago. An unchanged description
// gives the same *Document.
func (c *Cache) Refresh(ctx context.Context, url string) (*Document, error) {
	known := c.lookup(url)
	switch {
	case time.Since(known.refreshed) >= refreshInterval:
		return c.load(ctx, url, true)
	case known.refreshErr != nil:
		return nil, known.refreshErr
	}
	return known.document, nil
}

func (c *Cache) lookup(url string) cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[url]
	if entry == nil {
		return cached{}
	}
	entry.used = time.Now()
	return *entry
}

func (c *Cache) load(ctx context.Context, url string, refresh bool) (*Document, error) {
	flight := c.flights.DoChan(url, func() (any, error) {
		// Others may be waiting for this fetch, so it outlives the caller that began it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		entry := c.lookup(url)
		err := c.update(ctx, url, &entry)
		if refresh {
			entry.refreshed, entry.refreshErr = time.Now(), err
		}
		c.store(url, &entry)
		return entry.document, err
	})
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case result := <-flight:
		if result.Err != nil {
			return nil, result.Err
		}
		return result.Val.(*Document), nil
	}
}

func (c *Cache) update(ctx context.Context, url string, entry *cached) error {
	entry.expires = time.Now().Add(refreshInterval)
	data, err := c.fetch(ctx, url)
	if err != nil {
		return err
	}
	if digest := sha256.Sum256(data); digest != entry.digest {
		document, err := ParseFrom(url, data)
		if err != nil {
			return fmt.Errorf("API description %s: %w", url, err)
		}
		entry.document, entry.digest, entry.size = document, digest, len(data)
	}
	entry.expires, entry.refreshErr = time.Now().Add(cacheLifetime), nil
	return nil
}

// store keeps entry, and drops the least recently used ones until the cache is within its bounds.
func (c *Cache) store(url string, entry *cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry.used = time.Now()
	c.entries[url] = entry
	for {
		oldest, total := url, 0
		for key, other := range c.entries {
			total += other.size
			if key != url && (oldest == url || other.used.Before(c.entries[oldest].used)) {
				oldest = key
			}
		}
		if oldest == url || len(c.entries) <= maxCached && total <= maxCachedBytes {
			return
		}
		delete(c.entries, oldest)
	}
}

package recent

import (
	"context"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/upstream"
)

// A pace shares one sort of try among callers who each wait for something new to be old enough. They take turns to
// scout. When a scout gets through, each of the others tries as soon as its own thing is as old.
type pace struct {
	// gap is the time between two scouts. One caller also rests for a share of its thing's age between its tries.
	gap   time.Duration
	share float64
	// turn is full during a gap. Its senders are served in order.
	turn chan struct{}

	mu sync.Mutex
	// enough is the age at which the latest scout got through, and known whether one has.
	enough time.Duration
	known  bool
	// news is closed when enough changes.
	news chan struct{}
}

const (
	shortestRest = 50 * time.Millisecond
	longestRest  = 5 * time.Second
)

func newPace(gap time.Duration, share float64) *pace {
	return &pace{gap: gap, share: share, turn: make(chan struct{}, 1), news: make(chan struct{})}
}

// await returns when it is worth trying a thing that was born then. The last try is zero if there was none.
// The caller calls gotThrough if the new try does.
func (p *pace) await(ctx context.Context, born, lastTry time.Time) (gotThrough func(), err error) {
	if !lastTry.IsZero() {
		rest := min(max(time.Duration(p.share*float64(lastTry.Sub(born))), shortestRest), longestRest)
		if err := upstream.Pause(ctx, rest-time.Since(lastTry)); err != nil {
			return nil, err
		}
	}
	for {
		p.mu.Lock()
		ripe, known, news := born.Add(p.enough), p.known, p.news
		p.mu.Unlock()
		var ripens <-chan time.Time
		if known && ripe.After(lastTry) {
			if !ripe.After(time.Now()) {
				return func() {}, nil
			}
			ripens = time.After(time.Until(ripe))
		}
		select {
		case p.turn <- struct{}{}:
			time.AfterFunc(p.gap, func() { <-p.turn })
			age := time.Since(born)
			return func() { p.learn(age) }, nil
		case <-ripens:
		case <-news:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (p *pace) learn(enough time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enough = enough
	p.known = true
	close(p.news)
	p.news = make(chan struct{})
}

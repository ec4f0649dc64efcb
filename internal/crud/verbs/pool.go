// Package verbs puts the parts of crud together into a client for one caller.
package verbs

import (
	"sync"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/crud/guard"
	"github.com/dm-gateway/gateway/internal/crud/lookup"
	"github.com/dm-gateway/gateway/internal/crud/policies"
	"github.com/dm-gateway/gateway/internal/crud/recent"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Options configure a Pool.
type Options struct {
	Upstream *upstream.Client
	Catalog  *provider.Catalog
	Log      *zap.Logger
}

// Pool is what the clients of one Google identity share: it batches their policy edits and remembers their recent writes.
type Pool struct {
	options  Options
	recent   recent.Memory
	queues   policies.Queues
	sender   *transport.Sender
	projects *lookup.Projects
	accounts sync.Map // the Pool of each account that the gateway acts as
}

// NewPool returns a Pool.
func NewPool(opts Options) *Pool {
	if opts.Log == nil {
		opts.Log = zap.NewNop()
	}
	p := &Pool{options: opts}
	p.sender = transport.New(opts.Upstream, &p.recent, opts.Log)
	p.projects = lookup.NewProjects(opts.Upstream, p.sender, opts.Catalog)
	return p
}

// For returns a client whose calls stay within the reach. There is no other way to a client.
func (p *Pool) For(reach guard.Reach) *Client {
	return p.as(reach.Account()).client(guard.Limits{Reach: reach}, nil)
}

func (p *Pool) as(account string) *Pool {
	if account == "" {
		return p
	}
	known, ok := p.accounts.Load(account)
	if !ok {
		opts := p.options
		opts.Upstream = opts.Upstream.As(account)
		known, _ = p.accounts.LoadOrStore(account, NewPool(opts))
	}
	return known.(*Pool)
}

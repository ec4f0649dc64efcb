package crud

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dm-gateway/gateway/internal/provider"
)

// RawObject is an Object whose body is still the API's own text, which is valid JSON.
type RawObject struct {
	Identity provider.Identity
	Body     json.RawMessage
	provider.Summary
}

// Address is a Resource of which the caller says no more than where it is.
type Address struct {
	Type                            *provider.Type
	Project, Name, Location, Parent string
}

// Address returns where r is.
func (r Resource) Address() Address {
	return Address{Type: r.Type, Project: r.Project, Name: r.Name, Location: r.Location, Parent: r.Parent}
}

// GetRaw is Get for a caller that passes the body on. It decodes only what the state and etag need.
func (c *Client) GetRaw(ctx context.Context, at Address) (*RawObject, error) {
	r := Resource{Type: at.Type, Project: at.Project, Name: at.Name, Location: at.Location, Parent: at.Parent}
	if r.Type.ReadsByList() {
		object, err := c.Get(ctx, r)
		if err != nil {
			return nil, err
		}
		body, err := json.Marshal(object.Body)
		return &RawObject{object.Identity, body, provider.Summary{State: object.State, Reason: object.Reason, ETag: object.ETag}}, err
	}
	read, err := c.reads.of(at, func() (*preparedRead, error) { return prepareRead(ctx, r) })
	if err != nil {
		return nil, err
	}
	body, err := c.send(ctx, read.resource, read.request)
	if err != nil {
		return nil, err
	}
	summary, err := read.summarize(ctx, body)
	if err != nil {
		return nil, err
	}
	if summary.State == provider.Gone {
		return nil, notFound(read.resource)
	}
	return &RawObject{Identity: read.resource.Identity, Body: body, Summary: summary}, nil
}

// preparedRead spares a resource that is read again and again the building of its request, and the decoding
// of an answer that has not changed. Every read is still guarded, and still goes to the API.
type preparedRead struct {
	resource Resource
	request  *provider.Request
	seed     maphash.Seed
	last     atomic.Pointer[summarized]
}

type summarized struct {
	answerHash uint64
	summary    provider.Summary
}

func prepareRead(ctx context.Context, r Resource) (*preparedRead, error) {
	r, err := r.located(ctx, provider.ForExisting)
	if err != nil {
		return nil, err
	}
	request, err := r.Type.GetRequest(ctx, r.subject())
	return &preparedRead{resource: r, request: request, seed: maphash.MakeSeed()}, err
}

func (p *preparedRead) summarize(ctx context.Context, answer []byte) (provider.Summary, error) {
	hash := maphash.Bytes(p.seed, answer)
	if last := p.last.Load(); last != nil && last.answerHash == hash {
		return last.summary, nil
	}
	summary, err := p.resource.Type.SummarizeJSON(ctx, p.resource.Identity, answer)
	if err == nil {
		p.last.Store(&summarized{hash, summary})
	}
	return summary, err
}

const (
	maxPreparedReads = 4096
	// preparedReadsLast is short because an operator's mapping may read the clock.
	preparedReadsLast = time.Second
)

type preparedReads struct {
	mu        sync.Mutex
	byAddress map[Address]*preparedRead
	since     time.Time
}

func (p *preparedReads) of(at Address, prepare func() (*preparedRead, error)) (*preparedRead, error) {
	p.mu.Lock()
	if len(p.byAddress) >= maxPreparedReads || time.Since(p.since) > preparedReadsLast {
		p.byAddress, p.since = map[Address]*preparedRead{}, time.Now()
	}
	read := p.byAddress[at]
	p.mu.Unlock()
	if read != nil {
		return read, nil
	}
	read, err := prepare()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byAddress[at] = read
	return read, nil
}

// Package budget admits work against the memory that the process may use.
//
// Work says what it needs as it finds out, with Take, before it spends that. It never waits while it holds memory, so
// no two can deadlock: work that cannot have more is cancelled, waits for all that it is now known to need, and is run
// again. It must therefore do nothing that lasts until it has taken all that it will.
package budget

import (
	"errors"
	"fmt"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// Bytes is an amount of memory.
type Bytes int64

// The units of memory.
const (
	KiB Bytes = 1 << 10
	MiB Bytes = 1 << 20
)

// String rounds up, and is a value for GOMEMLIMIT.
func (b Bytes) String() string { return fmt.Sprintf("%dMiB", (b+MiB-1)/MiB) }

// What the process does not need for itself is divided among the lanes, in so many parts each.
const (
	bodyParts, requestParts, operationParts, largeParts = 1, 2, 1, 12
	allParts                                            = bodyParts + requestParts + operationParts + largeParts
)

// ErrBusy is for work whose wait for memory was given up.
var ErrBusy = errors.New("the gateway's memory budget is taken by other work; try again")

// TooLargeError refuses work that would not fit even if it ran alone.
type TooLargeError struct {
	// Limit is the budget, and Needed the least that would admit as much of the work as is known.
	Limit, Needed Bytes
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("this needs a memory budget of at least %v, and the gateway's is %v; "+
		"give the gateway more memory (GOMEMLIMIT, or its container's limit), or split the deployment", e.Needed, e.Limit)
}

// Options configure a Budget.
type Options struct {
	// Limit is for the process and its children together.
	Limit Bytes
	// LimitHeap, if set, is told how much of that the children leave to the process, whenever that changes.
	LimitHeap func(Bytes)
	Metrics   prometheus.Registerer
}

// Budget is safe for concurrent use. A nil Budget admits everything at once.
type Budget struct {
	options Options

	mu sync.Mutex
	// Small requests and small operations have lanes of their own, so that they neither wait behind large work nor
	// crowd it out. Bodies have one because they are held while their requests wait.
	bodies, requests, operations, large lane
	// children is what child processes have been seen to use.
	children Bytes
	// largest is the most that any work has asked for.
	largest Bytes
}

// New returns a Budget with nothing reserved.
func New(opts Options) *Budget {
	part := (opts.Limit - min(idle, opts.Limit/2)) / allParts
	b := &Budget{
		options: opts,
		bodies:  lane{size: bodyParts * part}, requests: lane{size: requestParts * part},
		operations: lane{size: operationParts * part}, large: lane{size: largeParts * part},
	}
	if opts.Metrics != nil {
		b.register(opts.Metrics)
	}
	return b
}

// Check refuses work of a size that could never be admitted.
func (b *Budget) Check(size Bytes) error {
	if b == nil || size <= b.large.size {
		return nil
	}
	return &TooLargeError{Limit: b.options.Limit, Needed: idle + (size/largeParts+1)*allParts}
}

// laneFor returns the lane in which work of a size waits.
func (b *Budget) laneFor(claim Claim, size Bytes) *lane {
	own := &b.requests
	if claim.Operation {
		own = &b.operations
	}
	if size > own.size/2 {
		return &b.large
	}
	return own
}

// dispatch admits whoever is next, for as long as there is room. Small work may borrow what no large work waits for.
func (b *Budget) dispatch() {
	b.bodies.admitTo(&b.bodies)
	b.large.admitTo(&b.large)
	for _, small := range []*lane{&b.requests, &b.operations} {
		small.admitTo(small)
		if !b.large.hasWaiters() {
			small.admitTo(&b.large)
		}
	}
}

// countChildren keeps the runtime from filling with garbage the memory that child processes use.
func (b *Budget) countChildren(change Bytes) {
	b.children += change
	if b.options.LimitHeap != nil && change != 0 {
		b.options.LimitHeap(b.options.Limit - b.children)
	}
}

package budget

import (
	"context"
	"errors"
	"math"
	"time"
)

// Claim says whose work it is, and how long it will wait.
type Claim struct {
	Caller string
	// Operation is set for one of those. It may take hours, and is given more than it takes, for applying its plan.
	Operation bool
	// Body is what the work keeps even while it waits.
	Body Bytes
	// Until and Stop, if set, end a wait with ErrBusy.
	Until time.Time
	Stop  <-chan struct{}
}

func (c Claim) percent() Bytes {
	if c.Operation {
		return operationPercent
	}
	return 100
}

var errOutgrown = errors.New("the work needs more memory than is free, and will be run again")

// Run calls work, and again after a wait whenever a Take has found no room. It gives a *TooLargeError if there never
// can be any. Work that has taken memory must not call Run, since it would wait while it holds that.
func (b *Budget) Run(ctx context.Context, claim Claim, work func(context.Context) error) error {
	if b == nil {
		return work(ctx)
	}
	if claim.Body > slight {
		body, err := b.await(ctx, claim, &b.bodies, min(claim.Body, b.bodies.size))
		if err != nil {
			return err
		}
		defer b.release(body)
	}
	for held := (grant{}); ; {
		r := &reservation{budget: b, claim: claim, held: held}
		err := r.run(ctx, work)
		if !r.outgrown {
			return err
		}
		if err := b.Check(r.needed()); err != nil {
			return err
		}
		// Work that learns its size bit by bit would otherwise start over for each bit.
		size := min(max(r.needed()*5/4, 2*r.held.size), b.large.size)
		if held, err = b.await(ctx, claim, b.laneFor(claim, size), size); err != nil {
			return err
		}
	}
}

func (b *Budget) await(ctx context.Context, claim Claim, l *lane, size Bytes) (_ grant, err error) {
	w := &waiter{size: size, admitted: make(chan grant, 1)}
	b.change(func() { l.join(claim.Caller, w) })
	if len(w.admitted) > 0 {
		return <-w.admitted, nil
	}
	var outOfTime <-chan time.Time
	if !claim.Until.IsZero() {
		outOfTime = time.After(time.Until(claim.Until))
	}
	select {
	case g := <-w.admitted:
		return g, nil
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-outOfTime:
		err = ErrBusy
	case <-claim.Stop:
		err = ErrBusy
	}
	b.change(func() {
		l.leave(w)
		if len(w.admitted) > 0 {
			(<-w.admitted).giveBack()
		}
	})
	return grant{}, err
}

func (b *Budget) release(g grant) {
	if g.lane != nil {
		b.change(g.giveBack)
	}
}

// change edits the lanes, and admits whoever fits after that.
func (b *Budget) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	b.dispatch()
}

// reservation is one run of some work. The budget's lock guards it.
type reservation struct {
	budget *Budget
	claim  Claim
	cancel context.CancelCauseFunc

	held  grant
	taken Bytes
	// Once the run is outgrown or settled, taken no longer changes.
	outgrown, settled bool
}

func (r *reservation) needed() Bytes { return r.taken * r.claim.percent() / 100 }

type reservationKey struct{}

func reservationOf(ctx context.Context) *reservation {
	r, _ := ctx.Value(reservationKey{}).(*reservation)
	return r
}

func (r *reservation) run(ctx context.Context, work func(context.Context) error) error {
	ctx, r.cancel = context.WithCancelCause(context.WithValue(ctx, reservationKey{}, r))
	defer r.cancel(nil)
	defer r.budget.change(func() {
		r.settled = true
		r.held.giveBack()
		r.held.lane = nil
	})
	return work(ctx)
}

// Take notes that the work is about to use so much more. If that cannot be had now, it cancels the work's context and
// returns an error, on which the work must end. Outside Run it does nothing.
func Take(ctx context.Context, size Bytes) error {
	r := reservationOf(ctx)
	if r == nil {
		return nil
	}
	var outgrown bool
	r.budget.change(func() {
		if !r.outgrown && !r.settled {
			r.taken += size
			r.budget.largest = max(r.budget.largest, r.needed())
			r.outgrown = !r.grow()
		}
		outgrown = r.outgrown
	})
	if outgrown {
		r.cancel(errOutgrown)
		return errOutgrown
	}
	return nil
}

// grow reports whether it could reserve all that is needed. Only work that is in a lane already goes before its waiters.
func (r *reservation) grow() bool {
	size := r.needed()
	if size <= max(r.held.size, slight) {
		return true
	}
	for _, l := range []*lane{r.budget.laneFor(r.claim, size), &r.budget.large} {
		if l == r.held.lane && l.fits(size-r.held.size) || !l.hasWaiters() && l.fits(size) {
			r.held.giveBack()
			r.held = l.reserve(size)
			return true
		}
	}
	return false
}

// Return notes that the work is done with some of what it took. It may take that again without fail.
func Return(ctx context.Context, size Bytes) {
	if r := reservationOf(ctx); r != nil {
		r.budget.change(func() {
			if !r.outgrown && !r.settled {
				r.taken -= size
			}
		})
	}
}

// InUse has Settle keep all that the work has taken and not returned.
const InUse Bytes = math.MaxInt64

// Settle says that the work must not be run again, and keeps at most so much for the rest of it. No later Take fails
// or counts. It returns Take's error, if that has given one.
func Settle(ctx context.Context, keep Bytes) (err error) {
	if r := reservationOf(ctx); r != nil {
		r.budget.change(func() {
			switch {
			case r.outgrown:
				err = errOutgrown
			case r.held.lane != nil:
				r.held.giveBack()
				r.held = r.held.lane.reserve(min(keep, r.needed(), r.held.size))
			}
			r.settled = true
		})
	}
	return err
}

// Largest is the most that the work could ever take.
func Largest(ctx context.Context) Bytes {
	if r := reservationOf(ctx); r != nil {
		return r.budget.large.size * 100 / r.claim.percent()
	}
	return math.MaxInt64
}

package budget

import "slices"

// lane is a part of the budget with the work that waits for it. Callers take turns, and each one's work is in order.
// Nothing overtakes the work whose turn it is, so that has its room as soon as enough has ended.
type lane struct {
	size, reserved Bytes
	turns          []*turn
}

// turn has one caller's waiters.
type turn struct {
	caller  string
	waiters []*waiter
}

type waiter struct {
	size Bytes
	// admitted has room for the one grant that it gets.
	admitted chan grant
}

// grant is memory that is reserved in a lane. The zero grant is none.
type grant struct {
	lane *lane
	size Bytes
}

func (l *lane) fits(size Bytes) bool { return l.reserved+size <= l.size }

func (l *lane) reserve(size Bytes) grant {
	l.reserved += size
	return grant{l, size}
}

func (g grant) giveBack() {
	if g.lane != nil {
		g.lane.reserved -= g.size
	}
}

func (l *lane) hasWaiters() bool { return len(l.turns) > 0 }

func (l *lane) waiters() (count int) {
	for _, t := range l.turns {
		count += len(t.waiters)
	}
	return count
}

func (l *lane) join(caller string, w *waiter) {
	for _, t := range l.turns {
		if t.caller == caller {
			t.waiters = append(t.waiters, w)
			return
		}
	}
	l.turns = append(l.turns, &turn{caller, []*waiter{w}})
}

func (l *lane) leave(w *waiter) {
	for _, t := range l.turns {
		t.waiters = slices.DeleteFunc(t.waiters, func(other *waiter) bool { return other == w })
	}
	l.turns = slices.DeleteFunc(l.turns, func(t *turn) bool { return len(t.waiters) == 0 })
}

// admitTo gives the lane's waiters room in a lane, until the next does not fit there.
func (l *lane) admitTo(room *lane) {
	for l.hasWaiters() && room.fits(l.turns[0].waiters[0].size) {
		t := l.turns[0]
		t.waiters[0].admitted <- room.reserve(t.waiters[0].size)
		t.waiters = t.waiters[1:]
		l.turns = l.turns[1:]
		if len(t.waiters) > 0 {
			l.turns = append(l.turns, t)
		}
	}
}

package budget

import (
	"context"
	"fmt"
	"os"
	"time"
)

// sampleEvery lets a child that allocates as fast as it can get some tens of megabytes past its reservation.
const sampleEvery = 20 * time.Millisecond

// WatchChild takes whatever a child process comes to use beyond what it has now. The child must end with ctx, and stop
// must be called when it has. Only Linux tells what a child uses.
func WatchChild(ctx context.Context, pid int) (stop func()) {
	r := reservationOf(ctx)
	if r == nil {
		return func() {}
	}
	base := resident(pid)
	watching, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		var excess Bytes
		for pause(watching) {
			more := resident(pid) - base - excess
			if more >= MiB && Take(ctx, more) == nil {
				excess += more
				r.budget.change(func() { r.budget.countChildren(more) })
			}
		}
		Return(ctx, excess)
		r.budget.change(func() { r.budget.countChildren(-excess) })
	}()
	return func() {
		cancel()
		<-ended
	}
}

// pause reports whether the next sample is wanted.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(sampleEvery):
		return true
	case <-ctx.Done():
		return false
	}
}

// resident is zero for a process that has ended.
func resident(pid int) Bytes {
	var mapped, pages Bytes
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(text), &mapped, &pages)
	return pages * Bytes(os.Getpagesize())
}

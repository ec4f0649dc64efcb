package upstream

import "context"

// backgroundCalls bounds the calls that one piece of background work has under way, so that it takes no quota in a burst.
const backgroundCalls = 16

type backgroundKey struct{}

// InBackground marks calls that nobody waits for. Where a quota runs short, they let all others go first.
func InBackground(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, make(chan struct{}, backgroundCalls))
}

// backgroundSlots is nil for a call that somebody waits for.
func backgroundSlots(ctx context.Context) chan struct{} {
	slots, _ := ctx.Value(backgroundKey{}).(chan struct{})
	return slots
}

// giveWay holds a background call back until no other kind waits for a turn. Only one at a time may then join the line.
func (t *throttle) giveWay(ctx context.Context) (leave func(), err error) {
	if backgroundSlots(ctx) == nil {
		t.urgent.Add(1)
		return func() { t.urgent.Add(-1) }, nil
	}
	select {
	case t.backgroundTurn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for t.urgent.Load() > 0 && ctx.Err() == nil {
		_ = Pause(ctx, firstGap) // the caller notices the end of ctx
	}
	return func() { <-t.backgroundTurn }, nil
}

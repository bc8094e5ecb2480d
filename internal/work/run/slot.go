package run

import (
	"context"
	"sync"
	"time"
)

// shortWait is how long a run may wait in its slot. Most waits are over by then, and giving a slot up costs a trip through the queue.
const shortWait = 50 * time.Millisecond

// A slot is a stretch's place among the MaxRuns that work at once.
type slot struct {
	givenUp chan struct{}
	giveUp  func()
	yield   context.CancelFunc // breaks the stretch off, as for a handover
}

type slotKey struct{}

func newSlot() *slot {
	s := &slot{givenUp: make(chan struct{})}
	s.giveUp = sync.OnceFunc(func() { close(s.givenUp) })
	return s
}

func (s *slot) isGivenUp() bool {
	select {
	case <-s.givenUp:
		return true
	default:
		return false
	}
}

// Waits says that a run's work waits for other runs, until done is called. Unless that is soon, the run gives its
// slot up. It keeps its place in the line that it waits in, and does the one thing that it waited for. Then call Requeue.
func Waits(ctx context.Context) (done func()) {
	s, ok := ctx.Value(slotKey{}).(*slot)
	if !ok {
		return func() {}
	}
	timer := time.AfterFunc(shortWait, s.giveUp)
	return func() { timer.Stop() }
}

// Requeue breaks off the work of a run that has given its slot up, by ending ctx. The run goes on when a slot is free.
func Requeue(ctx context.Context) {
	if s, ok := ctx.Value(slotKey{}).(*slot); ok && s.isGivenUp() {
		s.yield()
	}
}

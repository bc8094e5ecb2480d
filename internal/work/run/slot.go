package run

import (
	"context"
	"sync"
	"time"
)

// shortWait is how long a run may wait in its slot. Most waits are over by then, and giving a slot up costs a trip
// through the queue.
const shortWait = 50 * time.Millisecond

// A slot is a worker's place among the MaxRuns that work at once.
type slot struct {
	givenUp   chan struct{}
	giveUp    func()
	interrupt context.CancelFunc // ends the step's context, as a handover does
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

// BeginWait tells the engine that a step is waiting for other runs, as for a workspace's lease, until done is called.
// Unless that is soon, the run gives its slot up, so that waiting runs cannot keep all others from working.
//
// The step keeps its place in the line that it waits in, and does the one thing that it waited for.
// After that it must call RequeueIfSlotGivenUp.
func BeginWait(ctx context.Context) (done func()) {
	s, ok := ctx.Value(slotKey{}).(*slot)
	if !ok {
		return func() {}
	}
	timer := time.AfterFunc(shortWait, s.giveUp)
	return func() { timer.Stop() }
}

// RequeueIfSlotGivenUp ends ctx if the run has given its slot up. The run then goes back to the queue, and
// continues when a slot is free.
func RequeueIfSlotGivenUp(ctx context.Context) {
	if s, ok := ctx.Value(slotKey{}).(*slot); ok && s.isGivenUp() {
		s.interrupt()
	}
}

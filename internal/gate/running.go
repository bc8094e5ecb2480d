package gate

import (
	"context"
	"sync"
)

// Busy reports whether a call of an external agent is running on this replica.
func (g *Gate) Busy() bool { return g.running.count() > 0 }

// Interrupt cancels the external agents' calls that are running on this replica.
func (g *Gate) Interrupt() { g.running.cancelAll() }

// runningCalls holds what cancels each running call, by the call's id. The zero value is ready for use.
type runningCalls struct {
	mu      sync.Mutex
	cancels map[string]context.CancelFunc
}

func (rc *runningCalls) add(id string, cancel context.CancelFunc) {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	if rc.cancels == nil {
		rc.cancels = map[string]context.CancelFunc{}
	}
	rc.cancels[id] = cancel
}

func (rc *runningCalls) remove(id string) {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	delete(rc.cancels, id)
}

func (rc *runningCalls) has(id string) bool {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return rc.cancels[id] != nil
}

func (rc *runningCalls) count() int {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return len(rc.cancels)
}

func (rc *runningCalls) cancel(id string) {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	if cancel, ok := rc.cancels[id]; ok {
		cancel()
	}
}

func (rc *runningCalls) cancelAll() {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	for _, cancel := range rc.cancels {
		cancel()
	}
}

package external

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// How long a turn stays open without a call. Over MCP nothing else ends one; a hook's client says when it is done, unless it dies.
const (
	mcpIdle   = 5 * time.Minute
	hookIdle  = time.Hour
	tendEvery = 15 * time.Second
)

// Run tends the open turns until ctx ends. Then it interrupts the calls that are running, and waits for their results.
func (a *Agents) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case now := <-time.After(tendEvery):
			if err := a.Tend(ctx, now); err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "external agents' turns were not tended", "error", err)
			}
		}
	}
	for done := a.busy.close(); ; {
		a.gate.Interrupt()
		select {
		case <-done:
			return
		case <-time.After(50 * time.Millisecond): // one may just have been claimed
		}
	}
}

// Tend expires the cards that nobody looks at any more, and ends the turns that are idle at that time.
func (a *Agents) Tend(ctx context.Context, now time.Time) error {
	turns, err := run.OpenExternal(ctx, a.db.Read)
	for _, r := range turns {
		err = errors.Join(err, a.tend(ctx, r, now))
	}
	return err
}

func (a *Agents) tend(ctx context.Context, r run.Run, now time.Time) error {
	open, err := call.Open(ctx, a.db.Read, r.ID)
	if err != nil {
		return err
	}
	busy := false
	for _, c := range open {
		c, err = a.lapse(ctx, r, c)
		if err != nil {
			return err
		}
		busy = busy || !c.State.Ended() && (c.State != call.Dispatched || !c.Judgement.Foreign)
	}
	conversation, err := chat.Any(ctx, a.db.Read, r.ConversationID)
	if err != nil || busy {
		return err
	}
	active, err := call.LastActive(ctx, a.db.Read, r.ID)
	idle := mcpIdle
	if conversation.Hooked() {
		idle = hookIdle
	}
	if err != nil || now.Sub(active) < idle || now.Sub(r.CreatedAt.Time) < idle {
		return err
	}
	return a.db.Write(ctx, func(tx *store.Tx) error { return a.Abandon(ctx, tx, r.ID) })
}

// lapse is the gate's, for a call that something else may be moving too.
func (a *Agents) lapse(ctx context.Context, r run.Run, c call.Call) (call.Call, error) {
	next, err := a.gate.Lapse(ctx, r, c)
	if errors.Is(err, call.ErrMoved) || errors.Is(err, run.ErrLost) {
		return call.Get(ctx, a.db.Read, c.ID)
	}
	return next, err
}

// inFlight counts the requests that may be running a call.
type inFlight struct {
	sync.WaitGroup
	mu     sync.Mutex
	closed bool
}

func (f *inFlight) enter() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.Add(1)
	}
	return !f.closed
}

// close admits no more, and returns a channel that closes when the last has left.
func (f *inFlight) close() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	done := make(chan struct{})
	go func() { f.Wait(); close(done) }()
	return done
}

package external

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"remit/internal/lib/pause"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// How long a turn stays open without a call. Over MCP nothing else ends one. A hook's client says when it is done,
// unless it dies.
const (
	mcpIdle  = 5 * time.Minute
	hookIdle = time.Hour
)

const (
	// tendEvery is how often Run calls EndIdleTurns.
	tendEvery = 15 * time.Second
	// interruptEvery is how often a stopping server cancels the running calls, since one may just have been claimed.
	interruptEvery = 50 * time.Millisecond
)

// Run tends the open turns until ctx ends. Then it interrupts the calls that are running, and waits for their results.
func (a *Agents) Run(ctx context.Context) {
	for pause.For(ctx, tendEvery) {
		if err := a.EndIdleTurns(ctx, time.Now()); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "external agents' turns were not tended", "error", err)
		}
	}

	allLeft := a.requests.close()
	for {
		a.gate.Interrupt()
		select {
		case <-allLeft:
			return
		case <-time.After(interruptEvery):
		}
	}
}

// EndIdleTurns expires the cards that nobody looks at any more, and ends the turns that are idle at that time.
func (a *Agents) EndIdleTurns(ctx context.Context, now time.Time) error {
	turns, err := run.OpenExternal(ctx, a.db.Read)
	if err != nil {
		return fmt.Errorf("reading the open turns: %w", err)
	}
	var failures []error
	for _, r := range turns {
		if err := a.tendTurn(ctx, r, now); err != nil {
			failures = append(failures, fmt.Errorf("tending the turn %s: %w", r.ID, err))
		}
	}
	return errors.Join(failures...)
}

func (a *Agents) tendTurn(ctx context.Context, r run.Run, now time.Time) error {
	open, err := call.Open(ctx, a.db.Read, r.ID)
	if err != nil {
		return err
	}
	busy := false
	for _, c := range open {
		c, err := a.expireIfDue(ctx, r, c)
		if err != nil {
			return err
		}
		busy = busy || keepsTurnOpen(c)
	}
	if busy {
		return nil
	}

	idle, err := a.isIdle(ctx, r, now)
	if err != nil || !idle {
		return err
	}
	return a.db.Write(ctx, func(tx *store.Tx) error { return a.Abandon(ctx, tx, r.ID) })
}

// keepsTurnOpen holds for an open call, unless its agent runs it: that agent may have died without a word.
func keepsTurnOpen(c call.Call) bool {
	runByAgent := c.State == call.Dispatched && c.Judgement.Foreign
	return !c.State.Ended() && !runByAgent
}

func (a *Agents) isIdle(ctx context.Context, r run.Run, now time.Time) (bool, error) {
	conversation, err := chat.Any(ctx, a.db.Read, r.ConversationID)
	if err != nil {
		return false, err
	}
	lastActive, err := call.LastActive(ctx, a.db.Read, r.ID)
	if err != nil {
		return false, err
	}
	limit := mcpIdle
	if conversation.Hooked() {
		limit = hookIdle
	}
	return now.Sub(lastActive) >= limit && now.Sub(r.CreatedAt.Time) >= limit, nil
}

// expireIfDue is the gate's ExpireIfDue for a call that something else may be changing too.
func (a *Agents) expireIfDue(ctx context.Context, r run.Run, c call.Call) (call.Call, error) {
	next, err := a.gate.ExpireIfDue(ctx, r, c)
	if errors.Is(err, call.ErrMoved) || errors.Is(err, run.ErrLost) {
		return call.Get(ctx, a.db.Read, c.ID)
	}
	return next, err
}

// inFlight counts the requests that may be running a call. The zero value is ready for use.
type inFlight struct {
	mu       sync.Mutex
	closed   bool
	requests sync.WaitGroup
}

// enter counts a request in, unless close has been called. If it reports true, call leave afterwards.
func (f *inFlight) enter() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return false
	}
	f.requests.Add(1)
	return true
}

func (f *inFlight) leave() { f.requests.Done() }

// close admits no more, and returns a channel that closes when the last has left.
func (f *inFlight) close() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	allLeft := make(chan struct{})
	go func() {
		f.requests.Wait()
		close(allLeft)
	}()
	return allLeft
}

package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
	"remit/internal/undo"
	"remit/internal/work/call"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// CardLife is how long a card in a chat waits.
const CardLife = 30 * time.Minute

// A Gate decides and runs calls.
type Gate struct {
	db         *store.DB
	workspaces *workspace.Workspaces
	tools      *tool.Box
	connectors Connectors
	versions   *undo.Keeper
	cardLife   time.Duration

	running    runningCalls                  // the external agents' calls that run on this replica
	cancelCall peer.Route[string, peer.None] // asks a replica to cancel one of its running calls
}

// Connectors are the source of the tools that can change while the server runs.
type Connectors interface {
	// Refresh brings the box up to date, in case another replica has changed a connector.
	Refresh(context.Context) error
}

// A Config holds what a Gate needs.
type Config struct {
	DB         *store.DB
	Workspaces *workspace.Workspaces
	Tools      *tool.Box
	Connectors Connectors
	Versions   *undo.Keeper
	Peers      *peer.Peers
	CardLife   time.Duration
}

// New returns the gate in front of the tools.
func New(c Config) *Gate {
	g := &Gate{
		db:         c.DB,
		workspaces: c.Workspaces,
		tools:      c.Tools,
		connectors: c.Connectors,
		versions:   c.Versions,
		cardLife:   c.CardLife,
	}
	g.cancelCall = peer.Handle(c.Peers, "call.cancel", func(_ context.Context, callID string) (peer.None, error) {
		g.running.cancel(callID)
		return peer.None{}, nil
	})
	return g
}

// The outcomes that do not end a run.
var (
	goOn     = run.Outcome{State: run.Running}
	mustWait = run.Outcome{State: run.Waiting}
)

// Work takes a run's open calls through the gate, in order. The outcome's state is Running once each has
// its result. Any other state says that the run must wait or end.
func (g *Gate) Work(ctx context.Context, r run.Run) (run.Outcome, error) {
	for {
		open, err := call.Open(ctx, g.db.Read, r.ID)
		if err != nil {
			return run.Outcome{}, err
		}
		if len(open) == 0 {
			return goOn, nil
		}

		out, err := g.workOnFirst(ctx, r, open)
		switch {
		case errors.Is(err, call.ErrMoved):
			// The call has changed since it was read, as when a person answers or edits it. Read it again.
		case err != nil:
			return run.Outcome{}, err
		case out != goOn:
			return out, nil
		}

		// A run that gave its slot up while it waited for the lease must queue for another. That ends ctx.
		run.RequeueIfSlotGivenUp(ctx)
		if err := ctx.Err(); err != nil {
			return run.Outcome{}, err
		}
	}
}

// workOnFirst takes the first of the open calls as far as it can go.
func (g *Gate) workOnFirst(ctx context.Context, r run.Run, open []call.Call) (run.Outcome, error) {
	c := open[0]
	if c.State == call.Dispatched && c.Judgement.Delegates {
		return g.collectReports(ctx, r, c)
	}
	if out, err := g.obstacle(ctx, r, c); err != nil || out != goOn {
		return out, err
	}

	admitted, err := g.admit(ctx, r, open)
	if err != nil {
		return run.Outcome{}, err
	}
	// A run that may not wait for a person gets a card that has already expired. It goes on, and in the next
	// round obstacle finds that card and ends the run.
	if admitted.onCard && r.OnAsk != run.Fail {
		return mustWait, nil
	}
	// Claiming a call that delegates has started its sub-agents, and there is nothing else to run.
	if p := admitted.permit; p != nil && !p.Delegates {
		if _, err := g.dispatch(ctx, r, p); err != nil {
			return run.Outcome{}, err
		}
	}
	return goOn, nil
}

// An admission is what admit has done with a call. The zero value means that it refused the call.
type admission struct {
	permit *permit // set if it claimed the call
	onCard bool    // set if the call waits for a person
}

// admit judges the first of the open calls, and then refuses it, holds it on a card, or claims it. It runs nothing.
//
// The workspace's lease is taken only for a call that may run, and only a permit keeps it. So no card holds
// the lease while it waits.
func (g *Gate) admit(ctx context.Context, r run.Run, open []call.Call) (admitted admission, err error) {
	c := open[0]
	a, err := g.assess(ctx, r.ID, c, nil)
	if err != nil {
		return admission{}, err
	}
	if !a.mayRun(c) || !a.needsSnapshot() {
		return g.enforce(ctx, r, open, a, nil)
	}

	guard, err := g.versions.Begin(ctx, r, c.ID)
	if err != nil {
		return admission{}, fmt.Errorf("saving the files before the call: %w", err)
	}
	defer func() {
		if admitted.permit == nil {
			guard.Release()
		}
	}()
	a, err = g.assessUnderLease(ctx, r.ID, c, guard)
	if err != nil {
		return admission{}, err
	}
	return g.enforce(ctx, r, open, a, guard)
}

// enforce acts on the assessment of the first open call. The guard is nil unless the lease has been taken.
func (g *Gate) enforce(ctx context.Context, r run.Run, open []call.Call, a assessment, guard *undo.Guard) (admission, error) {
	c := open[0]
	// Only a person decides a card that still shows what its call would do, whatever the verdict has become.
	stillWaits := c.State == call.Waiting && a.matchesCard(c)

	switch {
	case a.refused() && !stillWaits:
		return admission{}, g.refuse(ctx, r, c, a)
	case a.mayRun(c):
		p, err := g.claim(ctx, r, c, a, guard)
		return admission{permit: p}, err
	default:
		return admission{onCard: true}, g.hold(ctx, r, open, a)
	}
}

// mayRun reports whether the call may run now: because it needs no card, or because a person has approved exactly this.
func (a assessment) mayRun(c call.Call) bool {
	if a.refused() {
		return false
	}
	switch c.State {
	case call.Queued:
		return a.Verdict.Effect == policy.Allow
	case call.Approved:
		return a.matchesCard(c)
	default:
		return false
	}
}

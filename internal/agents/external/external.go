// Package external brings the calls of other programs' agents to the gate: over MCP, where Remit
// runs the tool, and through hooks, where the agent does. The stored call is the truth, and a
// request only a view of it, so an agent may give up waiting and come back, also after a restart.
//
// Whoever calls acts as an agent here, also with a person's own credential.
package external

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/gate"
	"remit/internal/storage/store"
	"remit/internal/undo"
	"remit/internal/work/call"
	"remit/internal/work/run"
)

// Replay is how long the result of a call that had a card answers an identical call.
const Replay = time.Minute

// Agents holds the operations for other programs' agents.
type Agents struct {
	db         *store.DB
	gate       *gate.Gate
	workspaces *workspace.Workspaces
	runs       *run.Engine
	versions   *undo.Keeper

	busy inFlight
}

// New returns the operations for other programs' agents.
func New(db *store.DB, g *gate.Gate, workspaces *workspace.Workspaces, runs *run.Engine, versions *undo.Keeper) *Agents {
	return &Agents{db: db, gate: g, workspaces: workspaces, runs: runs, versions: versions}
}

// A Status is where a call stands. A Denied one has its reason in Result.Text, and one that is Waiting has a CardID.
type Status struct {
	call.Call
	// Replay is set if the result is that of an earlier, identical request.
	Replay bool
	// Unbound is set if the agent has no grant.
	Unbound bool
}

// statusOf leaves out the diff, which may show a file that the agent has not been allowed to read.
func statusOf(r run.Run, c call.Call) Status {
	c.Judgement.Preview.Diff = ""
	return Status{Call: c, Unbound: r.GrantID == ""}
}

func asAgent(who org.Actor) org.Actor {
	who.Human = false
	return who
}

// request gives equal arguments one fingerprint, however their keys are ordered and spaced.
func request(ref, tool string, args []byte) call.Request {
	if len(bytes.TrimSpace(args)) == 0 {
		args = []byte("{}")
	}
	canonical := args
	var parsed any // they are any JSON
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	if json.Valid(args) && decoder.Decode(&parsed) == nil {
		canonical, _ = json.Marshal(parsed) // it came from JSON
	}
	return call.Request{Ref: ref, Tool: tool, Args: args, Fingerprint: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %s", tool, canonical)))}
}

// await looks at a call until it is no longer pending, or the wait is over.
func (a *Agents) await(ctx context.Context, who org.Actor, wait time.Duration, look func() (s Status, pending bool, err error)) (Status, error) {
	for deadline := time.Now().Add(wait); ; {
		committed := a.db.Committed()
		s, pending, err := look()
		if err != nil || !pending || !time.Now().Before(deadline) {
			return s, err
		}
		select {
		case <-ctx.Done():
			return s, ctx.Err()
		case <-time.After(min(time.Until(deadline), time.Second)): // a card expires without a commit
		case <-committed:
			time.Sleep(10 * time.Millisecond) // so that a busy server does not have every waiter read at each commit
		}
		if err := org.StillSignedIn(ctx, a.db.Read, who); err != nil {
			return s, err
		}
	}
}

// inTurn does something in the seat's open turn, and again in a new one if that had just ended.
func (a *Agents) inTurn(ctx context.Context, s seat, do func(run.Run) (Status, error)) (Status, error) {
	if !a.busy.enter() {
		return Status{}, context.Canceled
	}
	defer a.busy.Done()
	for {
		r, err := a.turn(ctx, s)
		if err != nil {
			return Status{}, err
		}
		if status, err := do(r); !errors.Is(err, run.ErrLost) {
			return status, err
		}
	}
}

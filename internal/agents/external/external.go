// Package external brings the calls of other programs' agents to the gate: over MCP, where Remit runs the tool,
// and through hooks, where the agent does.
//
// Start reading at Agents.Call in mcp.go, or at Agents.Before in hook.go. Both find the caller's conversation
// (session.go) and its open turn (turn.go), and hand the call to gate.Submit. Such a turn is a run without a
// worker: the agent's requests drive it, side by side.
//
// A request only looks at a stored call. So an agent may give up waiting and come back, also after a restart.
// Whoever calls acts as an agent here, also with a person's own credential.
package external

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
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

// replayFor is how long the result of a call that had a card answers an identical call.
const replayFor = time.Minute

// Agents holds the operations for other programs' agents.
type Agents struct {
	db         *store.DB
	gate       *gate.Gate
	workspaces *workspace.Workspaces
	runs       *run.Engine
	versions   *undo.Keeper

	requests inFlight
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

// newRequest gives equal arguments one fingerprint, however their keys are ordered and spaced.
func newRequest(ref, tool string, args []byte) call.Request {
	if len(bytes.TrimSpace(args)) == 0 {
		args = []byte("{}")
	}
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "%q %s", tool, canonicalJSON(args)))
	return call.Request{Ref: ref, Tool: tool, Args: args, Fingerprint: fmt.Sprintf("%x", fingerprint)}
}

// canonicalJSON sorts the keys and removes the spaces. What is not JSON stays as it is, for the gate to refuse.
func canonicalJSON(data []byte) []byte {
	var parsed any // arguments are any JSON
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if !json.Valid(data) || decoder.Decode(&parsed) != nil {
		return data
	}
	canonical, _ := json.Marshal(parsed) // it came from JSON
	return canonical
}

const (
	// lookEvery is the longest that await goes without looking, since a card expires without a commit.
	lookEvery = time.Second
	// afterCommit is how long it waits after a commit, so that a busy server does not have every waiter read at each.
	afterCommit = 10 * time.Millisecond
)

// await looks at a call after each commit, until it is no longer pending or the wait is over.
// It gives up if the caller's credential is revoked meanwhile.
func (a *Agents) await(
	ctx context.Context, who org.Actor, wait time.Duration, look func() (s Status, pending bool, err error),
) (Status, error) {
	deadline := time.Now().Add(wait)
	for {
		committed := a.db.Committed() // before looking, so that no commit is missed
		status, pending, err := look()
		if err != nil {
			return Status{}, err
		}
		if !pending || !time.Now().Before(deadline) {
			return status, nil
		}

		select {
		case <-ctx.Done():
			return Status{}, ctx.Err()
		case <-time.After(min(time.Until(deadline), lookEvery)):
		case <-committed:
			time.Sleep(afterCommit)
		}
		if err := org.StillSignedIn(ctx, a.db.Read, who); err != nil {
			return Status{}, err
		}
	}
}

// Package gate is the one path that every call takes, and the only code that
// runs a tool: judge, decide, hold on a card, snapshot, claim, run, record.
//
// Any failure to judge or to record means that nothing runs. A call is claimed
// in the database before it runs, so it is dispatched at most once.
package gate

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"remit/internal/account/grant"
	"remit/internal/account/ledger"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
	"remit/internal/undo"
	"remit/internal/work/call"
	"remit/internal/work/card"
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
	versions   *undo.Keeper
	cardLife   time.Duration
	running    sync.Map // of the id of an external agent's call to what cancels it
	cancels    peer.Route[string, peer.None]
}

// New returns the gate in front of the tools.
func New(db *store.DB, workspaces *workspace.Workspaces, tools *tool.Box, versions *undo.Keeper, peers *peer.Peers, cardLife time.Duration) *Gate {
	g := &Gate{db: db, workspaces: workspaces, tools: tools, versions: versions, cardLife: cardLife}
	g.cancels = peer.Handle(peers, "call.cancel", func(_ context.Context, callID string) (peer.None, error) {
		g.cancel(callID)
		return peer.None{}, nil
	})
	return g
}

var goOn = run.Outcome{State: run.Running}

// Work takes a run's open calls through the gate, in order. The outcome's state
// is Running once each has its result; any other says why the run must wait or end.
func (g *Gate) Work(ctx context.Context, r run.Run) (run.Outcome, error) {
	for {
		open, err := call.Open(ctx, g.db.Read, r.ID)
		if err != nil || len(open) == 0 {
			return goOn, err
		}
		out, err := g.step(ctx, r, open)
		// A call has moved if a person answered or edited it meanwhile.
		if !errors.Is(err, call.ErrMoved) && (err != nil || out != goOn) {
			return out, err
		}
		run.Requeue(ctx)
		if err := ctx.Err(); err != nil {
			return goOn, err
		}
	}
}

// step takes the first open call as far as it can go.
func (g *Gate) step(ctx context.Context, r run.Run, open []call.Call) (run.Outcome, error) {
	if c := open[0]; c.State == call.Dispatched && c.Judgement.Delegates {
		return g.collect(ctx, r, c)
	}
	if out, err := g.obstacle(ctx, r, open[0]); err != nil || out != goOn {
		return out, err
	}
	pass, out, err := g.admit(ctx, r, open)
	if pass != nil && !pass.Delegates {
		_, err = g.dispatch(ctx, r, pass)
	}
	return out, err
}

func (g *Gate) dispatch(ctx context.Context, r run.Run, pass *permit) (call.Call, error) {
	defer pass.guard.Release()
	ctx = run.Uninterruptible(ctx)
	if g.db.ConfirmAlive(ctx) != nil { // this replica may have been paused since the claim, and have lost the run
		return g.finish(ctx, r, pass, tool.Result{Text: "Not run. Remit was interrupted just before this call.", Failed: true})
	}
	return g.finish(ctx, r, pass, pass.plan.Run(tool.WithCaller(ctx, tool.Caller{CallID: pass.call.ID, MessageID: pass.call.GroupID})))
}

// A permit is a call that has been claimed, and may now run, once.
type permit struct {
	assessment
	call   call.Call
	guard  *undo.Guard // nil if it changes no file
	charge ledger.Charge
}

// admit is the first half of the gate. It claims the first open call, or refuses it, or holds it on a card.
func (g *Gate) admit(ctx context.Context, r run.Run, open []call.Call) (pass *permit, _ run.Outcome, _ error) {
	c := open[0]
	a, err := g.assess(ctx, r.ID, c, nil)
	var guard *undo.Guard
	if err == nil && a.releases(c) && a.needsSaving() {
		guard, a, err = g.guard(ctx, r, c)
	}
	defer func() {
		if pass == nil { // so no waiting card holds the lease
			guard.Release()
		}
	}()
	switch {
	case err != nil:
		return nil, goOn, err
	case c.State == call.Waiting && a.Digest == c.Judgement.Digest:
		// Only a person decides a waiting card, whatever the level has become.
	case a.refusal != "":
		return nil, goOn, g.refuse(ctx, r, c, a)
	case a.releases(c):
		pass, err := g.claim(ctx, r, c, &permit{assessment: a, guard: guard})
		return pass, goOn, err
	}
	if err := g.hold(ctx, r, open, a); err != nil || r.OnAsk == run.Fail {
		return nil, goOn, err // the next round finds the card expired
	}
	return nil, run.Outcome{State: run.Waiting}, nil
}

// releases reports whether the call may run: unasked, or as it was approved.
func (a assessment) releases(c call.Call) bool {
	return a.refusal == "" && (c.State == call.Queued && a.Verdict.Effect == policy.Allow || c.State == call.Approved && a.Digest == c.Judgement.Digest)
}

// guard takes the workspace's lease and saves its files. That may have taken long, so it assesses the call again.
func (g *Gate) guard(ctx context.Context, r run.Run, c call.Call) (*undo.Guard, assessment, error) {
	guard, err := g.versions.Begin(ctx, r, c.ID)
	if err != nil {
		return nil, assessment{}, err
	}
	a, err := g.assess(ctx, r.ID, c, nil)
	if err != nil {
		return guard, a, err
	}
	if guard.Unsaved != nil {
		err = a.cannotSave(r, c, guard.Unsaved)
	} else {
		err = a.weighUncovered(r, c, guard.Uncovered)
	}
	return guard, a, err
}

// obstacle returns the outcome that ends the run at this call, if there is one. EndRun then closes the calls.
func (g *Gate) obstacle(ctx context.Context, r run.Run, c call.Call) (run.Outcome, error) {
	failed := func(cause run.Cause, format string, args ...any) (run.Outcome, error) {
		return run.Outcome{State: run.Failed, Cause: cause, Detail: fmt.Sprintf(format, args...)}, nil
	}
	granted, err := grant.Get(ctx, g.db.Read, r.GrantID)
	if err != nil {
		return goOn, err
	}
	switch why := sentence(granted.Ended()); {
	case why != "" && c.State != call.Dispatched:
		return failed(run.GrantEnded, "%s", why)
	case c.State == call.Dispatched:
		return failed(run.OutcomeUnknown, "Remit was interrupted during “%s”, so its outcome is unknown. "+
			"It will not be repeated: check what it did, then continue.", c.Line())
	case c.Number > r.MaxCalls:
		if r.Narrowing.Part.Step > 0 {
			return failed(run.CallLimit, "Its agent stopped at its limit on calls. Split the step into smaller ones, or raise the agent's limit.")
		}
		return failed(run.CallLimit, "The turn stopped at its limit of %s. Split the task into smaller ones, or continue.",
			text.Count(int(r.MaxCalls), "call"))
	case c.State != call.Waiting:
		return goOn, nil
	}
	k, err := card.Get(ctx, g.db.Read, c.CardID)
	switch {
	case err != nil || !k.Overdue():
		return goOn, err
	case r.Narrowing.Unattended != nil:
		return g.lapse(ctx, r, c, k)
	case r.OnAsk == run.Fail:
		return failed(run.NeedsApproval, "“%s” needs approval, and this turn cannot wait for one. %s", c.Line(), c.Judgement.Verdict.Reason)
	}
	return failed(run.CardExpired, "Nobody answered the card for “%s” in time, so it was not run and the turn ended.", c.Line())
}

// claim commits the call as dispatched, with its audit entry and the hold on its price, before anything runs.
func (g *Gate) claim(ctx context.Context, r run.Run, c call.Call, pass *permit) (*permit, error) {
	a, guard := &pass.assessment, pass.guard
	why := "Allowed"
	if c.State == call.Approved {
		why = "Approved on its card"
	}
	err := run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) (err error) {
		pass.charge, err = g.reserve(ctx, tx, r, a)
		if err != nil {
			return err
		}
		secrets := a.newlyGiven()
		for _, path := range secrets {
			if err := workspace.NoteGivenSecret(ctx, tx, r.WorkspaceID, path); err != nil {
				return err
			}
		}
		next := c
		next.State = call.Dispatched
		next.Refusal = ""
		next.Judgement = a.Judgement
		a.record(ctx, tx, next, "call.dispatched", why)
		pass.call, err = save(ctx, tx, r, c, next)
		if err != nil {
			return err
		}
		return errors.Join(guard.Claim(ctx, tx, pass.call.GroupID), delegate(ctx, tx, r, c, a.plan.Tasks))
	})
	if err != nil {
		return nil, err
	}
	return pass, nil
}

// finish is the second half of the gate. It records the result also when the run has been stopped.
func (g *Gate) finish(ctx context.Context, r run.Run, pass *permit, result tool.Result) (call.Call, error) {
	next := pass.call
	next.State, next.Result = call.Done, pass.kept(r, result)
	summary := "The call of " + text.Shorten(next.Tool, 80) + " succeeded."
	if result.Failed {
		summary = "The call of " + text.Shorten(next.Tool, 80) + " failed."
	}
	ctx = context.WithoutCancel(ctx)
	saved := pass.guard.End(ctx)
	cost, tokens := pass.Price, 0
	if pass.plan.Cost != nil {
		cost, tokens = pass.plan.Cost()
	}
	var done call.Call
	err := g.db.WriteUntilDone(ctx, func(tx *store.Tx) (err error) {
		if !tx.Alone() {
			if _, err := run.Lock(ctx, tx, r.ID); err != nil {
				return err
			}
		}
		recordEnd(ctx, tx, r, next, summary)
		done, err = call.End(ctx, tx, r, pass.call, next.Result)
		if err != nil {
			return err
		}
		if err := call.NoteSeen(ctx, tx, r, done); err != nil {
			return err
		}
		return errors.Join(pass.charge.Settle(ctx, tx, cost, tokens), saved(tx))
	})
	return done, err
}

// refuse ends a call that is invalid or denied. The model reads why, and what would help.
func (g *Gate) refuse(ctx context.Context, r run.Run, c call.Call, a assessment) error {
	advice := "Do not try to get the same effect in another way. Go on without it, or tell the user what you need."
	if a.refusal == call.Invalid {
		advice = "Correct the call and try again."
	}
	return run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) error {
		next := notRun(c, a.refusal, a.Verdict.Reason+" "+advice)
		next.Judgement = a.Judgement
		if _, err := save(ctx, tx, r, c, next); err != nil {
			return err
		}
		a.record(ctx, tx, next, "call.denied", "Denied")
		return voidIfStale(ctx, tx, c, a)
	})
}

func notRun(c call.Call, refusal call.Refusal, why string) call.Call {
	c.State = call.Denied
	c.Refusal = refusal
	c.Result = call.Result{Text: "Not run. " + why, Failed: true}
	return c
}

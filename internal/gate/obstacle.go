package gate

import (
	"context"
	"fmt"

	"remit/internal/account/grant"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// obstacle returns the outcome that ends the run at this call, or goOn if there is none.
// Once the run has ended, EndRun gives the call its result.
func (g *Gate) obstacle(ctx context.Context, r run.Run, c call.Call) (run.Outcome, error) {
	// A worker runs a call to its end before it reads the next, so this one was claimed by a worker that died.
	if c.State == call.Dispatched {
		return failed(run.OutcomeUnknown, "Remit was interrupted during “%s”, so its outcome is unknown. "+
			"It will not be repeated: check what it did, then continue.", c.Line()), nil
	}

	granted, err := grant.Get(ctx, g.db.Read, r.GrantID)
	if err != nil {
		return run.Outcome{}, fmt.Errorf("reading the grant: %w", err)
	}
	if ended := granted.Ended(); ended != nil {
		return failed(run.GrantEnded, "%s", sentencesOf(ended)), nil
	}

	if c.Number > r.MaxCalls {
		return overLimit(r), nil
	}

	if c.State != call.Waiting {
		return goOn, nil
	}
	k, err := card.Get(ctx, g.db.Read, c.CardID)
	if err != nil {
		return run.Outcome{}, fmt.Errorf("reading the call's card: %w", err)
	}
	if k.Overdue() {
		return g.overdue(ctx, r, c, k)
	}
	return goOn, nil
}

func failed(cause run.Cause, format string, args ...any) run.Outcome {
	return run.Outcome{State: run.Failed, Cause: cause, Detail: fmt.Sprintf(format, args...)}
}

func overLimit(r run.Run) run.Outcome {
	if inWorkflow := r.Narrowing.Part.Step > 0; inWorkflow {
		return failed(run.CallLimit,
			"Its agent stopped at its limit on calls. Split the step into smaller ones, or raise the agent's limit.")
	}
	return failed(run.CallLimit, "The turn stopped at its limit of %s. Split the task into smaller ones, or continue.",
		text.Count(int(r.MaxCalls), "call"))
}

// overdue deals with a card that nobody has answered in time. That ends the run, unless it is an unattended one
// that holds its calls: there the call counts as rejected, and the run goes on.
func (g *Gate) overdue(ctx context.Context, r run.Run, c call.Call, k card.Card) (run.Outcome, error) {
	unattended := r.Narrowing.Unattended != nil
	switch {
	case unattended && r.OnAsk == run.Fail:
		return g.unattendedNeedsApproval(ctx, r, c)
	case r.OnAsk == run.Fail:
		return failed(run.NeedsApproval, "“%s” needs approval, and this turn cannot wait for one. %s",
			c.Line(), c.Judgement.Verdict.Reason), nil
	case !unattended:
		return failed(run.CardExpired,
			"Nobody answered the card for “%s” in time, so it was not run and the turn ended.", c.Line()), nil
	}

	const why = "Nobody approved this call in time, so it counts as rejected. Do not try to get the same effect in another way."
	if err := g.expire(ctx, r, k, c, notRun(c, call.Rejected, why)); err != nil {
		return run.Outcome{}, err
	}
	return run.Outcome{}, call.ErrMoved // so that Work reads the open calls again
}

// unattendedNeedsApproval ends a trigger's run that may not wait, and tells its owner how the call could pass next time.
func (g *Gate) unattendedNeedsApproval(ctx context.Context, r run.Run, c call.Call) (run.Outcome, error) {
	current, err := g.conditionsOf(ctx, r.ID)
	if err != nil {
		return run.Outcome{}, err
	}
	advice := "No remembered decision can let it pass: have the trigger hold such calls instead."
	offers := policy.Offers(c.Judgement.Input, policy.Allow, g.workspaces.Place(current.shield.Workspace))
	if len(offers) > 0 {
		advice = "It would pass if the workspace remembered to allow " + offers[0].Words +
			". Use “Ask again” in its conversation, and remember the answer."
	}
	return failed(run.NeedsApproval, "“%s” needs approval, and this run is set to fail then. %s %s",
		c.Line(), c.Judgement.Verdict.Reason, advice), nil
}

// expire ends a card whose time is up, and replaces its call c with the ended one. The run goes on.
func (g *Gate) expire(ctx context.Context, r run.Run, k card.Card, c, ended call.Call) error {
	return run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) error {
		if err := closeCall(ctx, tx, r, c, ended); err != nil {
			return err
		}
		return card.Void(ctx, tx, k, card.Expired)
	})
}

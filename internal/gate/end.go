package gate

import (
	"context"

	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// EndRun voids the cards of a run that has ended, and gives each of its open calls its one result.
func (g *Gate) EndRun(ctx context.Context, tx *store.Tx, r run.Run) error {
	cardState := card.Withdrawn
	if endedAtCard(r) || r.Cause == run.GrantEnded {
		cardState = card.Expired
	}
	if err := card.VoidAll(ctx, tx, r.ID, cardState); err != nil {
		return err
	}

	open, err := call.Open(ctx, tx, r.ID)
	if err != nil {
		return err
	}
	for _, c := range open {
		if err := g.endCall(ctx, tx, r, c); err != nil {
			return err
		}
	}
	return nil
}

// endedAtCard reports whether the run has ended because a card was not answered.
func endedAtCard(r run.Run) bool { return r.Cause == run.CardExpired || r.Cause == run.NeedsApproval }

// endCall closes an open call of a run that has ended, unless its tool is still running and will record a result itself.
func (g *Gate) endCall(ctx context.Context, tx *store.Tx, r run.Run, c call.Call) error {
	stopped, external := r.State == run.Stopped, r.Kind == run.External
	switch {
	case c.State != call.Dispatched:
		return closeCall(ctx, tx, r, c, overtaken(r, c))
	case c.Judgement.Delegates:
		ended := c
		ended.State = call.Done
		ended.Result = call.Result{Failed: true, Text: "The turn ended while the sub-agents were at work. What they had done stays."}
		return closeCall(ctx, tx, r, c, ended)
	case c.Judgement.Foreign: // its agent runs it, and can no longer report
		return closeCall(ctx, tx, r, c, outcomeUnknown(c))
	case stopped && external: // the turn has no worker that the engine could cancel
		return g.cancelCall.Tell(ctx, tx, c.Replica, c.ID)
	case stopped || external: // whoever is running the tool records its result
		return nil
	default:
		return closeCall(ctx, tx, r, c, outcomeUnknown(c))
	}
}

// overtaken returns a call as the end of its run leaves it, if that came before the call could run.
func overtaken(r run.Run, c call.Call) call.Call {
	switch {
	case r.Cause == run.GrantEnded:
		return notRun(c, call.GrantEnded, "The conversation's grant has ended.")
	case c.State == call.Waiting && endedAtCard(r):
		return notRun(c, call.Expired, "It needed the user's approval, and did not get it in time.")
	case c.Number > r.MaxCalls:
		return notRun(c, call.OverLimit, "The turn had reached its limit on calls.")
	case r.State == run.Stopped:
		return notRun(c, call.TurnEnded, "The user stopped the turn.")
	default:
		return notRun(c, call.TurnEnded, "The turn ended before it.")
	}
}

// closeCall replaces the call c with the ended one, and writes that to the audit log.
func closeCall(ctx context.Context, tx *store.Tx, r run.Run, c, ended call.Call) error {
	auditEnd(ctx, tx, r, ended, ended.Result.Text)
	_, err := call.Save(ctx, tx, r, c, ended)
	return err
}

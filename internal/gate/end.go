package gate

import (
	"context"
	"errors"
	"time"

	"remit/internal/account/ledger"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// EndRun withdraws an ended run's cards, and gives each of its open calls its one result.
func (g *Gate) EndRun(ctx context.Context, tx *store.Tx, r run.Run) error {
	expired := r.Cause == run.CardExpired || r.Cause == run.NeedsApproval
	cards := card.Withdrawn
	if expired || r.Cause == run.GrantEnded {
		cards = card.Expired
	}
	if err := card.VoidAll(ctx, tx, r.ID, cards); err != nil {
		return err
	}
	open, err := call.Open(ctx, tx, r.ID)
	if err != nil {
		return err
	}
	for _, c := range open {
		next := c
		switch running := c.State == call.Dispatched; {
		case running && c.Judgement.Delegates:
			next.State = call.Done
			next.Result = call.Result{Failed: true, Text: "The turn ended while the sub-agents were at work. What they had done stays."}
		case running && !c.Judgement.Foreign && (r.State == run.Stopped || r.Kind == run.External):
			if r.State == run.Stopped && r.Kind == run.External {
				if err := g.cancels.Tell(ctx, tx, c.Replica, c.ID); err != nil {
					return err
				}
			}
			continue // it records its own result
		case running:
			next = unknown(c)
		case r.Cause == run.GrantEnded:
			next = notRun(c, call.GrantEnded, "The conversation's grant has ended.")
		case c.State == call.Waiting && expired:
			next = notRun(c, call.Expired, "It needed the user's approval, and did not get it in time.")
		case c.Number > r.MaxCalls:
			next = notRun(c, call.OverLimit, "The turn had reached its limit on calls.")
		case r.State == run.Stopped:
			next = notRun(c, call.TurnEnded, "The user stopped the turn.")
		default:
			next = notRun(c, call.TurnEnded, "The turn ended before it.")
		}
		if err := closeCall(ctx, tx, r, c, next); err != nil {
			return err
		}
	}
	return nil
}

// startWait is far longer than a claimed call takes to start.
const startWait = 30 * time.Second

// Reclaim closes the calls that nobody will hear of again, unless a worker will take up their run and do so.
// Their replica has ended, or never learnt that its claim was committed.
func (g *Gate) Reclaim(ctx context.Context) error {
	calls, err := call.Adrift(ctx, g.db, time.Now().Add(-startWait))
	for _, c := range calls {
		if _, running := g.running.Load(c.ID); running || c.Judgement.Foreign {
			continue
		}
		failed := g.db.Write(ctx, func(tx *store.Tx) error {
			r, err := run.Lock(ctx, tx, c.RunID)
			if err != nil {
				return err
			}
			return errors.Join(closeCall(ctx, tx, r, c, unknown(c)), ledger.SettleRun(ctx, tx, r.ID))
		})
		if !errors.Is(failed, call.ErrMoved) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

func unknown(c call.Call) call.Call {
	c.State = call.Unknown
	c.Result = call.Result{Failed: true, Text: "Outcome unknown. Remit was interrupted during this call, so it may have done all, " +
		"part or none of its work. Check what happened before you repeat it."}
	if c.Judgement.Foreign {
		c.Result.Text = "Outcome unknown. The call was allowed, and its agent never reported how it went."
	}
	return c
}

func closeCall(ctx context.Context, tx *store.Tx, r run.Run, c, next call.Call) error {
	recordEnd(ctx, tx, r, next, next.Result.Text)
	_, err := call.Save(ctx, tx, r, c, next)
	return err
}

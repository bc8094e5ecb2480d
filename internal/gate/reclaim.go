package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"remit/internal/account/ledger"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/run"
)

// startWait is far longer than a claimed call takes to start.
const startWait = 30 * time.Second

// Reclaim closes the dispatched calls that nobody will hear of again: their replica has ended, or never learnt
// that its claim was committed. It leaves those whose run a worker will take up, since that worker closes them.
func (g *Gate) Reclaim(ctx context.Context) error {
	orphans, err := call.Orphaned(ctx, g.db, time.Now().Add(-startWait))
	if err != nil {
		return fmt.Errorf("looking for interrupted calls: %w", err)
	}
	var failures []error
	for _, c := range orphans {
		if g.running.has(c.ID) || c.Judgement.Foreign {
			continue
		}
		err := g.db.Write(ctx, func(tx *store.Tx) error { return closeOrphan(ctx, tx, c) })
		if err != nil && !errors.Is(err, call.ErrMoved) {
			failures = append(failures, fmt.Errorf("closing the interrupted call %s: %w", c.ID, err))
		}
	}
	return errors.Join(failures...)
}

func closeOrphan(ctx context.Context, tx *store.Tx, c call.Call) error {
	r, err := run.Lock(ctx, tx, c.RunID)
	if err != nil {
		return err
	}
	if err := closeCall(ctx, tx, r, c, outcomeUnknown(c)); err != nil {
		return err
	}
	return ledger.SettleRun(ctx, tx, r.ID)
}

// CloseInterrupted closes the call in which a locked run was interrupted, with an unknown outcome, and returns that call as
// it was. The run can then go on, and its model reads the outcome. Without such a call, it returns call.ErrMoved.
func CloseInterrupted(ctx context.Context, tx *store.Tx, r run.Run) (call.Call, error) {
	open, err := call.Open(ctx, tx, r.ID)
	if err != nil {
		return call.Call{}, err
	}
	if len(open) == 0 || open[0].State != call.Dispatched {
		return call.Call{}, call.ErrMoved
	}
	c := open[0]
	if err := closeCall(ctx, tx, r, c, outcomeUnknown(c)); err != nil {
		return call.Call{}, err
	}
	return c, nil
}

// outcomeUnknown returns a dispatched call as one that has ended without a word of how it went. It stores nothing.
func outcomeUnknown(c call.Call) call.Call {
	why := "Remit was interrupted during this call, so it may have done all, part or none of its work. " +
		"Check what happened before you repeat it."
	if c.Judgement.Foreign {
		why = "The call was allowed, and its agent never reported how it went."
	}
	c.State = call.Unknown
	c.Result = call.Result{Failed: true, Text: "Outcome unknown. " + why}
	return c
}

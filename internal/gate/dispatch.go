package gate

import (
	"context"
	"errors"
	"fmt"

	"remit/internal/account/ledger"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/undo"
	"remit/internal/work/call"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// A permit is a call that has been claimed, and may run, once.
type permit struct {
	assessment
	call   call.Call
	guard  *undo.Guard   // the lease and the snapshot. It is nil if the call changes no file, and its methods then do nothing.
	charge ledger.Charge // the hold on its price
}

// claim commits the call as dispatched, together with its audit entry, its snapshot and the hold on its price.
//
// This is what makes a call run at most once. The update applies only if the call is still as it was read,
// so of several workers one gets a permit, and the others get call.ErrMoved.
func (g *Gate) claim(ctx context.Context, r run.Run, c call.Call, a assessment, guard *undo.Guard) (*permit, error) {
	next := c
	next.State = call.Dispatched
	next.Refusal = ""
	next.Judgement = a.Judgement
	why := "Allowed"
	if c.State == call.Approved {
		why = "Approved on its card"
	}

	p := &permit{assessment: a, guard: guard}
	err := run.Checkpoint(ctx, g.db, r, func(tx *store.Tx) (err error) {
		if err := recheckGrant(ctx, tx, a); err != nil {
			return err
		}
		p.charge, err = reservePrice(ctx, tx, r, a)
		if err != nil {
			return err
		}
		if err := noteGivenSecrets(ctx, tx, a); err != nil {
			return err
		}

		a.auditVerdict(ctx, tx, next, "call.dispatched", why)
		p.call, err = saveCall(ctx, tx, r, c, next)
		if err != nil {
			return err
		}
		if err := guard.Claim(ctx, tx, p.call.GroupID); err != nil {
			return fmt.Errorf("recording the snapshot before the call: %w", err)
		}
		return startSubAgents(ctx, tx, r, c, a.plan.Tasks)
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// reservePrice holds the call's price. If that no longer fits, it returns call.ErrMoved, so that the call is judged again.
func reservePrice(ctx context.Context, tx *store.Tx, r run.Run, a assessment) (ledger.Charge, error) {
	if a.Price <= 0 && a.plan.Cost == nil {
		return ledger.Charge{}, nil
	}
	charge, err := ledger.Reserve(ctx, tx, r.Use(a.Input.Tool), func(ledger.Room) ledger.Quote { return a.quote() })
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return ledger.Charge{}, call.ErrMoved
	}
	if err != nil {
		return ledger.Charge{}, fmt.Errorf("holding the call's price: %w", err)
	}
	return charge, nil
}

// dispatch runs a claimed call, and returns it with its result. This is the only place where a tool runs.
func (g *Gate) dispatch(ctx context.Context, r run.Run, p *permit) (call.Call, error) {
	defer p.guard.Release()

	// A handover waits for the tool, since no other replica may repeat the call. Stop still cancels it.
	ctx = run.Uninterruptible(ctx)
	// This replica may have been paused since the claim, and another may have taken the run over.
	if g.db.ConfirmAlive(ctx) != nil {
		return g.finish(ctx, r, p, tool.Result{Text: "Not run. Remit was interrupted just before this call.", Failed: true})
	}

	result := p.plan.Run(tool.WithCaller(ctx, tool.Caller{CallID: p.call.ID, MessageID: p.call.GroupID}))
	return g.finish(ctx, r, p, result)
}

// finish saves the files after a call, and commits its result, its audit entry, its cost and that snapshot.
//
// The call has happened, so this is no checkpoint: it records the result also if the run has been stopped, and
// it waits an outage out. It returns call.ErrMoved if the call has been given another result meanwhile.
func (g *Gate) finish(ctx context.Context, r run.Run, p *permit, result tool.Result) (call.Call, error) {
	ctx = context.WithoutCancel(ctx)
	ended := p.call
	ended.State = call.Done
	ended.Result = p.resultToStore(r, result)

	recordSnapshot := p.guard.End(ctx)
	cost, tokens := p.Price, 0
	if p.plan.Cost != nil {
		cost, tokens = p.plan.Cost()
	}

	var done call.Call
	err := g.db.WriteUntilDone(ctx, func(tx *store.Tx) (err error) {
		if !tx.Alone() { // a transaction that has the database to itself needs no lock
			if _, err := run.Lock(ctx, tx, r.ID); err != nil {
				return err
			}
		}
		auditEnd(ctx, tx, r, ended, summaryOf(ended))
		done, err = call.End(ctx, tx, r, p.call, ended.Result)
		if err != nil {
			return err
		}
		if err := call.NoteSeen(ctx, tx, r, done); err != nil {
			return err
		}
		if err := p.charge.Settle(ctx, tx, cost, tokens); err != nil {
			return fmt.Errorf("charging for the call: %w", err)
		}
		if err := recordSnapshot(tx); err != nil {
			return fmt.Errorf("recording the snapshot after the call: %w", err)
		}
		return nil
	})
	if err != nil {
		return call.Call{}, err
	}
	return done, nil
}

// resultToStore cuts a result to size and hides the secrets in it. Only an external agent gets a connector's raw result.
func (a assessment) resultToStore(r run.Run, result tool.Result) call.Result {
	result.Text = text.Cut(a.redact(result.Text), tool.MaxResult)
	if r.Kind != run.External || a.holdsSecret(result.Raw) {
		result.Raw = nil
	}
	return call.Result(result)
}

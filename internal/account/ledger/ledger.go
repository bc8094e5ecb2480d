// Package ledger counts what is spent, and holds money before it is. A hold is
// made under one lock against both the grant and the balance, so calls side by
// side cannot pass a limit together.
//
// That lock is taken after a run's, and before the head row's.
//
// A paid call goes through Reserve, and then Settle or Release. room.go says whether it fits, and price.go what it may cost.
package ledger

import (
	"context"
	"fmt"

	"remit/internal/lib/money"
	"remit/internal/storage/store"
)

// A Ledger holds the operations on prices, the balance and what was spent.
type Ledger struct {
	db *store.DB

	past pastDays
}

// New returns the operations on money.
func New(db *store.DB) *Ledger { return &Ledger{db: db} }

// A Use says who spends on what.
type Use struct {
	RunID, PersonID, WorkspaceID, GrantID string
	Agent                                 string // empty for a plain chat
	Item                                  string // a model or a tool
	Step                                  int64  // of a workflow's run
	// Limit is set for a turn that is its own grant. GrantID is then the turn's id.
	Limit *money.Amount
}

// A Quote is what a call may cost.
type Quote struct {
	Most     money.Amount // what is held
	Estimate money.Amount // what is charged if no cost comes back
	Unpriced bool
}

// Reserve holds money for a call, or returns the fault that says why it does not fit.
// The quote may depend on what is left. Settle or Release the charge afterwards.
func Reserve(ctx context.Context, tx *store.Tx, use Use, quote func(Room) Quote) (Charge, error) {
	if _, err := lockBalance(ctx, tx); err != nil {
		return Charge{}, err
	}
	room, err := use.Room(ctx, tx)
	if err != nil {
		return Charge{}, err
	}
	q := quote(room)
	if err := room.Fits(use.Item, q); err != nil {
		return Charge{}, err
	}
	c := Charge{
		ID: store.NewID("charge"), RunID: use.RunID, PersonID: use.PersonID, WorkspaceID: use.WorkspaceID, GrantID: use.GrantID,
		Agent: use.Agent, Item: use.Item, Held: true, Amount: q.Most, Estimate: q.Estimate, Priced: !q.Unpriced,
		Prepaid: room.purse.Prepaid, Step: use.Step, CreatedAt: store.Now(),
	}
	if err := on(tx).insertCharge(ctx, insertChargeParams(c)); err != nil {
		return Charge{}, fmt.Errorf("holding money for %s: %w", use.Item, err)
	}
	return c, nil
}

// Settle turns a hold into its cost. Only the first settling counts, and that of no charge does nothing.
func (c Charge) Settle(ctx context.Context, tx *store.Tx, cost money.Amount, tokens int) error {
	if c.ID == "" {
		return nil
	}
	if _, err := lockBalance(ctx, tx); err != nil {
		return err
	}
	settled, err := on(tx).settleCharge(ctx, settleChargeParams{c.ID, cost, int64(tokens)})
	if err != nil {
		return fmt.Errorf("settling the charge for %s: %w", c.Item, err)
	}
	if settled == 0 || !c.Prepaid {
		return nil
	}
	if err := on(tx).drawFunds(ctx, cost); err != nil {
		return fmt.Errorf("drawing on the balance: %w", err)
	}
	return nil
}

// Release drops the hold of a call that cost nothing, since it was never taken up.
func (c Charge) Release(ctx context.Context, tx *store.Tx) error { return on(tx).deleteHold(ctx, c.ID) }

// SettleRun settles a run's holds at their estimates: their requests may have been sent.
func SettleRun(ctx context.Context, tx *store.Tx, runID string) error {
	held, err := on(tx).holds(ctx, runID)
	if err != nil {
		return fmt.Errorf("reading the run's holds: %w", err)
	}
	for _, c := range held {
		if err := c.Settle(ctx, tx, c.Estimate, 0); err != nil {
			return err
		}
	}
	return nil
}

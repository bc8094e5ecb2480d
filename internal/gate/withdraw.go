package gate

import (
	"context"
	"fmt"

	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// WithdrawTool ends the cards and the unused approvals of a tool that is no longer on offer.
// Each of those calls gets the reason, a sentence, as its result, and its run goes on.
func WithdrawTool(ctx context.Context, tx *store.Tx, tool, reason string) error {
	cards, err := card.OfTool(ctx, tx, tool)
	if err != nil {
		return fmt.Errorf("reading the cards of %s: %w", tool, err)
	}
	for _, k := range cards {
		if err := withdraw(ctx, tx, k.RunID, k.SubjectID, reason); err != nil {
			return err
		}
	}
	return nil
}

// withdraw reads the call and its card again under the run's lock, since either may have changed meanwhile.
func withdraw(ctx context.Context, tx *store.Tx, runID, callID, reason string) error {
	r, err := run.Lock(ctx, tx, runID)
	if err != nil {
		return err
	}
	c, err := call.Get(ctx, tx, callID)
	if err != nil {
		return err
	}
	if !hasCard(c) {
		return nil
	}

	if err := voidCardOf(ctx, tx, c, card.Withdrawn); err != nil {
		return err
	}
	if err := closeCall(ctx, tx, r, c, notRun(c, call.TurnEnded, reason)); err != nil {
		return err
	}
	return run.Wake(ctx, tx, runID)
}

package run

import (
	"context"

	"remit/internal/org"
	"remit/internal/store"
)

// Interrupted is the cause of an external agent's turn that was broken off in its own program.
const Interrupted Cause = "interrupted"

// FinishAs ends an external agent's turn with that outcome, unless it has ended.
func (e *Engine) FinishAs(ctx context.Context, tx *store.Tx, turnID string, out Outcome) error {
	r, err := Lock(ctx, tx, turnID)
	if err != nil || r.Kind != External || r.State.Ended() {
		return err
	}
	_, err = e.end(ctx, tx, r, out)
	return err
}

// StopLocked ends a turn that the caller has locked, unless it has ended. The reason is a sentence for its owner.
func (e *Engine) StopLocked(ctx context.Context, tx *store.Tx, by org.Actor, turn Run, reason string) error {
	return e.stop(ctx, tx, by, turn, reason)
}

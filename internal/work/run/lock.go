package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/internal/storage/store"
)

// ErrLost is returned to a worker whose run was stopped, or given to another.
var ErrLost = errors.New("the run was stopped or taken over")

// Lock returns a run, and keeps other transactions from changing it.
func Lock(ctx context.Context, tx *store.Tx, id string) (Run, error) {
	if tx.Alone() { // no other transaction can write meanwhile
		return Get(ctx, tx, id)
	}
	if err := lockTurnFirst(ctx, tx, id); err != nil {
		return Run{}, err
	}
	r, err := on(tx).lockRun(ctx, id)
	return r, store.Found(err, "turn", id)
}

// Checkpoint locks a worker's run and commits what f does. If the run has been stopped, or has got another
// epoch, it returns ErrLost and does not call f. So a worker that has lost its run can change nothing.
func Checkpoint(ctx context.Context, db *store.DB, r Run, f func(*store.Tx) error) error {
	return db.Write(ctx, func(tx *store.Tx) error {
		matches, err := r.lockIfCurrent(ctx, tx)
		if err != nil {
			return fmt.Errorf("locking the run: %w", err)
		}
		if matches == 0 {
			return ErrLost
		}
		return f(tx)
	})
}

// lockIfCurrent locks the run's row, if that is running and has this epoch. It returns how many rows matched.
func (r Run) lockIfCurrent(ctx context.Context, tx *store.Tx) (int64, error) {
	if tx.Alone() {
		return on(tx).countHeld(ctx, countHeldParams{ID: r.ID, Epoch: r.Epoch})
	}
	if err := lockTurnFirst(ctx, tx, r.ID); err != nil {
		return 0, err
	}
	return on(tx).lockHeld(ctx, lockHeldParams{ID: r.ID, Epoch: r.Epoch})
}

// lockTurnFirst locks the turn of a sub-agent's run. All transactions take the two in this order, so none deadlock.
func lockTurnFirst(ctx context.Context, tx *store.Tx, id string) error {
	if !strings.HasPrefix(id, childPrefix) {
		return nil
	}
	if err := on(tx).lockTurnOf(ctx, id); err != nil {
		return fmt.Errorf("locking the run's turn: %w", err)
	}
	return nil
}

package run

import (
	"context"
	"fmt"
	"time"

	"remit/internal/storage/store"
)

// Wake tells a run that something it may be waiting for has happened. A run that waits is enqueued, once.
// One that is working can neither wait nor succeed before it has looked again, so no wake is lost.
//
// It is the only way in which a lower package, such as the gate after an answer, has a run go on.
func Wake(ctx context.Context, tx *store.Tx, id string) error {
	r, err := Lock(ctx, tx, id)
	if err != nil {
		return err
	}
	if r.State.Ended() {
		return nil
	}

	r.Wakes++
	if r.State != Waiting {
		return r.save(ctx, tx)
	}
	r.State = Ready
	r.announce(ctx, tx)
	if err := r.save(ctx, tx); err != nil {
		return err
	}
	return r.enqueue(ctx, tx)
}

// WakeAt wakes a run at that time, or a few seconds later, also after a restart.
func WakeAt(ctx context.Context, tx *store.Tx, id string, at time.Time) error {
	if err := tx.Enqueue(ctx, alarmJob{Run: id}, at); err != nil {
		return fmt.Errorf("setting the run's alarm: %w", err)
	}
	return nil
}

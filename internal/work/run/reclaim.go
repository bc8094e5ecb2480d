package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/internal/account/ledger"
	"remit/internal/storage/store"
)

// reclaimBatch is how many runs are taken over in one transaction.
const reclaimBatch = 50

// Reclaim takes over each run that is running and has no worker. Its last worker's replica has ended, or it is
// this one, and never learnt that its claim was committed.
//
// The run gets a new job, and a new epoch, which voids all that the last worker might still try to commit.
func (e *Engine) Reclaim(ctx context.Context) error {
	ids, err := on(e.db.Read).runningHereOrOrphaned(ctx, e.db.Self())
	if err != nil {
		return fmt.Errorf("looking for interrupted runs: %w", err)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return e.workers.of(id) != nil })

	var failures []error
	for batch := range slices.Chunk(ids, reclaimBatch) {
		if err := e.db.WriteFirst(ctx, func(tx *store.Tx) error { return e.takeOver(ctx, tx, batch) }); err != nil {
			failures = append(failures, fmt.Errorf("taking over interrupted runs: %w", err))
		}
	}
	if err := e.queue.Rescue(ctx); err != nil {
		failures = append(failures, fmt.Errorf("offering stuck jobs again: %w", err))
	}
	return errors.Join(failures...)
}

// takeOver reclaims those of the runs that still have no worker once they are locked.
// It locks all of them first, since runs come before the ledger in the order of locks.
func (e *Engine) takeOver(ctx context.Context, tx *store.Tx, ids []string) error {
	var orphans []Run
	for _, id := range ids {
		r, err := Lock(ctx, tx, id)
		if err != nil {
			return err
		}
		orphaned, err := e.isOrphaned(ctx, tx, r)
		if err != nil {
			return err
		}
		if orphaned {
			orphans = append(orphans, r)
		}
	}

	for _, r := range orphans {
		r.Epoch++
		if err := r.enqueueFirst(ctx, tx, 1); err != nil {
			return err
		}
	}
	return nil
}

// isOrphaned reports whether a locked run is running without a worker.
func (e *Engine) isOrphaned(ctx context.Context, tx *store.Tx, r Run) (bool, error) {
	if r.State != Running || e.workers.of(r.ID) != nil {
		return false, nil
	}
	if r.Replica == tx.Replica() {
		return true, nil
	}
	living, err := on(tx).countReplicas(ctx, r.Replica)
	if err != nil {
		return false, fmt.Errorf("looking up the run's replica: %w", err)
	}
	return living == 0, nil
}

// enqueueFirst makes a locked run that was interrupted ready again, ahead of all new work.
func (r Run) enqueueFirst(ctx context.Context, tx *store.Tx, interruptions int) error {
	if err := ledger.SettleRun(ctx, tx, r.ID); err != nil {
		return fmt.Errorf("settling the run's charges: %w", err)
	}
	r.State = Ready
	if err := r.save(ctx, tx); err != nil {
		return err
	}
	return tx.EnqueueFirst(ctx, workJob{Run: r.ID, Epoch: r.Epoch, Interruptions: interruptions})
}

// enqueueReady gives each ready run a job, in case the queue has not come along with the data.
// A second job for a run does nothing.
func (e *Engine) enqueueReady(ctx context.Context) error {
	ready, err := on(e.db.Read).readyRuns(ctx)
	if err != nil || len(ready) == 0 {
		return err
	}
	return e.db.Write(ctx, func(tx *store.Tx) error {
		for _, r := range ready {
			if err := r.enqueue(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}

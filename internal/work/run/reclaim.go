package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"remit/internal/account/ledger"
	"remit/internal/storage/store"
)

// reclaimBatch is how many runs are taken over in one transaction.
const reclaimBatch = 50

// Reclaim gives each run that is running and has no worker a new epoch, which voids all that its
// last worker might still commit, and a new job. That worker's replica has ended, or it is this
// one, and never learnt that it had the run.
func (e *Engine) Reclaim(ctx context.Context) error {
	ids, err := on(e.db.Read).runsHereOrAdrift(ctx, e.db.Self())
	ids = slices.DeleteFunc(ids, func(id string) bool { return e.stretchOf(id) != nil })
	for some := range slices.Chunk(ids, reclaimBatch) {
		failed := e.db.WriteFirst(ctx, func(tx *store.Tx) error { return e.reclaim(ctx, tx, some) })
		err = cmp.Or(err, failed)
	}
	return errors.Join(err, e.queue.Rescue(ctx))
}

func (e *Engine) reclaim(ctx context.Context, tx *store.Tx, ids []string) error {
	var adrift []Run
	for _, id := range ids { // all are locked before the ledger is
		r, err := Lock(ctx, tx, id)
		var living int64
		if err == nil && r.State == Running && r.Replica != tx.Replica() {
			living, err = on(tx).countReplicas(ctx, r.Replica)
		}
		if err != nil {
			return err
		}
		if r.State == Running && living == 0 && e.stretchOf(id) == nil {
			adrift = append(adrift, r)
		}
	}
	for _, r := range adrift {
		r.Epoch++
		if err := r.offerAgain(ctx, tx, 1); err != nil {
			return err
		}
	}
	return nil
}

// release gives up a run whose work has broken off for a handover, or because the database was away. Nothing
// of that work can commit any more, so the run keeps its epoch, which thus counts the workers that died with it.
func (e *Engine) release(ctx context.Context, s *stretch, job stretchJob) error {
	return e.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		r, err := e.lockOwn(ctx, tx, s, job.Run, job.Epoch)
		if err != nil {
			return err
		}
		return r.offerAgain(ctx, tx, job.Breaks+1)
	})
}

// offerAgain puts a locked run that was interrupted ahead of all new work.
func (r Run) offerAgain(ctx context.Context, tx *store.Tx, breaks int) error {
	r.State = Ready
	if err := ledger.SettleRun(ctx, tx, r.ID); err != nil {
		return err
	}
	return errors.Join(r.save(ctx, tx), tx.EnqueueFirst(ctx, stretchJob{r.ID, r.Epoch, breaks}))
}

// requeue gives each ready run a job, in case the queue has not come along with the data. A second job does nothing.
func (e *Engine) requeue(ctx context.Context) error {
	ready, err := on(e.db.Read).readyRuns(ctx)
	if err != nil || len(ready) == 0 {
		return err
	}
	return e.db.Write(ctx, func(tx *store.Tx) (err error) {
		for _, r := range ready {
			err = errors.Join(err, r.enqueue(ctx, tx))
		}
		return err
	})
}

type uninterruptibleKey struct{}

// Uninterruptible returns the context for a stretch's work that must not be broken off for a handover, since no other replica may repeat it.
func Uninterruptible(ctx context.Context) context.Context {
	if firm, ok := ctx.Value(uninterruptibleKey{}).(context.Context); ok {
		return firm
	}
	return ctx
}

// HandOver takes no more runs, and lets each go as soon as no tool is running for it. It waits for that until ctx ends.
func (e *Engine) HandOver(ctx context.Context) {
	e.leave()
	if e.queue.Drain(ctx) == nil {
		_ = e.awaitStretches(ctx) // Close ends what is left
	}
}

package run

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"

	"remit/internal/storage/store"
)

// maxInterruptions ends a run whose workers keep meeting an error that only looks like an outage.
const maxInterruptions = 100

// A worker has one run on this replica, from claiming it until it waits, ends or is interrupted.
type worker struct {
	job    workJob
	cancel context.CancelFunc // ends all of its work, also a tool that is running
	done   chan struct{}
}

// workInSlot does a job of the queue, which does at most MaxRuns at once. The worker has a goroutine of its
// own, so that the job can end, and free its slot, while the worker goes on waiting. See BeginWait.
func (e *Engine) workInSlot(job workJob, steps Steps) error {
	slot := newSlot()
	ended := make(chan error, 1)
	e.goroutines.Go(func() {
		defer func() {
			if p := recover(); p != nil { // the queue catches only those of its own goroutine
				slog.Error("a run's worker panicked", "run", job.Run, "panic", p, "stack", string(debug.Stack()))
				ended <- fmt.Errorf("internal error: %v", p)
			}
		}()
		ended <- e.work(job, slot, steps)
	})
	select {
	case err := <-ended:
		return err
	case <-slot.givenUp:
		return nil
	}
}

// work is the life of one worker. It returns an error only if the claim has failed, which the queue tries again.
// If it can neither store an outcome nor give the run back, Reclaim has the run go on.
//
// A worker has two contexts. The outer one ends with Stop and Close, and tools run in it. The step gets the
// inner one, which also ends for a handover and with RequeueIfSlotGivenUp.
func (e *Engine) work(job workJob, slot *slot, steps Steps) error {
	outer, cancel := context.WithCancel(context.WithValue(e.life, slotKey{}, slot))
	w := &worker{job: job, cancel: cancel, done: make(chan struct{})}
	defer func() {
		cancel()
		e.workers.remove(w)
		close(w.done)
	}()

	inner, interrupt := context.WithCancel(context.WithValue(outer, uninterruptibleKey{}, outer))
	ignoreHandover := context.AfterFunc(e.handingOver, interrupt)
	defer ignoreHandover()
	slot.interrupt = interrupt

	r, err := e.takeRun(outer, w)
	if errors.Is(err, ErrLost) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("claiming the run: %w", err)
	}

	if err := e.stepUntilSettled(inner, w, r, steps); err != nil {
		e.afterInterruption(inner, w, slot, err)
	}
	return nil
}

// takeRun makes a ready run this worker's. It returns ErrLost if the job is out of date.
func (e *Engine) takeRun(ctx context.Context, w *worker) (Run, error) {
	write := e.db.Write
	if w.job.Interruptions > 0 {
		write = e.db.WriteFirst
	}
	var r Run
	err := write(ctx, func(tx *store.Tx) (err error) {
		r, err = Lock(ctx, tx, w.job.Run)
		if err != nil {
			return err
		}
		if r.Epoch != w.job.Epoch || r.State != Ready {
			return ErrLost
		}
		e.workers.add(w) // under the run's lock, so that a Stop either comes first or finds this worker
		r.State = Running
		r.Replica = tx.Replica()
		r.announce(ctx, tx)
		return r.save(ctx, tx)
	})
	if err != nil {
		return Run{}, err
	}
	return r, nil
}

// stepUntilSettled calls the run's step until the run waits or has ended. An error of the step fails the run,
// unless it is a mere interruption, which it returns.
func (e *Engine) stepUntilSettled(ctx context.Context, w *worker, r Run, steps Steps) error {
	for r.State == Running {
		out, err := steps.call(ctx, r)
		if err != nil {
			if w.isInterruption(ctx, err) {
				return err
			}
			slog.ErrorContext(ctx, "a run failed", "run", r.ID, "error", err)
			out = failure(err)
		}
		r, err = e.settle(Uninterruptible(ctx), w, r, out)
		if err != nil {
			return err
		}
	}
	return nil
}

// call calls the step for the run's kind, and turns its panic into an error.
func (steps Steps) call(ctx context.Context, r Run) (_ Outcome, err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.ErrorContext(ctx, "a run panicked", "run", r.ID, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	step, ok := steps[r.Kind]
	if !ok {
		return Outcome{}, fmt.Errorf("nothing works on runs of the kind %q", r.Kind)
	}
	return step(ctx, r)
}

// isInterruption reports whether a step's error says nothing about the run itself, and so must not fail it.
func (w *worker) isInterruption(ctx context.Context, err error) bool {
	mayPass := store.IsOutage(err) && w.job.Interruptions < maxInterruptions
	return mayPass || ctx.Err() != nil || errors.Is(err, ErrLost)
}

func failure(err error) Outcome {
	why := err.Error()
	if store.Full(err) {
		why = store.Explain(err).Message + ". Make room on it, then continue."
	}
	return Outcome{State: Failed, Cause: Fault, Detail: "Remit could not go on: " + why}
}

// settle stores a step's outcome, and returns the run as it then is. Seen is the run as the step was given it.
//
// If the run has been woken since, the step may have missed what it was woken for. The run then neither waits
// nor succeeds, and stays running for another step. So no wake is lost.
func (e *Engine) settle(ctx context.Context, w *worker, seen Run, out Outcome) (Run, error) {
	var r Run
	err := e.db.WriteUntilDone(ctx, func(tx *store.Tx) (err error) {
		r, err = e.lockOwn(ctx, tx, w)
		if err != nil {
			return err
		}
		woken := r.Wakes != seen.Wakes
		if woken && (out.State == Waiting || out.State == Succeeded) {
			return nil
		}
		if out.State == Waiting {
			r.State = Waiting
			r.announce(ctx, tx)
			return r.save(ctx, tx)
		}
		r, err = e.end(ctx, tx, r, out)
		return err
	})
	if err != nil {
		return Run{}, err
	}
	return r, nil
}

// lockOwn locks the worker's run, or returns ErrLost if the worker no longer has it.
// After a commit that was never confirmed, another worker may have it, even on this replica.
func (e *Engine) lockOwn(ctx context.Context, tx *store.Tx, w *worker) (Run, error) {
	r, err := Lock(ctx, tx, w.job.Run)
	if err != nil {
		return Run{}, err
	}
	runsHere := r.State == Running && r.Replica == tx.Replica()
	if !runsHere || r.Epoch != w.job.Epoch || e.workers.of(r.ID) != w {
		return Run{}, ErrLost
	}
	return r, nil
}

// afterInterruption gives the run back to the queue, if a handover, RequeueIfSlotGivenUp or an outage has interrupted its worker.
// After any other error the run is left for Reclaim, which counts that as a crash.
func (e *Engine) afterInterruption(ctx context.Context, w *worker, slot *slot, cause error) {
	outer := Uninterruptible(ctx)
	if outer.Err() != nil || errors.Is(cause, ErrLost) { // stopped, taken over, or the engine is closing
		return
	}
	if ctx.Err() == nil {
		slog.WarnContext(ctx, "a run was interrupted, and will go on", "run", w.job.Run, "error", cause)
		if !store.IsOutage(cause) {
			return
		}
	}

	interruptions := w.job.Interruptions + 1
	if slot.isGivenUp() { // a long wait is no sign of a lasting error
		interruptions = 1
	}
	_ = e.release(outer, w, interruptions) // if this fails, Reclaim finds the run
}

// release makes the worker's run ready again. Nothing of that worker can commit any more, so the run keeps its
// epoch. The epoch thus counts only the workers that died with the run.
func (e *Engine) release(ctx context.Context, w *worker, interruptions int) error {
	return e.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		r, err := e.lockOwn(ctx, tx, w)
		if err != nil {
			return err
		}
		return r.enqueueFirst(ctx, tx, interruptions)
	})
}

type uninterruptibleKey struct{}

// Uninterruptible returns the context for a step's work that a handover must wait for, since no other replica may
// repeat it. Stop and Close still end it. Outside a step, it returns ctx.
func Uninterruptible(ctx context.Context) context.Context {
	if outer, ok := ctx.Value(uninterruptibleKey{}).(context.Context); ok {
		return outer
	}
	return ctx
}

// A workerSet holds the latest worker of each run on this replica. The zero value is ready for use.
type workerSet struct {
	mu    sync.Mutex
	byRun map[string]*worker
}

func (s *workerSet) add(w *worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byRun == nil {
		s.byRun = map[string]*worker{}
	}
	s.byRun[w.job.Run] = w
}

// remove does nothing if the run already has its next worker.
func (s *workerSet) remove(w *worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byRun[w.job.Run] == w {
		delete(s.byRun, w.job.Run)
	}
}

// of returns a run's worker, or nil.
func (s *workerSet) of(runID string) *worker {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byRun[runID]
}

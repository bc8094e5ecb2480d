package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"

	"github.com/riverqueue/river"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/lib/text"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
)

// An Outcome is how a stretch of work leaves its run: Waiting, or at an end.
type Outcome struct {
	State  State
	Cause  Cause
	Detail string // for the user: what happened, and what would help
}

// A Step works on a run until it must wait or has ended. It finds its place from
// what is stored, since it is called again after every wake and every restart.
type Step func(context.Context, Run) (Outcome, error)

// An Ender tidies up after a run, in the transaction that ends it.
type Ender func(context.Context, *store.Tx, Run) error

// An Engine works on runs, and stops them.
type Engine struct {
	db      *store.DB
	maxRuns int
	owns    func(context.Context, store.Querier, org.Actor, Run) bool
	onEnd   Ender

	queue     *store.Queue // while it works
	working   sync.Map     // of a run's id to its *stretch
	halt      peer.Route[halting, peer.None]
	leaving   context.Context // ends with HandOver
	leave     context.CancelFunc
	life      context.Context // ends with Close
	finish    context.CancelFunc
	stretches sync.WaitGroup
}

// A Config holds what an Engine needs.
type Config struct {
	DB    *store.DB
	Peers *peer.Peers
	// MaxRuns bounds the runs that work at once on this replica, or is 0 for 256. The others stay ready.
	// A run that waits, for a card or for a workspace's lease, is not among them.
	MaxRuns int
	// Owns reports whether a run is the actor's to stop.
	Owns  func(context.Context, store.Querier, org.Actor, Run) bool
	OnEnd Ender
}

// NewEngine returns an engine that can stop and end runs. It works on none until Start.
func NewEngine(c Config) *Engine {
	e := &Engine{db: c.DB, maxRuns: cmp.Or(c.MaxRuns, 256), owns: c.Owns, onEnd: c.OnEnd}
	e.leaving, e.leave = context.WithCancel(context.Background())
	e.life, e.finish = context.WithCancel(context.Background())
	e.halt = peer.Handle(c.Peers, "run.halt", e.haltHere)
	return e
}

// A stretch is a run being worked on by this server.
type stretch struct {
	cancel context.CancelFunc
	done   chan struct{}
}

type stretchJob struct {
	Run   string `json:"run"`
	Epoch int64  `json:"epoch"`
	// Breaks counts the stretches in a row before this one that were interrupted.
	Breaks int `json:"breaks,omitempty"`
}

func (stretchJob) Kind() string { return "stretch" }

type alarmJob struct {
	Run string `json:"run"`
}

func (alarmJob) Kind() string { return "alarm" }

// Steps says what works on each kind of run.
type Steps map[Kind]Step

// Start takes over the runs that ended replicas have left unfinished, and starts working. Call Reclaim regularly from then on.
func (e *Engine) Start(ctx context.Context, steps Steps) (err error) {
	if err := e.requeue(ctx); err != nil {
		return fmt.Errorf("recovering interrupted runs: %w", err)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[stretchJob]) error {
		return e.workInSlot(job.Args, steps)
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[alarmJob]) error {
		return e.db.Write(ctx, func(tx *store.Tx) error { return Wake(ctx, tx, job.Args.Run) })
	}))
	e.queue, err = e.db.Work(ctx, workers, e.maxRuns)
	if err != nil {
		return err
	}
	if err := e.Reclaim(ctx); err != nil {
		slog.WarnContext(ctx, "interrupted runs have not been taken over yet", "error", err)
	}
	return nil
}

// Close interrupts the work and waits for it. The runs go on on another replica, or at the next Start.
func (e *Engine) Close(ctx context.Context) error {
	e.finish()
	if err := e.queue.Stop(ctx); err != nil {
		return err
	}
	return e.awaitStretches(ctx)
}

// awaitStretches is for when the queue starts no more. It also waits for those that have left their slots.
func (e *Engine) awaitStretches(ctx context.Context) error {
	ended := make(chan struct{})
	go func() {
		e.stretches.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// maxBreaks ends a run whose worker keeps meeting an error that only looks as if it would pass.
const maxBreaks = 100

// workInSlot is a job of the queue, which has MaxRuns workers. It returns when its stretch has ended, or has given its slot up.
func (e *Engine) workInSlot(job stretchJob, steps Steps) error {
	slot := newSlot()
	ended := make(chan error, 1)
	e.stretches.Go(func() {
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

// work is one stretch. If it can neither settle its run nor release it, Reclaim has the run go on.
func (e *Engine) work(job stretchJob, slot *slot, steps Steps) error {
	firm, cancel := context.WithCancel(context.WithValue(e.life, slotKey{}, slot))
	s := &stretch{cancel, make(chan struct{})}
	defer func() {
		cancel()
		e.working.CompareAndDelete(job.Run, s)
		close(s.done)
	}()
	ctx, yield := context.WithCancel(context.WithValue(firm, uninterruptibleKey{}, firm))
	defer context.AfterFunc(e.leaving, yield)()
	slot.yield = yield
	r, err := e.claim(firm, job, s)
	if err != nil && !errors.Is(err, ErrLost) {
		return err // River tries it again
	}
	for err == nil && r.State == Running {
		var out Outcome
		out, err = steps.take(ctx, r)
		if err != nil && ctx.Err() == nil && job.fatal(err) {
			slog.ErrorContext(ctx, "a run failed", "run", r.ID, "error", err)
			out, err = failure(err), nil
		}
		if err == nil {
			r, err = e.settle(firm, s, r, out)
		}
	}
	if err == nil || firm.Err() != nil || errors.Is(err, ErrLost) {
		return nil
	}
	if ctx.Err() == nil {
		slog.WarnContext(ctx, "a run was interrupted, and will go on", "run", job.Run, "error", err)
	}
	if slot.isGivenUp() { // that is no sign of a lasting error
		job.Breaks = 0
	}
	if ctx.Err() != nil || store.IsOutage(err) {
		_ = e.release(firm, s, job) // or else Reclaim finds it
	}
	return nil
}

func (job stretchJob) fatal(err error) bool {
	return !errors.Is(err, ErrLost) && (!store.IsOutage(err) || job.Breaks >= maxBreaks)
}

func failure(err error) Outcome {
	why := err.Error()
	if store.Full(err) {
		why = store.Explain(err).Message + ". Make room on it, then continue."
	}
	return Outcome{Failed, Fault, "Remit could not go on: " + why}
}

func (e *Engine) claim(ctx context.Context, job stretchJob, s *stretch) (r Run, err error) {
	write := e.db.Write
	if job.Breaks > 0 {
		write = e.db.WriteFirst
	}
	err = write(ctx, func(tx *store.Tx) error {
		r, err = Lock(ctx, tx, job.Run)
		if err != nil {
			return err
		}
		if r.Epoch != job.Epoch || r.State != Ready {
			return ErrLost
		}
		// Under the lock, so that a Stop either comes first or finds this stretch.
		e.working.Store(r.ID, s)
		r.State, r.Replica = Running, tx.Replica()
		r.announce(ctx, tx)
		return r.save(ctx, tx)
	})
	return r, err
}

// take runs the step for the kind of a run, and turns its panic into an error.
func (steps Steps) take(ctx context.Context, r Run) (out Outcome, err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.ErrorContext(ctx, "a run panicked", "run", r.ID, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	step, ok := steps[r.Kind]
	if !ok {
		return out, fmt.Errorf("nothing works on runs of the kind %q", r.Kind)
	}
	return step(ctx, r)
}

// lockOwn locks a run that the stretch still has. After a commit that was never confirmed, another one may, even on this replica.
func (e *Engine) lockOwn(ctx context.Context, tx *store.Tx, s *stretch, id string, epoch int64) (Run, error) {
	r, err := Lock(ctx, tx, id)
	if err == nil && (r.Epoch != epoch || r.State != Running || r.Replica != tx.Replica() || e.stretchOf(id) != s) {
		err = ErrLost
	}
	return r, err
}

// settle parks or ends a run. If it was woken since seen was read, it stays running.
func (e *Engine) settle(ctx context.Context, s *stretch, seen Run, out Outcome) (r Run, err error) {
	err = e.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		r, err = e.lockOwn(ctx, tx, s, seen.ID, seen.Epoch)
		switch {
		case err != nil:
			return err
		case r.Wakes != seen.Wakes && (out.State == Waiting || out.State == Succeeded):
			return nil
		case out.State == Waiting:
			r.State = Waiting
			r.announce(ctx, tx)
			return r.save(ctx, tx)
		}
		r, err = e.end(ctx, tx, r, out)
		return err
	})
	return r, err
}

func (e *Engine) end(ctx context.Context, tx *store.Tx, r Run, out Outcome) (Run, error) {
	r.State, r.Cause, r.Detail, r.EndedAt = out.State, out.Cause, text.Storable(out.Detail), store.Now()
	if err := r.save(ctx, tx); err != nil {
		return r, err
	}
	if err := e.endChildren(ctx, tx, r); err != nil {
		return r, err
	}
	if err := ledger.SettleRun(ctx, tx, r.ID); err != nil {
		return r, err
	}
	if err := e.onEnd(ctx, tx, r); err != nil {
		return r, err
	}
	r.announce(ctx, tx)
	if r.ParentID != "" {
		return r, Wake(ctx, tx, r.ParentID)
	}
	return r, nil
}

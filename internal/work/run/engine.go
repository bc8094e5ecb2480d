package run

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/riverqueue/river"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/lib/text"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
)

// defaultMaxRuns is Config.MaxRuns if that is 0.
const defaultMaxRuns = 256

// An Outcome is how a Step leaves its run: Waiting, or at an end.
type Outcome struct {
	State  State
	Cause  Cause
	Detail string // for the user: what happened, and what would help
}

// A Step works on a run until it must wait or has ended. It finds its place from
// what is stored, since it is called again after every wake and every restart.
type Step func(context.Context, Run) (Outcome, error)

// Steps says what works on each kind of run.
type Steps map[Kind]Step

// An Ender tidies up after a run, in the transaction that ends it.
type Ender func(context.Context, *store.Tx, Run) error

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

// An Engine takes ready runs from the job queue, gives each a worker, and stops them.
type Engine struct {
	db      *store.DB
	maxRuns int
	owns    func(context.Context, store.Querier, org.Actor, Run) bool
	onEnd   Ender
	halt    peer.Route[haltRequest, peer.None]

	queue      *store.Queue // nil until Start
	workers    workerSet
	goroutines sync.WaitGroup // one for each worker

	handingOver   context.Context // ends with HandOver
	beginHandover context.CancelFunc
	life          context.Context // ends with Close
	endLife       context.CancelFunc
}

// NewEngine returns an engine that can stop and end runs. It works on none until Start.
func NewEngine(c Config) *Engine {
	e := &Engine{db: c.DB, maxRuns: cmp.Or(c.MaxRuns, defaultMaxRuns), owns: c.Owns, onEnd: c.OnEnd}
	e.handingOver, e.beginHandover = context.WithCancel(context.Background())
	e.life, e.endLife = context.WithCancel(context.Background())
	e.halt = peer.Handle(c.Peers, "run.halt", e.haltHere)
	return e
}

// A workJob asks for a worker for a run that is ready. It does nothing once the run has another state or epoch.
type workJob struct {
	Run   string `json:"run"`
	Epoch int64  `json:"epoch"`
	// Interruptions counts the workers in a row before this one that were interrupted.
	Interruptions int `json:"breaks,omitempty"`
}

// Kind is stored with each job, so it cannot change.
func (workJob) Kind() string { return "stretch" }

// An alarmJob wakes a run.
type alarmJob struct {
	Run string `json:"run"`
}

// Kind is stored with each job, so it cannot change.
func (alarmJob) Kind() string { return "alarm" }

// Start takes over the runs that ended replicas have left unfinished, and starts working.
// Call Reclaim regularly from then on.
func (e *Engine) Start(ctx context.Context, steps Steps) error {
	if err := e.enqueueReady(ctx); err != nil {
		return fmt.Errorf("recovering interrupted runs: %w", err)
	}

	handlers := river.NewWorkers()
	river.AddWorker(handlers, river.WorkFunc(func(_ context.Context, job *river.Job[workJob]) error {
		return e.workInSlot(job.Args, steps)
	}))
	river.AddWorker(handlers, river.WorkFunc(func(ctx context.Context, job *river.Job[alarmJob]) error {
		return e.db.Write(ctx, func(tx *store.Tx) error { return Wake(ctx, tx, job.Args.Run) })
	}))
	var err error
	e.queue, err = e.db.Work(ctx, handlers, e.maxRuns)
	if err != nil {
		return fmt.Errorf("starting the job queue: %w", err)
	}

	if err := e.Reclaim(ctx); err != nil {
		slog.WarnContext(ctx, "interrupted runs have not been taken over yet", "error", err)
	}
	return nil
}

// HandOver takes no more runs, and gives each back to the queue as soon as no tool is running for it.
// It waits for that until ctx ends.
func (e *Engine) HandOver(ctx context.Context) {
	e.beginHandover()
	if e.queue.Drain(ctx) == nil {
		_ = e.awaitWorkers(ctx) // Close ends what is left
	}
}

// Close interrupts the work and waits for it. The runs go on on another replica, or at the next Start.
func (e *Engine) Close(ctx context.Context) error {
	e.endLife()
	if err := e.queue.Stop(ctx); err != nil {
		return fmt.Errorf("stopping the job queue: %w", err)
	}
	return e.awaitWorkers(ctx)
}

// awaitWorkers waits for all workers, also those that have given their slots up, of which the queue no longer
// knows. Call it only once the queue starts no more.
func (e *Engine) awaitWorkers(ctx context.Context) error {
	ended := make(chan struct{})
	go func() {
		e.goroutines.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for the runs' workers: %w", ctx.Err())
	}
}

// end stores the end of a locked run, and has everything that hangs on it tidied up in the same transaction.
func (e *Engine) end(ctx context.Context, tx *store.Tx, r Run, out Outcome) (Run, error) {
	r.State = out.State
	r.Cause = out.Cause
	r.Detail = text.Storable(out.Detail)
	r.EndedAt = store.Now()
	if err := r.save(ctx, tx); err != nil {
		return Run{}, err
	}

	if err := e.stopChildren(ctx, tx, r); err != nil {
		return Run{}, err
	}
	if err := ledger.SettleRun(ctx, tx, r.ID); err != nil {
		return Run{}, fmt.Errorf("settling the run's charges: %w", err)
	}
	if err := e.onEnd(ctx, tx, r); err != nil {
		return Run{}, fmt.Errorf("tidying up after the run: %w", err)
	}
	r.announce(ctx, tx)

	if r.ParentID != "" {
		if err := Wake(ctx, tx, r.ParentID); err != nil {
			return Run{}, err
		}
	}
	return r, nil
}

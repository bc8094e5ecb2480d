package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

func (db *DB) queueConfig() *river.Config {
	return &river.Config{
		// River's default would stall a chained job.
		FetchCooldown:     time.Millisecond,
		FetchPollInterval: db.dialect.jobPoll,
		// A run's job has no time limit; Rescue replaces River's rescue.
		JobTimeout:  -1,
		RetryPolicy: promptly{},
		MaxAttempts: math.MaxInt16,
		Logger:      queueLogger(),
	}
}

// Enqueue adds a job that exists only if the transaction commits. A zero time means now.
func (t *Tx) Enqueue(ctx context.Context, job river.JobArgs, at time.Time) error {
	return t.enqueue(ctx, job, &river.InsertOpts{ScheduledAt: at, Priority: 2})
}

// EnqueueFirst adds a job that is taken before all of Enqueue's.
func (t *Tx) EnqueueFirst(ctx context.Context, job river.JobArgs) error {
	return t.enqueue(ctx, job, &river.InsertOpts{Priority: 1})
}

func (t *Tx) enqueue(ctx context.Context, job river.JobArgs, options *river.InsertOpts) error {
	if _, err := t.db.inserter.InsertTx(context.WithoutCancel(ctx), t.tx.raw, job, options); err != nil {
		return fmt.Errorf("queueing a job of the kind %q: %w", job.Kind(), err)
	}
	t.After(t.db.announceJob)
	return nil
}

// announceJob tells of a job that has been committed: River, and the watch that starts River if it sleeps.
func (db *DB) announceJob() {
	db.jobAdded.send()
	db.queueWanted.send()
}

// promptly has a failed job tried again after a second, since only the database can fail one.
type promptly struct{}

func (promptly) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(time.Second) }

// A Queue works on jobs. Each is done at least once, so doing it again must do no harm.
type Queue struct {
	db      *DB
	config  *river.Config
	working atomic.Int64 // how many jobs are under way

	endWatch context.CancelFunc
	watching sync.WaitGroup

	// Until the watch has ended, only it uses these. See queue_sleep.go.
	awake   *queueClient   // nil while the queue sleeps
	clients []*queueClient // that one, and those that have yet to stop
}

type queueClient = river.Client[*sql.Tx]

// Work starts working on that many jobs at once, until Stop.
func (db *DB) Work(ctx context.Context, workers *river.Workers, maxJobs int) (*Queue, error) {
	q := db.newQueue(workers, maxJobs)
	ctx = context.WithoutCancel(ctx)
	if err := q.wake(ctx); err != nil {
		return nil, err
	}
	q.watch(ctx, idleCheck)
	return q, nil
}

func (db *DB) newQueue(workers *river.Workers, maxJobs int) *Queue {
	q := &Queue{db: db, config: db.queueConfig()}
	q.config.Workers = workers
	q.config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxJobs}}
	q.config.Middleware = []rivertype.Middleware{river.WorkerMiddlewareFunc(q.count)}
	return q
}

func (q *Queue) count(ctx context.Context, _ *rivertype.JobRow, work func(context.Context) error) error {
	q.working.Add(1)
	defer q.working.Add(-1)
	return work(ctx)
}

// Rescue offers the jobs again that were taken a few seconds ago and have not ended. Their
// replica may have died, or never have heard that it took them.
func (q *Queue) Rescue(ctx context.Context) error {
	stuck := ` WHERE state = 'running' AND attempted_at < ` + q.db.dialect.jobCutoff
	var count int
	if err := q.db.reads.QueryRowContext(ctx, `SELECT count(*) FROM river_job`+stuck).Scan(&count); err != nil {
		return fmt.Errorf("looking for stuck jobs: %w", err)
	}
	if count == 0 {
		return nil
	}
	if _, err := q.db.writes.ExecContext(ctx, `UPDATE river_job SET state = 'available'`+stuck); err != nil {
		return fmt.Errorf("offering stuck jobs again: %w", err)
	}
	q.db.announceJob()
	return nil
}

// Drain takes no more jobs, and waits for those under way until ctx ends.
func (q *Queue) Drain(ctx context.Context) error {
	q.stopWatching()
	var errs []error
	for _, client := range q.clients {
		errs = append(errs, client.Stop(ctx))
	}
	return errors.Join(errs...)
}

// Stop cancels the jobs under way and waits for them.
func (q *Queue) Stop(ctx context.Context) error {
	q.stopWatching()
	var errs []error
	for _, client := range q.clients {
		errs = append(errs, cancelAndAwait(ctx, client))
	}
	return errors.Join(errs...)
}

func cancelAndAwait(ctx context.Context, client *queueClient) error {
	err := client.StopAndCancel(ctx)
	select { // after a stop that was not waited for, that returns at once
	case <-client.Stopped():
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// queueLogger passes on only River's warnings.
func queueLogger() *slog.Logger { return slog.New(warnings{slog.Default().Handler()}) }

type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

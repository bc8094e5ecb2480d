package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"math"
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
	t.After(t.db.jobAdded.send)
	return nil
}

// promptly has a failed job tried again after a second, since only the database can fail one.
type promptly struct{}

func (promptly) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(time.Second) }

// A Queue works on jobs. Each is done at least once, so doing it again must do no harm.
type Queue struct {
	db     *DB
	client *river.Client[*sql.Tx]
}

// Work starts working on that many jobs at once, until Stop.
func (db *DB) Work(ctx context.Context, workers *river.Workers, maxJobs int) (*Queue, error) {
	config := db.queueConfig()
	config.Workers = workers
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxJobs}}
	client, err := river.NewClient(db.driver, config)
	if err != nil {
		return nil, fmt.Errorf("making the job queue: %w", err)
	}
	if err := client.Start(context.WithoutCancel(ctx)); err != nil {
		return nil, fmt.Errorf("starting the job queue: %w", err)
	}
	return &Queue{db, client}, nil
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
	q.db.jobAdded.send()
	return nil
}

// Drain takes no more jobs, and waits for those under way until ctx ends.
func (q *Queue) Drain(ctx context.Context) error { return q.client.Stop(ctx) }

// Stop cancels the jobs under way and waits for them.
func (q *Queue) Stop(ctx context.Context) error {
	err := q.client.StopAndCancel(ctx)
	select { // after a Drain that gave up, that returns at once
	case <-q.client.Stopped():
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

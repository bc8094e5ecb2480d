package store

import (
	"context"
	"database/sql"
	"log/slog"
	"math"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

func queueConfig() *river.Config {
	return &river.Config{
		// River's defaults would stall a chained job for a second.
		FetchCooldown:     time.Millisecond,
		FetchPollInterval: 250 * time.Millisecond,
		// A stretch of a run has no time limit; Rescue replaces River's rescue.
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
	_, err := t.db.inserter.InsertTx(context.WithoutCancel(ctx), t.tx.raw, job, options)
	return err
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
	config := queueConfig()
	config.Workers = workers
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxJobs}}
	client, err := river.NewClient(db.driver, config)
	if err != nil {
		return nil, err
	}
	return &Queue{db, client}, client.Start(context.WithoutCancel(ctx))
}

// Rescue offers the jobs again that were taken a few seconds ago and have not ended. Their
// replica may have died, or never have heard that it took them.
func (q *Queue) Rescue(ctx context.Context) error {
	stuck := ` WHERE state = 'running' AND attempted_at < ` + q.db.dialect.jobCutoff
	var count int
	if err := q.db.reads.QueryRowContext(ctx, `SELECT count(*) FROM river_job`+stuck).Scan(&count); err != nil || count == 0 {
		return err
	}
	_, err := q.db.writes.ExecContext(ctx, `UPDATE river_job SET state = 'available'`+stuck)
	return err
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

package store

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"
)

// A River client that runs wakes twenty times a second, also with nothing to do, which keeps a laptop's processor
// from resting. So on SQLite the queue stops its client when no job is near, and starts another for the next job.
// On PostgreSQL it never sleeps, since only the client hears of other replicas' jobs.
const (
	// idleCheck is how long no job must have been added before the queue looks whether it can sleep, or must wake.
	idleCheck = 15 * time.Second
	// anyJobIsNear looks further ahead than idleCheck, so that the client runs before a job falls due.
	anyJobIsNear = `SELECT EXISTS (SELECT 1 FROM river_job
		WHERE state IN ('available', 'running', 'retryable', 'scheduled') AND scheduled_at < datetime('now', 'subsec', '+30 seconds'))`
)

// watch wakes the queue and puts it to sleep, in the background, until stopWatching. The clients live on ctx.
func (q *Queue) watch(ctx context.Context, interval time.Duration) {
	watchCtx, end := context.WithCancel(ctx)
	q.endWatch = end
	q.watching.Go(func() {
		for {
			select {
			case <-watchCtx.Done():
				return
			case <-q.db.queueWanted:
			case <-time.After(interval):
				if q.isIdle(watchCtx) {
					q.sleep()
					continue
				}
			}
			if err := q.wake(ctx); err != nil {
				slog.WarnContext(ctx, "jobs wait until the queue can be started", "error", err)
			}
		}
	})
}

func (q *Queue) stopWatching() {
	q.endWatch()
	q.watching.Wait()
}

// isIdle is false if there is any doubt.
func (q *Queue) isIdle(ctx context.Context) bool {
	if q.db.IsPostgres() || q.working.Load() > 0 {
		return false
	}
	var isNear bool
	if err := q.db.reads.QueryRowContext(ctx, anyJobIsNear).Scan(&isNear); err != nil {
		return false
	}
	return !isNear
}

// wake starts a client, unless one is awake.
func (q *Queue) wake(ctx context.Context) error {
	if q.awake != nil {
		return nil
	}
	client, err := river.NewClient(q.db.driver, q.config)
	if err != nil {
		return fmt.Errorf("making the job queue: %w", err)
	}
	if err := client.Start(ctx); err != nil {
		return fmt.Errorf("starting the job queue: %w", err)
	}
	q.awake = client
	q.clients = append(slices.DeleteFunc(q.clients, hasStopped), client)
	return nil
}

// sleep tells the client to stop, and does not wait for it. If it has just taken a job after all, it finishes that
// one, while a new client takes the next.
func (q *Queue) sleep() {
	if q.awake == nil {
		return
	}
	noWait, cancel := context.WithCancel(context.Background())
	cancel()
	_ = q.awake.Stop(noWait) // the only error is that it has not stopped yet
	q.awake = nil
}

func hasStopped(client *queueClient) bool {
	select {
	case <-client.Stopped():
		return true
	default:
		return false
	}
}

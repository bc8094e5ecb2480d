package store

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/riverqueue/river"
)

type ping struct{}

func (ping) Kind() string { return "ping" }

// This queue never polls, so only the commit can have woken it.
func TestOnSQLiteACommitWakesTheQueue(t *testing.T) {
	ctx := t.Context()
	db, err := Open(ctx, filepath.Join(t.TempDir(), "remit.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	worked := make(chan struct{})
	config := db.queueConfig()
	config.FetchPollInterval = 24 * time.Hour
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}}
	config.Workers = river.NewWorkers()
	river.AddWorker(config.Workers, river.WorkFunc(func(context.Context, *river.Job[ping]) error {
		worked <- struct{}{}
		return nil
	}))
	client, err := river.NewClient(db.driver, config)
	if err != nil {
		t.Fatal(err)
	}
	if err := client.Start(ctx); err != nil {
		t.Fatal(err)
	}
	defer client.Stop(ctx) //nolint:errcheck // the test has its result

	for i := range 3 { // the first may be found by the fetch with which the queue starts
		if err := db.Write(ctx, func(tx *Tx) error { return tx.Enqueue(ctx, ping{}, time.Time{}) }); err != nil {
			t.Fatal(err)
		}
		select {
		case <-worked:
		case <-time.After(time.Minute):
			t.Fatalf("job %d was not worked on", i+1)
		}
	}
}

// A sleepyQueue is a queue on SQLite whose jobs say when they start, and then wait to be released.
type sleepyQueue struct {
	*Queue
	t                *testing.T
	started, release chan struct{}
}

func newSleepyQueue(t *testing.T) sleepyQueue {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "remit.db"))
	if err != nil {
		t.Fatal(err)
	}
	q := sleepyQueue{t: t, started: make(chan struct{}), release: make(chan struct{})}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[ping]) error {
		q.started <- struct{}{}
		<-q.release
		return nil
	}))
	q.Queue = db.newQueue(workers, 1)
	t.Cleanup(func() {
		close(q.release)
		if err := errors.Join(q.Stop(context.Background()), db.Close()); err != nil {
			t.Error(err)
		}
	})
	return q
}

func (q sleepyQueue) add(at time.Time) {
	q.t.Helper()
	if err := q.db.Write(q.t.Context(), func(tx *Tx) error { return tx.Enqueue(q.t.Context(), ping{}, at) }); err != nil {
		q.t.Fatal(err)
	}
}

func (q sleepyQueue) startsAJob() {
	q.t.Helper()
	select {
	case <-q.started:
	case <-time.After(time.Minute):
		q.t.Fatal("no job was started")
	}
}

func TestTheQueueSleepsOnlyWhileNoJobIsNear(t *testing.T) {
	q := newSleepyQueue(t)
	q.watch(context.Background(), time.Hour)
	q.stopWatching()
	if !q.isIdle(t.Context()) {
		t.Error("an empty queue is not idle")
	}
	q.add(time.Now().Add(time.Hour))
	if !q.isIdle(t.Context()) {
		t.Error("a job that is due in an hour keeps the queue awake")
	}
	q.add(time.Now().Add(idleCheck + 5*time.Second))
	if q.isIdle(t.Context()) {
		t.Error("the queue would sleep until just before a job is due")
	}
}

func TestACommitWakesAQueueThatSleeps(t *testing.T) {
	q := newSleepyQueue(t)
	q.watch(context.Background(), time.Hour) // it has no client yet, and looks for no job by itself
	q.add(time.Time{})
	q.startsAJob()
}

func TestAQueueThatSleepsWakesForAJobOfWhichNobodyTellsIt(t *testing.T) {
	q := newSleepyQueue(t)
	q.add(time.Now().Add(time.Second))
	<-q.db.queueWanted
	q.watch(context.Background(), 10*time.Millisecond)
	q.startsAJob()
}

func TestAJobThatWasTakenAsTheQueueFellAsleepHoldsNoOtherUp(t *testing.T) {
	q := newSleepyQueue(t)
	if err := q.wake(context.Background()); err != nil {
		t.Fatal(err)
	}
	q.add(time.Time{})
	q.startsAJob()
	q.sleep()

	q.watch(context.Background(), time.Hour)
	q.add(time.Time{})
	q.startsAJob()
}

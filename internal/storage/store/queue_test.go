package store

import (
	"context"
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

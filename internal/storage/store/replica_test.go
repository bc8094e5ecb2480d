package store_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// replica returns one, and a channel that closes when it learns that it is fenced.
func replica(t *testing.T, location, name string) (*store.DB, chan struct{}) {
	db, fenced := storetest.Open(t, location), make(chan struct{})
	must(t, db.Join(t.Context(), name, "folder", func() { close(fenced) }))
	return db, fenced
}

func TestReplicasThatStartAtOnceMigrateOnceAndTakeTurnsWithALock(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	var work sync.WaitGroup
	var inside, turns atomic.Int64
	for _, name := range []string{"a", "b", "c"} {
		work.Go(func() {
			db, _ := replica(t, location, name)
			for range 3 {
				work.Go(func() {
					for range 10 {
						release, err := db.Lock(t.Context(), "x")
						if err != nil || inside.Add(1) != 1 {
							t.Error("two hold the lock, or none can:", err)
							return
						}
						time.Sleep(time.Millisecond)
						turns.Add(1)
						inside.Add(-1)
						release()
					}
				})
			}
		})
	}
	work.Wait()
	if turns.Load() != 90 {
		t.Errorf("the lock was held %d times", turns.Load())
	}
}

func TestAFencedReplicaCommitsNothingAndHoldsNothing(t *testing.T) {
	t.Parallel()
	ctx, location := t.Context(), storetest.Postgres(t)
	old, fenced := replica(t, location, "a")
	other, _ := replica(t, location, "b")
	_, err := old.Lock(ctx, "x")
	must(t, err)
	if release, err := other.TryLock(ctx, "x"); release != nil || err != nil {
		t.Fatal("a lock was taken twice:", err)
	}

	// It is given up in the middle of a transaction, which holds the row that all others need.
	err = old.Write(ctx, func(tx *store.Tx) error {
		audit.Record(ctx, tx, audit.Act{Actor: audit.System, Action: "test.late"})
		tx.Last(func() error {
			replica(t, location, "a")
			return record(t, other, nil)
		})
		return nil
	})
	if v, _ := audit.Verify(ctx, other.Read); !store.IsOutage(err) || v.Entries != 1 {
		t.Errorf("its commit gave %v, and the chain is %+v", err, v)
	}
	<-fenced
	wrote, vouched := old.WriteUntilDone(ctx, func(*store.Tx) error { return nil }), old.ConfirmAlive(ctx)
	if !errors.Is(wrote, store.ErrFenced) || !errors.Is(vouched, store.ErrFenced) {
		t.Errorf("a later write gave %v, and vouching %v", wrote, vouched)
	}
	if release, err := other.TryLock(ctx, "x"); release == nil {
		t.Error("its lock is not free:", err)
	}
}

func TestStrangersAreRefusedWhileAReplicaLives(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	db, _ := replica(t, location, "a")
	other := storetest.Open(t, location)
	if err := other.Join(t.Context(), "b", "another", nil); err == nil || !strings.Contains(err.Error(), "another data folder") {
		t.Errorf("a server with another folder got %v", err)
	}
	if _, err := store.OpenAt(t.Context(), location, store.Schema()+1); err == nil || !strings.Contains(err.Error(), "stop them all") {
		t.Errorf("a release with a newer format got %v", err)
	}
	must(t, db.Close())
	must(t, storetest.Open(t, location).Join(t.Context(), "b", "another", nil))
}

func TestAWriterThatGivesUpLeavesTheLineAndATakeoverPassesIt(t *testing.T) {
	t.Parallel()
	db, _ := replica(t, storetest.Postgres(t), "a")
	var writers sync.WaitGroup
	inside, free := make(chan struct{}), make(chan struct{})
	defer writers.Wait()
	defer close(free)
	for range store.WriteTurns {
		writers.Go(func() {
			if err := db.Write(t.Context(), func(*store.Tx) error { inside <- struct{}{}; <-free; return nil }); err != nil {
				t.Error(err)
			}
		})
		<-inside
	}
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := db.Write(impatient, func(*store.Tx) error { return errors.New("it ran") }); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a writer that gave up got %v", err)
	}
	must(t, db.WriteFirst(t.Context(), func(*store.Tx) error { return nil }))
}

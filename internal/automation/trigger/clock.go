package trigger

import (
	"context"
	"errors"
	"hash/crc32"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"remit/internal/automation/schedule"
	"remit/internal/lib/pause"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

const (
	tickEvery = time.Second
	// A due time that is later than this was missed, and is caught up on within the next stagger.
	late    = time.Minute
	stagger = 5 * time.Minute
	// batch is how many due times share a transaction, and so a wait for the disk.
	batch = 100
)

// Work starts what falls due, until ctx ends. Schedules cost nothing until then: it only reads the start of an index.
func (ts *Triggers) Work(ctx context.Context) {
	defer ts.readers.Wait()
	for {
		if err := ts.Tick(ctx); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "something that is due was not started, and will be tried again", "error", err)
		}
		if !pause.For(ctx, time.Until(time.Now().Truncate(tickEvery).Add(tickEvery))) {
			return
		}
	}
}

// Tick starts the runs and the attempts that are due now, and begins to read the mailboxes that are.
func (ts *Triggers) Tick(ctx context.Context) error {
	ts.ticking.Lock()
	defer ts.ticking.Unlock()
	now := ts.now()
	due, err := on(ts.db.Read).dueTriggers(ctx, store.At(now))
	var ids []string
	for _, t := range due {
		if t.Kind == Mail {
			ts.startReading(ctx, t.ID)
		} else {
			ids = append(ids, t.ID)
		}
	}
	for some := range slices.Chunk(ids, batch) {
		if ts.advanceAll(ctx, some, now) == nil {
			continue
		}
		for _, id := range some { // so that one's fault holds up no other
			err = errors.Join(err, ts.advanceAll(ctx, []string{id}, now))
		}
	}
	retries, failed := on(ts.db.Read).runsToRetry(ctx, store.At(now))
	for _, id := range retries {
		err = errors.Join(err, ts.db.Write(ctx, func(tx *store.Tx) error { return run.Wake(ctx, tx, id) }))
	}
	return errors.Join(err, failed, ts.workflows.WakeDue(ctx))
}

func (ts *Triggers) advanceAll(ctx context.Context, ids []string, now time.Time) error {
	byDefault, err := ts.providers.Default(ctx)
	if err != nil {
		return err
	}
	return ts.db.Write(ctx, func(tx *store.Tx) error {
		for _, id := range slices.Sorted(slices.Values(ids)) {
			t, err := on(tx).lockTrigger(ctx, id)
			if err == nil && !t.NextAt.IsZero() && !t.NextAt.After(now) { // another server may have been first
				err = ts.advance(ctx, tx, t, now, byDefault)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// advance fires a locked schedule that is due, and gives it its next time. Of all that it has missed, it fires one, a little later.
func (ts *Triggers) advance(ctx context.Context, tx *store.Tx, t Trigger, now time.Time, byDefault string) error {
	s, err := t.schedule()
	if err != nil {
		return err
	}
	if now.Sub(t.NextAt.Time) > late {
		share := float64(crc32.ChecksumIEEE([]byte(t.ID))) / (1 << 32)
		t.NextAt = store.At(now.Add(time.Duration(share * float64(min(stagger, s.Next(now).Sub(now)/2)))))
		return t.save(ctx, tx)
	}
	f, err := ts.fire(ctx, tx, &t, occasion{source: Scheduled, key: strconv.FormatInt(t.DueAt.UnixMilli(), 10)}, byDefault)
	if err != nil {
		return err
	}
	if f.State != run.Failed || s.Interval == 0 || !t.NextAt.After(now) { // otherwise it has just been backed off
		t.plan(following(s, t.NextAt.Time, now))
	}
	return t.save(ctx, tx)
}

// following returns the due time after one that fires now. An interval counts from when it was to fire, so that it does not drift.
func following(s schedule.Schedule, planned, now time.Time) time.Time {
	if next := s.Next(planned); next.After(now) {
		return next
	}
	return s.Next(now)
}

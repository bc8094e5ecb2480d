package trigger

import (
	"context"
	"errors"
	"fmt"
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
	// tickEvery is the least time between two looks at what is due, so that a busy server does not look at every commit.
	tickEvery = time.Second
	// longestSleep bounds how late a due time is seen after a machine was suspended, since timers stand still meanwhile.
	longestSleep = 15 * time.Second
	// A due time that is later than this was missed, and is caught up on within the next stagger.
	late    = time.Minute
	stagger = 5 * time.Minute
	// batch is how many due times share a transaction, and so a wait for the disk.
	batch = 100
)

// Work starts what falls due, until ctx ends. It sleeps until the next due time, or until a commit may have changed that.
func (ts *Triggers) Work(ctx context.Context) {
	defer ts.readers.Wait()
	for {
		committed := ts.db.Committed()
		if err := ts.Tick(ctx); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "something that is due was not started, and will be tried again", "error", err)
		}
		nextTick := time.Now().Truncate(tickEvery).Add(tickEvery)
		select {
		case <-ctx.Done():
		case <-committed:
		case <-time.After(ts.untilDue(ctx)):
		}
		if !pause.For(ctx, time.Until(nextTick)) {
			return
		}
	}
}

// untilDue returns how long Work may sleep. If it cannot tell, that is no time at all.
func (ts *Triggers) untilDue(ctx context.Context) time.Duration {
	q := on(ts.db.Read)
	sleep := longestSleep
	for _, first := range []func(context.Context) (store.Time, error){q.firstDue, q.firstRetry, ts.workflows.FirstTimer} {
		at, err := first(ctx)
		if store.Missing(err) {
			continue
		}
		if err != nil {
			return 0
		}
		sleep = min(sleep, at.Sub(ts.now()))
	}
	return sleep
}

// Tick starts the runs and the attempts that are due now, and begins to read the mailboxes that are.
// One's fault holds up no other.
func (ts *Triggers) Tick(ctx context.Context) error {
	ts.ticking.Lock()
	defer ts.ticking.Unlock()
	now := ts.now()
	return errors.Join(ts.startDue(ctx, now), ts.wakeRetries(ctx, now), ts.workflows.WakeDue(ctx))
}

func (ts *Triggers) startDue(ctx context.Context, now time.Time) error {
	due, err := on(ts.db.Read).dueTriggers(ctx, store.At(now))
	if err != nil {
		return fmt.Errorf("finding the triggers that are due: %w", err)
	}
	var schedules []string
	for _, t := range due {
		if t.Kind == Mail {
			ts.startReading(ctx, t.ID)
		} else {
			schedules = append(schedules, t.ID)
		}
	}
	var errs []error
	for ids := range slices.Chunk(schedules, batch) {
		if ts.advanceAll(ctx, ids, now) == nil {
			continue
		}
		// The batch was undone as a whole, so each gets a transaction of its own.
		for _, id := range ids {
			if err := ts.advanceAll(ctx, []string{id}, now); err != nil {
				errs = append(errs, fmt.Errorf("starting %s: %w", id, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (ts *Triggers) wakeRetries(ctx context.Context, now time.Time) error {
	runIDs, err := on(ts.db.Read).runsToRetry(ctx, store.At(now))
	if err != nil {
		return fmt.Errorf("finding the attempts that are due: %w", err)
	}
	var errs []error
	for _, id := range runIDs {
		errs = append(errs, ts.db.Write(ctx, func(tx *store.Tx) error { return run.Wake(ctx, tx, id) }))
	}
	return errors.Join(errs...)
}

func (ts *Triggers) advanceAll(ctx context.Context, ids []string, now time.Time) error {
	defaultModel, err := ts.providers.Default(ctx)
	if err != nil {
		return err
	}
	return ts.db.Write(ctx, func(tx *store.Tx) error {
		for _, id := range slices.Sorted(slices.Values(ids)) {
			t, err := lockAny(ctx, tx, id)
			if err != nil {
				return err
			}
			if t.NextAt.IsZero() || t.NextAt.After(now) { // another server was first
				continue
			}
			if err := ts.advance(ctx, tx, t, now, defaultModel); err != nil {
				return err
			}
		}
		return nil
	})
}

// advance fires a locked schedule that is due, and gives it its next time.
// Of all the times that it has missed it fires one, a little later, so that not all start at once after a long sleep.
func (ts *Triggers) advance(ctx context.Context, tx *store.Tx, t Trigger, now time.Time, defaultModel string) error {
	s, err := t.schedule()
	if err != nil {
		return fmt.Errorf("reading the stored schedule: %w", err)
	}
	if now.Sub(t.NextAt.Time) > late {
		window := min(stagger, s.Next(now).Sub(now)/2)
		share := float64(crc32.ChecksumIEEE([]byte(t.ID))) / (1 << 32) // from 0 to 1, and the same on every replica
		t.NextAt = store.At(now.Add(time.Duration(share * float64(window))))
		return t.save(ctx, tx)
	}
	due := occasion{source: Scheduled, key: strconv.FormatInt(t.DueAt.UnixMilli(), 10)}
	f, err := ts.fire(ctx, tx, &t, due, defaultModel)
	if err != nil {
		return err
	}
	if backedOff := f.State == run.Failed && s.Interval > 0 && t.NextAt.After(now); !backedOff {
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

// Package feed is the one stream of visible changes. A change appends its event
// in its own transaction, and readers follow by cursor, so none misses one.
package feed

import (
	"context"
	"fmt"
	"time"

	"remit/internal/storage/store"
)

// A Kind says what an event's Subject names.
type Kind string

// The kinds.
const (
	Settings     Kind = "settings"
	Workspace    Kind = "workspace"
	Conversation Kind = "conversation"
	Turn         Kind = "turn"
	Message      Kind = "message"
	Text         Kind = "text" // Text was appended to the message
	Call         Kind = "call"
	Card         Kind = "card"
	Alert        Kind = "alert" // somebody is to be told of a failure
	Delivery     Kind = "delivery"
	Grant        Kind = "grant"
	Trigger      Kind = "trigger"
	Workflow     Kind = "workflow" // or one of its runs
	Job          Kind = "job"
	Record       Kind = "record"
	Snapshot     Kind = "snapshot"
	Undo         Kind = "undo" // messages may have gone, or come back
	// Reset tells a reader that its cursor lies outside what is kept: it must load everything again.
	Reset Kind = "reset"
)

// kept is how long a reader may stay away and still resume.
const kept = 24 * time.Hour

// Append publishes the event when the transaction commits.
func Append(ctx context.Context, tx *store.Tx, e Event) {
	tx.Last(func() error {
		head, err := tx.Head(ctx)
		if err != nil {
			return fmt.Errorf("numbering an event: %w", err)
		}
		head.EventSeq++
		e.Seq, e.CreatedAt = head.EventSeq, store.Now()
		if err := on(tx).insertEvent(ctx, insertEventParams(e)); err != nil {
			return fmt.Errorf("writing an event: %w", err)
		}
		return nil
	})
}

// Cursor returns the place after which only new events come.
func Cursor(ctx context.Context, q store.Querier) (int64, error) { return on(q).lastSeq(ctx) }

// Follow hands every event after the cursor to send, in commit order and in
// batches, until ctx ends or send fails. It holds nothing for a slow reader.
// After each idle period it sends an empty batch.
func Follow(ctx context.Context, db *store.DB, cursor int64, idle time.Duration, send func([]Event) error) error {
	quiet := time.NewTimer(idle) // which a commit without events must not start again
	defer quiet.Stop()
	for {
		committed := db.Committed()
		events, err := read(ctx, db, cursor)
		if err != nil {
			return err
		}
		if len(events) > 0 {
			cursor = events[len(events)-1].Seq
		} else {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-committed:
				continue
			case <-quiet.C:
			}
		}
		if err := send(events); err != nil {
			return err
		}
		quiet.Reset(idle)
	}
}

// read returns the next events after the cursor, or a Reset if those have been pruned or the cursor is of another database.
func read(ctx context.Context, db *store.DB, cursor int64) ([]Event, error) {
	last, err := Cursor(ctx, db.Read)
	if err != nil {
		return nil, fmt.Errorf("finding the last event: %w", err)
	}
	if last == cursor {
		return nil, nil
	}
	events, err := on(db.Read).eventsAfter(ctx, cursor)
	if err != nil {
		return nil, fmt.Errorf("reading events: %w", err)
	}
	if len(events) == 0 || events[0].Seq != cursor+1 {
		return []Event{{Seq: last, Kind: Reset, CreatedAt: store.Now()}}, nil
	}
	return events, nil
}

// Prune deletes the events that no reader may resume from any more.
func Prune(ctx context.Context, db *store.DB) error {
	return db.Write(ctx, func(tx *store.Tx) error {
		return on(tx).deleteEvents(ctx, store.At(time.Now().Add(-kept)))
	})
}

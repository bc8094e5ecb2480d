package audit

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"remit/internal/storage/store"
)

// erasure is the action of an entry that accounts for erased details. Its subject,
// which is chained, is the number of the last entry that lost them. It keeps its own.
const erasure = "audit.erased"

// Erased reports whether the entry's summary and details are gone. Who did what to which thing, and when, stays.
func (e Entry) Erased() bool { return len(e.Payload) == 0 }

// Erase removes the summaries and details of the entries before a time, in short transactions that each record what they did.
func Erase(ctx context.Context, db *store.DB, before time.Time) error {
	for more := true; more; {
		err := db.Write(ctx, func(tx *store.Tx) (err error) {
			more, err = eraseSome(ctx, tx, before)
			return err
		})
		if err != nil {
			return fmt.Errorf("erasing old details of the audit log: %w", err)
		}
	}
	return nil
}

// eraseSome erases the next batch, and reports whether there was one.
func eraseSome(ctx context.Context, tx *store.Tx, before time.Time) (bool, error) {
	done, err := erasedThrough(ctx, tx)
	if err != nil {
		return false, err
	}
	old, err := on(tx).agesAfter(ctx, done)
	if err != nil {
		return false, err
	}
	if young := slices.IndexFunc(old, func(e agesAfterRow) bool { return !e.CreatedAt.Before(before) }); young >= 0 {
		old = old[:young]
	}
	if len(old) == 0 {
		return false, nil
	}
	first, last := old[0].Seq, old[len(old)-1].Seq
	if err := on(tx).erasePayloads(ctx, erasePayloadsParams{done, last}); err != nil {
		return false, err
	}
	day := before.UTC().Format(time.DateOnly)
	Record(ctx, tx, Act{
		Actor: System, Action: erasure, Subject: strconv.FormatInt(last, 10),
		Summary: fmt.Sprintf("Erased the details of entries %d to %d, which are from before %s.", first, last, day),
	})
	return true, nil
}

// erasedThrough returns the number of the last entry whose erasure the log accounts for, or 0.
func erasedThrough(ctx context.Context, q store.Querier) (int64, error) {
	subject, err := on(q).lastErasure(ctx)
	if store.Missing(err) {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("reading the last erasure: %w", err)
	}
	last, _ := strconv.ParseInt(subject, 10, 64) // one that was tampered with accounts for nothing
	return last, nil
}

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
		err := db.Write(ctx, func(tx *store.Tx) error {
			done, err := erasedThrough(ctx, tx)
			if err != nil {
				return err
			}
			old, err := on(tx).agesAfter(ctx, done)
			if young := slices.IndexFunc(old, func(e agesAfterRow) bool { return !e.CreatedAt.Before(before) }); young >= 0 {
				old = old[:young]
			}
			more = len(old) > 0
			if err != nil || !more {
				return err
			}
			last := old[len(old)-1].Seq
			Record(ctx, tx, Act{Actor: System, Action: erasure, Subject: strconv.FormatInt(last, 10), Summary: fmt.Sprintf(
				"Erased the details of entries %d to %d, which are from before %s.", old[0].Seq, last, before.UTC().Format(time.DateOnly))})
			return on(tx).erasePayloads(ctx, erasePayloadsParams{done, last})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func erasedThrough(ctx context.Context, q store.Querier) (int64, error) {
	subject, err := on(q).lastErasure(ctx)
	if store.Missing(err) {
		return 0, nil
	}
	last, _ := strconv.ParseInt(subject, 10, 64) // one that was tampered with accounts for nothing
	return last, err
}

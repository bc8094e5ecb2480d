package audit

import (
	"context"
	"fmt"

	"remit/internal/storage/store"
)

// A Verification is the state of the chain.
type Verification struct {
	Entries int64  // how many were found intact
	Erased  int64  // how many of them have lost their details to retention
	Hash    string // of the last of them; a copy kept elsewhere shows a rewritten chain
	Altered int64  // the first entry that is not intact, or 0
	Problem string // what is wrong with it
}

// Verify walks the whole chain, in bounded memory. The reads of q must agree with each other.
func Verify(ctx context.Context, q store.Querier) (Verification, error) {
	// The entry that accounts for erased details is itself checked in its turn.
	erased, err := erasedThrough(ctx, q)
	if err != nil {
		return Verification{}, err
	}
	var v Verification
	for {
		entries, err := on(q).entriesAfter(ctx, v.Entries)
		if err != nil {
			return Verification{}, fmt.Errorf("reading the audit log after entry %d: %w", v.Entries, err)
		}
		if len(entries) == 0 {
			return v.checkEnd(ctx, q)
		}
		for _, e := range entries {
			v.Problem = v.problemWith(e, erased)
			if v.Problem != "" {
				v.Altered = v.Entries + 1
				return v, nil
			}
			v.Entries, v.Hash = e.Seq, e.Hash
			if e.Erased() {
				v.Erased++
			}
		}
	}
}

// checkEnd compares the last intact entry with the head row, since a chain that was cut short is still a chain.
func (v Verification) checkEnd(ctx context.Context, q store.Querier) (Verification, error) {
	head, err := on(q).getHead(ctx)
	if err != nil {
		return Verification{}, fmt.Errorf("reading the recorded end of the audit log: %w", err)
	}
	switch {
	case head.AuditSeq > v.Entries:
		v.Altered = v.Entries + 1
		v.Problem = "it is missing"
	case head.AuditSeq < v.Entries || head.AuditHash != v.Hash:
		v.Altered = min(head.AuditSeq+1, max(v.Entries, 1))
		v.Problem = "it is not the recorded end of the log"
	}
	return v, nil
}

// problemWith says what is wrong with the entry after the intact ones, or is empty.
func (v Verification) problemWith(next Entry, erased int64) string {
	switch {
	case next.Seq != v.Entries+1:
		return "it is missing"
	case next.Erased() && (next.Seq > erased || next.Action == erasure):
		return "its details were removed, and not by retention"
	case !next.Erased() && digest(next.Payload) != next.PayloadDigest:
		return "its details were changed"
	case next.chained(v.Hash) != next.Hash:
		return "it was changed"
	}
	return ""
}

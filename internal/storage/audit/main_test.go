package audit_test

import (
	"testing"

	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
)

// A log is an audit log that starts empty.
type log struct {
	*testing.T
	db *store.DB
}

// each runs a test on SQLite and on PostgreSQL.
func each(t *testing.T, test func(l log)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(log{t, db}) })
}

func (l log) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// record commits the acts together.
func (l log) record(acts ...audit.Act) {
	l.Helper()
	l.must(l.db.Write(l.Context(), func(tx *store.Tx) error {
		for _, act := range acts {
			audit.Record(l.Context(), tx, act)
		}
		return nil
	}))
}

// fill records that many acts, whose summaries are all the same.
func (l log) fill(count int) {
	l.Helper()
	acts := make([]audit.Act, count)
	for i := range acts {
		acts[i] = audit.Act{Actor: "per_ada", Action: "card.allowed", Subject: "card_1", Summary: "Allowed a call."}
	}
	l.record(acts...)
}

// tamper changes the database as someone with access to it could.
func (l log) tamper(statement string) {
	l.Helper()
	storetest.Exec(l.T, l.db, statement)
}

func (l log) verify() audit.Verification {
	l.Helper()
	v, err := audit.Verify(l.Context(), l.db.Read)
	l.must(err)
	return v
}

func (l log) list(f audit.Filter, page store.Page) store.List[audit.Entry] {
	l.Helper()
	list, err := audit.List(l.Context(), l.db.Read, f, page)
	l.must(err)
	return list
}

func numbers(entries []audit.Entry) []int64 {
	var seqs []int64
	for _, e := range entries {
		seqs = append(seqs, e.Seq)
	}
	return seqs
}
